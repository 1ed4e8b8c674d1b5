import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from infoatoms import InputError, Recording
from infoatoms.recordings import TableOptions, columns, delimited, read_table

CLEAN = "id,a1,a2,y\n1,0.5,1200.25,big cat\n2,-1.5,3,dög\n3,2,0.004,big cat\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
R_TABLE = '"a1" "a2" "y"\n"1" 0.5 1200.25 "big cat"\n"2" -1.5 3 "dög"\n"3" 2 0.004 "big cat"\n'
SOURCES, TARGET = [[0.5, 1200.25], [-1.5, 3], [2, 0.004]], ["big cat", "dög", "big cat"]


def assert_clean(table):
    assert table.sources.to_numpy().tolist() == SOURCES
    assert table.target.iloc[:, 0].tolist() == TARGET


SAVED_FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("dög\n", "dög\n\n,,,\n  \n") + ",,,\n\n",
    "title": "Run 7, all units\n\n" + CLEAN,
    "padded title": "Run 7;;;\nMade;2024;;\n;;;\n" + GERMAN,
    "separator line": "sep=;\n" + GERMAN,
    "grouped header": ",units,,class\n" + CLEAN,
    "stray spaces": CLEAN.replace(",", " , ").replace("0.004 , big cat", "0.004,big  cat\u00a0"),
    "trailing delimiters": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "decomposed accent": CLEAN.replace("ö", "o\u0308"),
    "comment header": "# " + CLEAN,
    "percent comments": "% Run 7\n% " + CLEAN.replace("dög\n", "dög\n% a pause\n"),
    "aligned": 'id   a1    a2  y\n 1   0.5  1200.25  "big cat"\n 2  -1.5\t3  dög \n 3  2  0.004  "big cat"',
    "single spaces round empty cells": ' a1 note a2 y\n0 0.5  1200.25 "big cat"\n1 -1.5  3 dög\n'
    '2 2  0.004 "big cat"\n',
    "write.table": R_TABLE,
    "write.table with trailing spaces": R_TABLE.replace("\n", " \n"),
    "write.table without quotes": CLEAN.removeprefix("id,").replace(",", "\t"),
    "line break in a cell": CLEAN.replace("\n2,", '\n"two\nlines",'),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_a_spreadsheet_saves_it_reads_as_the_clean_one(read, form):
    assert_clean(read(SAVED_FORMS[form]))


