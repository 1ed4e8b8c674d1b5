import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from infoatoms.arena import ArenaEnv, load_task, write_task
from infoatoms.arena.files.tasks import portable_spec
from infoatoms.errors import InputError
from tests.arena.building import BACKWARD, FORWARD, arena_file, drive, item, merged_task

tables = st.sampled_from([4, 8]).flatmap(lambda n: st.lists(st.integers(0, 1), min_size=n, max_size=n))


@pytest.mark.filterwarnings("error")
@given(tables, st.floats(0.1, 30))
def test_the_rays_show_the_inputs_and_the_table_says_which_way_is_right(table, length):
    env = ArenaEnv({"gate": table, "length": length})
    seen = set()
    for arena in range(len(table)):
        observation, _ = env.reset(options={"arena": arena})
        left_right_front = [observation[env.layout.ray_flags(ray)][2] for ray in (2, 1, 0)]
        row = int("".join(f"{bit:.0f}" for bit in left_right_front[: len(table).bit_length() - 1]), 2)
        seen.add(row)
        right, wrong = (BACKWARD, FORWARD) if table[row] else (FORWARD, BACKWARD)
        drive(env, right, 1)
        outcome = None
        while not outcome:  # slowly, or the agent flies over the goal
            outcome = drive(env, right, 1)[2] or drive(env, 0, 1)[2]
        assert outcome == "goal"
        env.reset(options={"arena": arena})
        assert drive(env, wrong, 417)[2] != "goal"
    assert len(seen) == len(table)


def test_names_and_settings_describe_the_same_tasks():
    assert load_task("xor2-d10") == load_task({"gate": "xor", "bits": 2, "length": 10})
    assert load_task("unq2").arenas == load_task({"gate": [0, 0, 1, 1]}).arenas
    assert load_task("unq2").arenas != load_task("xor2").arenas


def test_merged_arenas_are_written_to_one_file(tmp_path):
    assert [len(load_task(path).arenas) for path in write_task(merged_task(), tmp_path)] == [1, 3, 2, 6]


def test_a_portable_spec_outlives_its_file(tmp_path):
    path = arena_file(tmp_path, item("GoodGoal", 3, 4, 1))
    expected = load_task(["xor2", path])
    spec = json.dumps(portable_spec(["xor2", {"file": str(path)}]))
    path.unlink()
    assert load_task(json.loads(spec)) == expected


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("xor4", "neither an arena file nor a built-in task"),
        ("x" * 5000, "neither an arena file"),
        ("xor2-d33", "from 0.1 to 32"),
        ({"gate": 72}, "is not a gate"),
        ({"gate": [0, 1, 1]}, "is not a gate"),
        ({"gate": [0, 1, 1, 0], "bits": 3}, "is not a gate"),
        ({"gate": "xor", "bits": 4}, "2 or 3"),
        ({"gate": "xor", "lenght": 4}, "does not describe a task"),
        ([], "does not describe a task"),
    ],
)
def test_a_bad_description_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        load_task(spec)


def test_written_files_play_as_the_task_does(tmp_path):
    *singles, together = write_task("xor3-d7.5", tmp_path)
    envs = [ArenaEnv(spec) for spec in ("xor3-d7.5", together, singles)]
    for _ in range(8):
        runs = [(env.reset()[0].tolist(), *drive(env, 4, 60)[1:]) for env in envs]
        assert runs[0] == runs[1] == runs[2]


def test_writing_never_overwrites_other_content(tmp_path):
    paths = write_task("xor2", tmp_path)
    assert write_task("xor2", tmp_path) == paths
    paths[1].write_text("edited")
    with pytest.raises(InputError, match="exists with other content"):
        write_task("xor2", tmp_path)
    assert paths[1].read_text() == "edited"
