"""Finding the header and the delimiter of a text table, below whatever title it has."""

from __future__ import annotations

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from infoatoms.errors import InputError
from infoatoms.recordings.columns import TableOptions, choose, tidy_text

DELIMITERS = "\t;,| "  # in order of preference: commas and spaces also occur within cells
MAX_TITLE_ROWS = 100
SAMPLE_ROWS = 1000
SAMPLE_CHARACTERS = 2**22


@dataclass(frozen=True)
class Header:
    delimiter: str
    names: list[str]
    line: int  # the line on which it ends, from 1
    sample: list[list[str]]  # the first rows below it


def find_header(path: Path, options: TableOptions) -> Header:
    """The first row that names the columns asked for and is as wide as the data below it."""
    with io.TextIOWrapper(pa.input_stream(path), encoding=options.encoding, newline="") as file:
        head = file.read(SAMPLE_CHARACTERS)
    if "\0" in head:
        raise UnicodeError("it contains zero bytes")
    failures: list[tuple[tuple[bool, bool, int], InputError]] = []  # each with how likely it is the cause
    for delimiter in filter(head.__contains__, DELIMITERS):
        for header, width in _candidates(head, delimiter):
            names = header.names
            is_padded = len(names) < width and not any(header.sample[0][len(names) :])
            fits = is_padded or (len(names) >= width and not any(names[width:]))
            try:
                choose(options, names, {})
            except InputError as error:
                failures += [((delimiter != " ", False, sum(map(bool, names))), error)] * fits
                continue
            if fits:
                return replace(header, names=[*names, *[""] * width][:width])
            misfit = InputError(
                f"Row {header.line} names {len(names)} columns, but the rows below have {width} cells. "
                f"Give every column a name and every row all its cells; quote any that contain {delimiter!r}."
            )
            failures.append(((delimiter != " ", True, 0), misfit))
    if failures:
        raise max(failures, key=lambda failure: failure[0])[1]
    raise InputError(
        f"No table was found. It needs a row of column names within its first {MAX_TITLE_ROWS} rows, and "
        "rows of values below, separated by commas, semicolons or tabs."
    )


def _rows(head: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in itertools.islice(reader, SAMPLE_ROWS):
            if any(cell.strip() for cell in row):
                yield reader.line_num, row
    except csv.Error:  # a cell too long for a table: this is not the delimiter, or a quote is left open
        return


def _candidates(head: str, delimiter: str) -> Iterator[tuple[Header, int]]:
    """Each row that could be the header, with the width of the data."""
    rows = list(_rows(head, delimiter))
    widths = Counter(len(row) for _, row in rows[len(rows) // 4 :])
    width = max(widths, key=widths.__getitem__, default=0)
    for index, (line, row) in enumerate(rows[:-1][:MAX_TITLE_ROWS]):
        names = [tidy_text(cell).strip('"') for cell in row]
        # numpy.savetxt writes its header as a comment
        names = (
            names[1:] if (names[0], delimiter) == ("#", " ") else [names[0].removeprefix("# "), *names[1:]]
        )
        if width > 1 and sum(map(bool, names)) > 1:
            yield Header(delimiter, names, line, [row for _, row in rows[index + 1 :]]), width
            if len(names) == width and sum(name.lstrip("-")[:1].isdigit() for name in names) > width / 2:
                return  # the data have begun