def test_other_encodings_and_compression_are_read(read):
    assert_clean(read(CLEAN.encode("utf-16"), encoding="utf-16"))
    assert_clean(read(CLEAN.encode("cp1252"), encoding="cp1252"))
    assert_clean(read(gzip.compress(CLEAN.encode()), name="t.csv.gz"))


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1),
    st.sampled_from([",.", ";,", "\t,", "\t."]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, marks):
    path, frame = (
        tmp_path_factory.mktemp("numbers") / "t.csv",
        pd.DataFrame([(0.5, 1), *rows], columns=["a", "y"]),
    )
    frame.to_csv(path, sep=marks[0], decimal=marks[1])
    table = read_table(path, TableOptions(["*"], ["y"]))
    pd.testing.assert_frame_equal(table.sources.join(table.target), frame.astype(float), check_exact=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("-1.5", ""), "'a1' is missing or infinite in 1 of 3 rows, first in row 3"),
        (CLEAN.replace("dög", "#N/A"), "'y' is missing"),
        (CLEAN.replace("-1.5,3,dög", ",,"), "'a1' is missing"),
        ("Title\n" + CLEAN.replace("\n3,2,", "\n\n \n3,two,"), "'two' in row 7, which is not a number"),
        (CLEAN.replace("dög", "Big cat"), "both 'big cat' and 'Big cat'"),
        (CLEAN.replace("-1.5", "-1,5"), "Row 3 has 5 cells where the table has 4"),
        (CLEAN.removeprefix("id,"), "Row 1 names 3 columns, but the rows below have 4"),
        ("a1 a2 y\n0.5 1 2 3\n1.5 4 5 6\n", "Row 1 names 3 columns.*--row-names"),
        ("a1 a2 y\n1 1 2 3\n1 4 5 6\n", "Row 1 names 3 columns"),
        ("a1  a2  y\n 1   2  3\n 4      6\n 7   8  9\n", "Row 3 has 2 cells"),
        ("0.5,1,2\n1.5,2,3\n", "choose columns by number"),
        (CLEAN.replace("id,", "a1,"), "more than one column named 'a1'"),
        (CLEAN + "Total,1,1203,x\n", "Row 5 is marked 'Total'"),
        (CLEAN.replace("dög", '"dög'), "quote opened in row 3"),
        (CLEAN.replace(",y", ",Y"), "Did you mean 'Y'"),
        (CLEAN.encode("cp1252"), "--encoding cp1252"),
        (CLEAN.encode("utf-16"), "--encoding utf-16"),
        (GERMAN.replace("0,004", "0.004"), "'0.004' in row 4, which is not a number"),
        ("a,y\n1.5%,0\n2.5%,1\n", "numbers with a unit"),
        ("a;y\n1,234;0\n987;1\n", "decimals or thousands"),
        ("a;y\n1.234;0\n987;1\n", "decimals or thousands"),
        ("id,a1,a2,y\n", "No table was found"),
        ("", "No table was found"),
        (None, "no such file"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert_clean(read(CLEAN.removeprefix("id,"), row_names=True))
    assert read("a;y\n1,234;0\n", decimal=",").sources["a"].tolist() == [1.234]
    assert read("a;y\n1,234;0\n", decimal=".").sources["a"].tolist() == [1234]
    assert read("a,y\n1,NA\n2,na\n3,7\n", labels=["y"]).target["y"].tolist() == ["NA", "na", "7"]


def test_dropped_rows_are_counted_aloud(read):
    table = read(CLEAN + "4,NaN,1,x\n5,1,1,\n", drop_missing=True)
    assert_clean(table)
    assert table.notes == ["Left out 2 of 5 rows, which have missing values."]


def test_labels_and_row_numbers_hold_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 64)
    monkeypatch.setattr(delimited, "HEAD_CHARACTERS", 64)
    text = "a,y\n" + "".join(f"{row},class {row // 20}\n" for row in range(100))
    assert read(text).target["y"].tolist() == [f"class {row // 20}" for row in range(100)]
    with pytest.raises(InputError, match="'x' in row 103"):
        read(text.replace("\n50,", "\n \n50,") + "x,y\n")


def test_a_quoted_line_break_holds_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 25)
    monkeypatch.setattr(delimited, "HEAD_CHARACTERS", 50)
    table = read("a,y\n" + "".join(f'{row},"big\ncat"\n' for row in range(50)))
    assert table.sources["a"].tolist() == list(range(50))
    assert set(table.target["y"]) == {"big cat"}


def test_a_row_that_only_looks_like_a_comment_is_a_row(read):
    table = read("% right,a,y\n#1,2,3\n% 4,5,6\n", sources=["% right", "a"])
    assert table.sources.to_numpy().tolist() == [["#1", 2], ["% 4", 5]]


def test_an_option_of_another_format_is_refused(read):
    with pytest.raises(InputError, match="--dim-order does not apply"):
        read(CLEAN, dim_order="ps")


def test_episode_id_gives_the_episodes_unless_another_column_is_named(read):
    text = "episode_id,run,a,y\n7,1,2,3\n7,2,2,3\n9,2,2,3\n"
    table = read(text, sources=["*"])
    assert (list(table.sources), table.episodes.tolist()) == (["run", "a"], [0, 0, 1])
    assert "The episodes are 'episode_id'" in table.notes[0]
    assert read(text, episodes="run").episodes.tolist() == [0, 1, 1]
    assert read(text, episodes="").episodes is None
    assert list(read(text, sources=["a,episode_id"]).sources) == ["a", "episode_id"]


