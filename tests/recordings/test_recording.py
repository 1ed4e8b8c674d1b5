import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra import numpy as hnp

from infoatoms import InputError, Recording
from infoatoms.recordings import storage


@pytest.fixture
def recording():
    rng = np.random.default_rng(0)
    return Recording(
        {"net.0": rng.normal(size=(600, 3)).astype(np.float32), "action": rng.integers(9, size=600)},
        episodes=np.arange(600) // 50,
        labels={"seed": np.arange(600) // 300, "arena": ["left", "höger"] * 300, "stage": 2},
        metadata={"steps": np.int64(7), "sizes": (10, 10)},
    )


def test_a_saved_recording_comes_back_whole(recording, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "ROW_GROUP_BYTES", 1000)
    recording.save(tmp_path / "a.parquet")
    loaded = Recording.load(tmp_path / "a.parquet")
    assert loaded == recording
    assert loaded != recording.select(slice(None, None, -1))
    assert loaded.metadata == {"steps": 7, "sizes": [10, 10]}
    assert list(Recording.load(tmp_path / "a.parquet", ["action"])) == ["action"]


@given(
    hnp.arrays(
        hnp.boolean_dtypes() | hnp.integer_dtypes() | hnp.unsigned_integer_dtypes() | hnp.floating_dtypes(),
        hnp.array_shapes(min_dims=2, max_dims=2),
    )
)
def test_every_numeric_type_survives_a_file(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("types") / "a.parquet"
    for rows in (values, values[:0]):
        Recording({"x": rows}, labels={"name": "a"}).save(path)
        loaded = Recording.load(path)["x"]
        assert loaded.dtype == values.dtype.newbyteorder("=")
        np.testing.assert_array_equal(loaded, rows)


def test_the_same_content_gives_the_same_bytes(recording, tmp_path):
    recording.save(tmp_path / "a.parquet")
    Recording(
        {name: np.asfortranarray(values) for name, values in recording.items()},
        episodes=recording.episodes,
        labels=Recording.load(tmp_path / "a.parquet").labels,
        metadata=dict(reversed(recording.metadata.items())),
    ).save(tmp_path / "b.parquet")
    assert (tmp_path / "a.parquet").read_bytes() == (tmp_path / "b.parquet").read_bytes()


def test_the_file_is_a_plain_table(recording, tmp_path):
    recording.save(tmp_path / "a.parquet")
    table = pd.read_parquet(tmp_path / "a.parquet")
    assert list(table) == [
        "seed",
        "arena",
        "stage",
        "episode_id",
        "net.0_0",
        "net.0_1",
        "net.0_2",
        "action_0",
    ]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:3000] + b"??" + data[3002:]],
)
def test_a_damaged_file_is_refused(recording, tmp_path, damage):
    path = tmp_path / "a.parquet"
    recording.save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="truncated or damaged"):
        Recording.load(path)


def test_newer_and_foreign_files_are_refused(recording, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 2)
        recording.save(tmp_path / "new.parquet")
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "foreign.parquet")
    with pytest.raises(InputError, match="Upgrade infoatoms"):
        Recording.load(tmp_path / "new.parquet")
    with pytest.raises(InputError, match="did not write it"):
        Recording.load(tmp_path / "foreign.parquet")


def test_a_failed_save_keeps_the_old_file(recording, tmp_path):
    recording.save(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="'x_0' clash"):
        Recording({"x": [1]}, labels={"x_0": 1}).save(tmp_path / "a.parquet")
    assert Recording.load(tmp_path / "a.parquet") == recording


def test_adjacent_rows_are_selected_without_a_copy(recording):
    part = recording.where(seed=1)
    assert np.shares_memory(part["net.0"], recording["net.0"])
    assert part == recording.select(slice(300, None))


def test_groups_partition_the_rows_in_order_of_appearance(recording):
    groups = dict(recording.groups("seed", "arena"))
    assert list(groups) == [(0, "left"), (0, "höger"), (1, "left"), (1, "höger")]
    assert groups[1, "höger"] == recording.select(slice(301, None, 2))


def test_concatenation_keeps_episodes_of_different_parts_apart():
    part = Recording({"x": [1, 2, 3]}, episodes=[5, 5, 6])
    assert Recording.concatenate([part, part]).episodes.tolist() == [0, 0, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Recording({"a": [1, 2], "b": [1]}), "equal length"),
        (lambda: Recording({"a": ["x"]}), "put text in `labels`"),
        (lambda: Recording({"a": [1, 2]}, episodes=[1]), "each of the 2 rows"),
        (lambda: Recording({"a": [1]}, metadata={"f": print}), "must be JSON"),
        (lambda: Recording({"layer1": [1]})["layer"], "Did you mean 'layer1'"),
        (lambda: Recording({"a": [1]}, labels={"seed": 0}).where(seed=1), "No row"),
        (lambda: Recording.concatenate([Recording({"a": [1]}), Recording({"b": [1]})]), "same arrays"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
