import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from infoatoms import InputError

A = np.array([[0.5, 1.234], [-1.5, 3], [2, -1.125], [4, 5]])
Y, IDS, WORDS = np.array([1, 0, 0, 1]), np.array([7, 7, 9, 9]), ["big cat", "dög", "dög", "big cat"]
FRAME = pd.DataFrame({"a_0": A[:, 0], "a_1": A[:, 1], "y": Y, "episode_id": IDS})
ARRAYS = {"a": A, "y": Y, "episode_id": IDS}


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def write_mat_73(path, arrays):
    """As MATLAB does: HDF5 behind a text header, with every array at least 2-D and its axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file[name] = np.atleast_2d(values).T.astype(float)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def write_pandas_hdf5(path):
    """As `DataFrame.to_hdf` does: a block for each type."""
    names = np.array(FRAME.columns, dtype="S")
    blocks = {
        "block0_items": names[2:],
        "block0_values": np.c_[Y, IDS],
        "block1_items": names[:2],
        "block1_values": A,
    }
    with h5py.File(path, "w") as file:
        file.create_group("df").update({"axis0": names, "axis1": np.arange(4), **blocks})
        file["df"].attrs.update(pandas_type=np.bytes_("frame"), nblocks=2)


WRITERS = {
    "records.npy": lambda path: np.save(path, FRAME.to_records(index=False)),
    "t.npz": lambda path: np.savez(path, **ARRAYS),
    "t.parquet": FRAME.to_parquet,
    "v4.mat": lambda path: scipy.io.savemat(path, ARRAYS, format="4", oned_as="column"),
    "v7.mat": lambda path: scipy.io.savemat(path, ARRAYS | {"fs": 2.0, "by": "me"}, do_compression=True),
    "sparse.mat": lambda path: scipy.io.savemat(path, ARRAYS | {"a": scipy.sparse.csc_array(A)}),
    "v73.mat": lambda path: write_mat_73(path, ARRAYS),
    "t.h5": lambda path: write_hdf5(path, ARRAYS | {"a": A.astype(">f8"), "fs": 2.0}),
    "pandas.h5": write_pandas_hdf5,
    "t.xlsx": FRAME.to_excel,
    "offset.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table_and_episodes(read, tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = read(None, name, sources=["*"])
    assert table.sources.to_dict("list") == FRAME[["a_0", "a_1"]].to_dict("list")
    assert table.target.iloc[:, 0].tolist() == Y.tolist()
    assert table.episodes.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file_is_refused(read, tmp_path, name):
    WRITERS[name](tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for size in (0, 10, len(whole) // 2 + 1):
        with pytest.raises(InputError, match="damaged"):
            read(whole[:size], name)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.npy", np.save),
        ("t.mat", lambda path, values: write_mat_73(path, {"data": values})),
        ("t.h5", lambda path, values: write_hdf5(path, {"run/data": values})),
        ("t.xlsx", lambda path, values: pd.DataFrame(values).to_excel(path, header=False, index=False)),
    ],
)
def test_a_lone_matrix_has_numbered_columns(read, tmp_path, name, write):
    write(tmp_path / name, np.c_[Y, A])
    table = read(None, name, sources=["1,2"], target=["0"])
    assert table.sources.to_numpy().tolist() == A.tolist()
    assert table.target.iloc[:, 0].tolist() == Y.tolist()


def test_groups_structs_and_text_are_read(read, tmp_path):
    arrays = ARRAYS | {"y": np.array(WORDS, dtype=h5py.string_dtype())}
    write_hdf5(tmp_path / "t.h5", {f"run/{name}": values for name, values in arrays.items()})
    scipy.io.savemat(tmp_path / "t.mat", {"run": arrays})
    for name, prefix in (("t.h5", "run/"), ("t.mat", "run.")):
        table = read(None, name, sources=["*"], target=[f"{prefix}y"])
        assert table.sources.to_numpy().tolist() == A.tolist()
        assert table.target.iloc[:, 0].tolist() == WORDS
        assert table.episodes.tolist() == [0, 0, 1, 1]


def test_samples_that_may_go_across_are_asked_about(read, tmp_path):
    np.save(tmp_path / "t.npy", A.T)
    with pytest.raises(InputError, match=r"which axis holds the samples.*--dim-order"):
        read(None, "t.npy", sources=["0"], target=["1"])
    assert read(None, "t.npy", sources=["0"], target=["1"], dim_order="ps").target["1"].tolist() == [*A[:, 1]]
    with pytest.raises(InputError, match="no order of axes"):
        read(None, "t.npy", dim_order="ss")


@pytest.mark.parametrize("order", ["psr", "rps", "srp"])
def test_repeated_trials_become_episodes(read, tmp_path, order):
    trials = np.arange(24).reshape(3, 4, 2)
    write_hdf5(tmp_path / "t.h5", {"a": np.einsum(f"rsp->{order}", trials), "y": [5, 6, 5]})
    table = read(None, "t.h5", dim_order=order)
    assert table.sources.to_numpy().tolist() == trials.reshape(12, 2).tolist()
    assert table.target["y"].tolist() == [5] * 4 + [6] * 4 + [5] * 4
    assert table.episodes.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    with pytest.raises(InputError, match="--dim-order"):
        read(None, "t.h5", target=["a_0"])


def test_an_array_past_the_limit_is_refused_only_if_it_is_chosen(read, tmp_path):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file.update(ARRAYS)
        file.create_dataset("video", (4, 10**10), "u1", chunks=(1, 100))
    assert read(None, "t.h5").sources.shape == (4, 2)
    with pytest.raises(InputError, match="more than 1,000,000 columns"):
        read(None, "t.h5", sources=["video"])


def test_a_pickle_in_an_npy_file_is_never_loaded(read, tmp_path):
    np.save(tmp_path / "t.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="stored as a pickle"):
        read(None, "t.npy")


def test_text_in_a_mat_file_is_explained(read):
    with pytest.raises(InputError, match=r"end its name in \.txt"):
        read("# Created by Octave\n" + " 1 2 3\n" * 50, "t.mat")


def test_the_sheet_is_the_one_with_the_columns_or_is_asked_for(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on the runs"])
    for title, rows in {"one": [["a", "b", "y"], [1, 2, 3]], "two": [["b", "y"], [4, 5]]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(None, "t.xlsx").notes == ["Read the sheet 'one'."]
    with pytest.raises(InputError, match="--sheet: 'one', 'two'"):
        read(None, "t.xlsx", sources=["b"])
    assert read(None, "t.xlsx", sources=["b"], sheet="two").target["y"].tolist() == [5]


def test_a_decimal_mark_for_text_cells_leaves_a_workbooks_numbers_alone(read, tmp_path):
    pd.DataFrame({"a": [1.234, "2,5"], "y": [0, 1]}).to_excel(tmp_path / "t.xlsx")
    assert read(None, "t.xlsx", decimal=",").sources["a"].tolist() == [1.234, 2.5]