def test_a_single_name_needs_no_list(read):
    table = read("a,b,ab,c1,c2\n1,2,3,4,5\n6,7,8,9,0\n", sources="c*", target="ab")
    assert (list(table.sources), list(table.target)) == (["c1", "c2"], ["ab"])


def test_a_star_leaves_out_the_target_and_episodes(read):
    table = read("run,a,b,y\nk,1,2,3\nk,1,2,3\nj,1,2,3\n", sources=["*"], episodes="run")
    assert list(table.sources) == ["a", "b"]
    assert table.episodes.tolist() == [0, 0, 1]
    assert list(read(CLEAN, sources=["a2, id"]).sources) == ["a2", "id"]


@pytest.mark.parametrize("as_lists", [False, True])
def test_parquet_gives_the_same_table(read, tmp_path, as_lists):
    frame = pd.DataFrame({"a": SOURCES}) if as_lists else pd.DataFrame(SOURCES, columns=["a1", "a2"])
    frame.assign(y=pd.Categorical(TARGET)).set_axis([7, 3, 4]).to_parquet(tmp_path / "t.parquet")
    assert_clean(read(None, "t.parquet", sources=["*"]))


def test_numbers_in_parquet_can_be_taken_as_labels(read, tmp_path):
    pd.DataFrame({"a": [0.5, 20], "y": [0, 1]}).to_parquet(tmp_path / "t.parquet")
    assert read(None, "t.parquet", labels=["a"]).sources["a"].tolist() == ["0.5", "20.0"]


def test_a_null_in_parquet_is_not_dropped(read, tmp_path):
    pd.DataFrame({"a": pd.array([1, None], dtype="Int64"), "y": [0, 1]}).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(InputError, match="first in row 2"):
        read(None, "t.parquet")


def test_a_saved_recording_brings_its_layers_and_episodes(read, tmp_path):
    Recording({"fc": SOURCES}, episodes=[4, 4, 9], labels={"y": TARGET}).save(tmp_path / "t.parquet")
    table = read(None, "t.parquet", sources=["fc"])
    assert_clean(table)
    assert table.episodes.tolist() == [0, 0, 1]


def test_an_npz_of_channels_by_time_is_not_taken_for_a_few_wide_samples(tmp_path):
    path = tmp_path / "t.npz"
    np.savez(path, eeg=np.zeros((3, 50)), maps=np.zeros((3, 4, 2)), y=[0, 1, 0])
    with pytest.raises(InputError, match="which axis holds the samples"):
        read_table(path, TableOptions("eeg", target=[]))
    assert read_table(path, TableOptions("eeg", target=[], dim_order="ps")).sources.shape == (50, 3)
    assert read_table(path, TableOptions("eeg", target="y")).sources.shape == (3, 50)  # the target settles it
    assert read_table(path, TableOptions("maps", target="y")).sources.shape == (3, 8)


def test_npz_arrays_are_picked_whole_or_by_column(read, tmp_path):
    np.savez(tmp_path / "t.npz", acts=SOURCES, y=TARGET, short=[1], settings=np.array({}, dtype=object))
    assert_clean(read(None, "t.npz", sources=["acts"]))
    assert list(read(None, "t.npz", sources=["acts_1"]).sources) == ["acts_1"]
    with pytest.raises(InputError, match="different numbers of rows"):
        read(None, "t.npz", sources=["short"])


def test_a_pickle_is_never_loaded(read, tmp_path):
    np.savez(tmp_path / "t.npz", a=SOURCES, y=np.array(TARGET, dtype=object))
    with pytest.raises(InputError, match="'y' is stored as a pickle"):
        read(None, "t.npz")


@pytest.mark.parametrize("name", ["t.npz", "t.npy", "t.h5", "t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_file_that_is_not_what_its_suffix_says_is_refused(read, name):
    with pytest.raises(InputError, match="not what its suffix says"):
        read(CLEAN, name)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(columns, "MAX_VALUES", 5)
    with pytest.raises(InputError, match="limit of 5 values"):
        read(CLEAN)
