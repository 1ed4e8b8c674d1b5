"""Reading the chosen columns of a text table with Arrow's CSV parser, a block at a time."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from infoatoms.errors import InputError
from infoatoms.recordings.columns import Cells, Choice, TableOptions, check_size, choose
from infoatoms.recordings.layout import ALIGNED, COMMENT, DELIMITERS, Layout, find_layout, single_spaced
from infoatoms.recordings.spelling import PADDING, ColumnReader, find_decimal_mark

SAMPLE_CELLS = 20_000
HEAD_CHARACTERS = 2**22
BLOCK_CHARACTERS = 2**22
BLOCK_COLUMNS = 1000  # a wider table gets larger blocks, since each column costs a little in every block
OCTAVE_VARIABLES = "It holds several of Octave's variables. Save one, or use `save -v7 name.mat`."
SUMMARY_WORD = re.compile(r"\s*(grand |sub)?(totals?|sum|mean|average)\s*:?\s*", re.IGNORECASE)


def read_text(path: Path, options: TableOptions) -> Cells:
    with io.TextIOWrapper(pa.input_stream(path), encoding=options.encoding) as file:
        return read_delimited(file, options)


def read_delimited(file: TextIO, options: TableOptions, delimiters: tuple[str, ...] = DELIMITERS) -> Cells:
    head = (file.read(HEAD_CHARACTERS) + file.readline(HEAD_CHARACTERS)).removeprefix("\ufeff")
    if "\0" in head:
        raise UnicodeError("it contains zero bytes")
    if head.count("\n# type: ") > 1:
        raise InputError(OCTAVE_VARIABLES)
    layout = find_layout(head, options, delimiters)
    choice = choose(options, layout.names, {})
    choice.check_unambiguous(layout.names)
    readers = _column_readers(layout, choice, options)
    row_numbers, next_row = [], layout.lines_above + 1
    for text in _blocks(head.split("\n", layout.lines_above)[-1], file, len(layout.names)):
        block, numbers, next_row = _parse(text, layout, next_row)
        if len(numbers):
            check_size(int(numbers[-1]), len(readers))
            row_numbers.append(numbers)
            last_block = block
            for index, reader in readers.items():
                reader.add(block.column(index).chunk(0), numbers)
    if not (n_rows := sum(map(len, row_numbers))):
        raise InputError("There are no rows below the header.")
    if not layout.has_header and options.header is None and n_rows < sum(map(bool, layout.names)):
        raise InputError(
            f"It has more columns than its {n_rows:,} rows. Pass --no-header if each row is a sample; "
            "otherwise save it transposed."
        )
    _check_for_totals(last_block, row_numbers[-1][-1])
    n_skipped = next_row - layout.lines_above - 1 - n_rows
    notes = [*layout.notes, f"Skipped {n_skipped} blank or comment rows."] if n_skipped else layout.notes
    columns = {reader.name: reader.finish() for reader in readers.values()}
    return Cells(choice, columns, np.concatenate(row_numbers), notes)


def _column_readers(layout: Layout, choice: Choice, options: TableOptions) -> dict[int, ColumnReader]:
    place = {name: index for index, name in enumerate(layout.names)}
    as_labels = {*choice.labels, *choice.episodes}
    numeric = [place[name] for name in choice.names if name not in as_labels]
    sample = (row[index] for row in layout.sample for index in numeric if index < len(row))
    decimal = options.decimal or find_decimal_mark(islice(sample, SAMPLE_CELLS), layout.delimiter)
    return {place[name]: ColumnReader(name, decimal, name in as_labels) for name in choice.names}


def _blocks(text: str, file: TextIO, width: int) -> Iterator[str]:
    """`text` and then the rest of the file, in whole rows."""
    size = BLOCK_CHARACTERS * min(1 + width // BLOCK_COLUMNS, 32)
    while text := text + file.read(max(size - len(text), 0)) + file.readline():
        if '"' in text and _count(text.encode(), '"') % 2:  # a quoted cell goes on in the next lines
            for line in islice(file, 100):
                text += line
                if line.count('"') % 2:
                    break
        yield text
        text = ""


def _parse(text: str, layout: Layout, first_row: int) -> tuple[pa.Table, np.ndarray, int]:
    """The filled rows as text, the number of each in a spreadsheet, and the number of the next."""
    if "#" in text and "\n# columns: " in text:
        raise InputError(OCTAVE_VARIABLES)
    if not layout.has_header and ("#" in text or "%" in text):
        text = COMMENT.sub("", text)
    data = ((single_spaced(text) if layout.delimiter == ALIGNED else text) or "\n").encode()
    delimiter, names = layout.delimiter[0], [str(index) for index in range(len(layout.names))]
    misfits: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip"

    block = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # With threads, the parser cannot number a row that does not fit.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
    )
    for row in misfits:
        _check_is_blank_or_comment(row, first_row + row.number - 1, delimiter)
    n_rows = len(block) + len(misfits)
    numbers = first_row + np.delete(np.arange(n_rows), [row.number - 1 for row in misfits])
    if '"' in text and n_rows < _count(data, "\n"):
        _check_quotes(block, numbers, delimiter)
    return *_filled_rows(block, numbers), first_row + n_rows


def _count(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _filled_rows(block: pa.Table, numbers: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    is_filled = np.zeros(len(block), dtype=bool)
    for column in block.itercolumns():
        is_filled |= pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() > 0
        if is_filled.all():
            return block.combine_chunks(), numbers
    return block.filter(is_filled).combine_chunks(), numbers[is_filled]


def _check_is_blank_or_comment(row: pyarrow.csv.InvalidRow, number: int, delimiter: str) -> None:
    is_prose = row.actual_columns < row.expected_columns / 2 + 1 or (
        delimiter == " " and row.text[1:2] in " #%"
    )
    is_comment = row.text.startswith(("#", "%")) and is_prose and "\n" not in row.text
    if row.text.strip(PADDING + delimiter + "\x1a") and not is_comment:
        raise InputError(
            f"Row {number} has {row.actual_columns} cells where the table has {row.expected_columns}: "
            f"{row.text[:80]!r}. Complete or delete it; a cell that contains {delimiter!r} must be in quotes."
        )


def _check_quotes(block: pa.Table, numbers: np.ndarray, delimiter: str) -> None:
    """A quote that is left open swallows the rows after it, and the parser does not object."""
    mark = re.escape(delimiter)
    whole_row = rf"\n([^\n{mark}]*{mark}){{{min(block.num_columns - 1, 100)}}}"
    for column in block.itercolumns():
        if (row := pc.index(pc.match_substring_regex(column, whole_row), True).as_py()) >= 0:
            raise InputError(f"A quote opened in row {numbers[row]} takes in later rows. Close it.")


def _check_for_totals(block: pa.Table, last_row: int) -> None:
    for column in block.itercolumns():
        cell = column[-1].as_py()
        if SUMMARY_WORD.fullmatch(cell) and len(column) > 1 and pc.sum(pc.equal(column, cell)).as_py() == 1:
            raise InputError(f"Row {last_row} is marked {cell!r}, so it is not a sample. Delete it.")
