from functools import partial

import pytest

from infoatoms import InputError

ROWS = [[0.5, -1.25, 2], [-10, 2, 0], [3, 0.125, 1]]
SYMBOLS = "0,1,2\n1,2,0\n2,0,1\n"


def lines(cell, between="", end="\n"):
    return "".join(between.join(cell.format(value) for value in row) + end for row in ROWS)


def values(table):
    return table.sources.join(table.target).to_numpy().tolist()


@pytest.fixture
def read(read):
    return partial(read, name="t.txt", sources=["*"], target=["2"])


OCTAVE = "# Created by Octave\n# name: x\n# type: matrix\n# rows: 3\n# columns: 3\n" + lines(" {}") + "\n\n"
SAVED_FORMS = {
    "savetxt": lines("{:.18e}", " "),
    "savetxt with a header and a footer": "# a b y\n" + lines("{}", " ") + "# the end\n",
    "save -ascii": lines("{:16.7e}", end="\r\n"),
    "save -ascii -tabs": lines("{:15.7e}\t"),
    "csvwrite with a byte-order mark": "\ufeff" + lines("{}", ","),
    "Octave": OCTAVE,
    "percent comments and trailing tabs": "% Heart rate, breath\n%\n% at 2 Hz\n" * 50 + lines("{}\t"),
    "an open quote in a comment": '% The "B set, from\n% Santa Fe\n' + lines("{}", " "),
    "a comment that mentions columns": "% Column 0 and column 1 drive 2\n% see 1 2\n" + lines("{}", " "),
    "a row commented out": lines("{}", " ").replace("\n", "\n%1 2 3\n", 1),
    "leading tabs": lines("\t{}"),
    "tabs and spaces": lines("{}", " ")
    .replace(" 2\n", "\t2\n")
    .replace(" 0\n", "\t0\n")
    .replace(" 1\n", "\t1\n"),
    "decimal commas between spaces": lines("{:.4f}", " ").replace(".", ","),
    "a title": "Results\n\n" + lines("{}", ";").replace("125", "1250"),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_columns_without_names_are_numbered_from_zero(read, form):
    table = read(SAVED_FORMS[form])
    assert values(table) == ROWS
    assert "There is no header" in table.notes[0]


@pytest.mark.parametrize("first", ["2,2,0", "2,0,0.5", "2,0,1.0"])
def test_the_first_rows_values_never_choose_a_column(read, first):
    table = read(f"{first}\n{SYMBOLS}", sources=["0"])
    assert table.sources["0"].tolist() == [2, 0, 1, 2]


def test_a_first_row_that_could_be_a_header_is_asked_about(read):
    text = "2,0,1\n" + SYMBOLS
    with pytest.raises(InputError, match=r"could be a header or a sample.*--no-header.*--header"):
        read(text)
    assert read(text, header=False).target["2"].tolist() == [1, 2, 0, 1]
    assert read(text, header=True).target["2"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("header", ["0,1,2", "1,2,3", "# 1,2,3", "400,500,600"])
def test_a_header_of_numbers_stays_a_header(read, header):
    table = read(f"{header}\n{SYMBOLS}", target=[header.split(",")[-1]])
    assert values(table) == [[0, 1, 2], [1, 2, 0], [2, 0, 1]]
    assert "--no-header" in table.notes[0]


def test_labels_and_gaps_in_the_first_row_do_not_make_it_a_header(read):
    table = read("N/A,1.5,cat\n1,2.5,dog\n2,3.5,cat\n", drop_missing=True)
    assert values(table) == [[1, 2.5, "dog"], [2, 3.5, "cat"]]
    assert "Left out 1 of 3 rows" in table.notes[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,y\n2,2,1\n" + SYMBOLS, "There are: 'a', 'b', 'y'"),
        ("1.5 2\n" + lines("{}", " "), "Row 1 has 2 cells"),
        ("% Run\n" + lines("{}", " ") + "%\n4 5\n", "Row 6 has 2 cells"),
        (lines("{}", ",") + "#N/A,1,2\n", "missing or infinite in 1 of 4 rows"),
        (OCTAVE + OCTAVE.split("\n", 1)[1], "several of Octave's variables"),
        ("1.5 2 3 4\n5 6 7 8\n", "more columns than its 2 rows. Pass --no-header"),
        ("1.5 2\n3 4\n", "No column matches '2'"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_first_row_of_rising_counts_is_asked_about(read):
    with pytest.raises(InputError, match="could be a header or a sample"):
        read("1 2 30\n" + "81 977 4\n12 0 640\n5 33 8\n", sources=["1"])


@pytest.mark.parametrize("header", ["1,2,30", "1,2,3"])
def test_whole_numbers_above_fractions_are_names(read, header):
    assert read(f"{header}\n" + lines("{:.4f}", ","), sources=["1"]).sources["1"].tolist() == [0.5, -10, 3]
