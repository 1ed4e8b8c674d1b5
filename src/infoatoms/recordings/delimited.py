"""Reading the chosen columns of a CSV or TSV file, a block at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from infoatoms.errors import InputError
from infoatoms.recordings.columns import Cells, TableOptions, check_size, check_unambiguous, choose
from infoatoms.recordings.header import Header, find_header
from infoatoms.recordings.spelling import PADDING, ColumnReader, find_decimal_mark

SAMPLE_CELLS = 20_000
BLOCK_BYTES = 2**22  # also the longest row
SUMMARY_WORD = re.compile(r"\s*(grand |sub)?(totals?|sum|mean|average)\s*:?\s*", re.IGNORECASE)


def read_delimited(path: Path, options: TableOptions) -> Cells:
    header = find_header(path, options)
    choice = choose(options, header.names, {})
    check_unambiguous(choice, header.names)
    place = {name: index for index, name in enumerate(header.names)}
    as_labels = {*choice.labels, *choice.episodes}
    numeric = [place[name] for name in choice.names if name not in as_labels]
    sample = (row[index] for row in header.sample for index in numeric if index < len(row))
    decimal = options.decimal or find_decimal_mark(islice(sample, SAMPLE_CELLS), header.delimiter)
    readers = [ColumnReader(name, decimal, name in as_labels) for name in choice.names]
    blocks, row_numbers = _Blocks(path, header, options.encoding), []
    for block, numbers in blocks:
        check_size(int(numbers[-1]), len(readers))
        row_numbers.append(numbers)
        for reader in readers:
            reader.add(block.column(place[reader.name]), numbers)
    if not row_numbers:
        raise InputError("There are no rows below the header.")
    notes = [f"The column names are in row {header.line}; the rows above are not data."] * (header.line > 1)
    notes += [f"Skipped {blocks.n_skipped} blank or comment rows."] * (blocks.n_skipped > 0)
    return Cells(
        choice, {reader.name: reader.finish() for reader in readers}, np.concatenate(row_numbers), notes
    )


class _Blocks:
    """The rows below the header as text, without blank ones, each with its row number in a spreadsheet."""

    def __init__(self, path: Path, header: Header, encoding: str) -> None:
        self._path, self._header, self._encoding = path, header, encoding
        self._passed_over: list[int] = []  # for each row that the parser left out, how many it had kept
        self._misfit: pyarrow.csv.InvalidRow | None = None
        self.n_skipped = 0

    def __iter__(self) -> Iterator[tuple[pa.RecordBatch, np.ndarray]]:
        n_read, last = 0, None
        for block in self._parsed():
            rows = np.arange(n_read, n_read + len(block))
            n_read += len(block)
            numbers = rows + np.searchsorted(self._passed_over, rows, side="right") + self._header.line + 1
            self._check_quotes(block, numbers)
            if (is_filled := _filled_rows(block)) is not None:
                self.n_skipped += int((~is_filled).sum())
                block, numbers = block.filter(is_filled), numbers[is_filled]
            if len(block):
                yield (last := (block, numbers))
        if last is not None:
            _check_for_totals(*last)

    def _parsed(self) -> Iterator[pa.RecordBatch]:
        names = [str(index) for index in range(len(self._header.names))]
        try:
            with pyarrow.csv.open_csv(
                self._path,
                pyarrow.csv.ReadOptions(
                    use_threads=False,  # with threads, the parser cannot number a row that does not fit
                    block_size=BLOCK_BYTES,
                    skip_rows=self._header.line,
                    column_names=names,
                    encoding=self._encoding,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._header.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=self._judge_misfit,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ) as reader:
                yield from reader
        except pa.ArrowInvalid as error:
            if (row := self._misfit) is not None:
                raise InputError(
                    f"Row {row.number} has {row.actual_columns} cells where the table has "
                    f"{row.expected_columns}: {row.text[:80]!r}. Complete or delete it; a cell that contains "
                    f"{self._header.delimiter!r} must be in quotes."
                ) from error
            if "UTF8" in str(error):
                raise UnicodeError(str(error)) from error
            raise

    def _judge_misfit(self, row: pyarrow.csv.InvalidRow) -> str:
        is_comment = row.text.startswith("#") and row.actual_columns < row.expected_columns / 2 + 1
        if row.text.strip(PADDING + self._header.delimiter + "\x1a") and not is_comment:
            self._misfit = row
            return "error"
        self._passed_over.append(row.number - self._header.line - 1 - len(self._passed_over))
        self.n_skipped += 1
        return "skip"

    def _check_quotes(self, block: pa.RecordBatch, numbers: np.ndarray) -> None:
        """A quote that is left open swallows the rows after it, and the parser does not object."""
        delimiter = re.escape(self._header.delimiter)
        whole_row = rf"[\r\n]([^\r\n{delimiter}]*{delimiter}){{{min(block.num_columns - 1, 100)}}}"
        for column in block.columns:
            text = column.buffers()[2].to_pybytes()
            if b"\n" not in text and b"\r" not in text:
                continue
            if (row := pc.index(pc.match_substring_regex(column, whole_row), True).as_py()) >= 0:
                raise InputError(f"A quote opened in row {numbers[row]} takes in later rows. Close it.")


def _filled_rows(block: pa.RecordBatch) -> np.ndarray | None:
    """Which rows have something in any column; None if all do."""
    is_filled = np.zeros(len(block), dtype=bool)
    for column in block.columns:
        is_filled |= pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() > 0
        if is_filled.all():
            return None
    return is_filled


def _check_for_totals(block: pa.RecordBatch, numbers: np.ndarray) -> None:
    for column in block.columns:
        cell = column[-1].as_py()
        if SUMMARY_WORD.fullmatch(cell) and len(column) > 1 and pc.sum(pc.equal(column, cell)).as_py() == 1:
            raise InputError(f"Row {numbers[-1]} is marked {cell!r}, so it is not a sample. Delete it.")
