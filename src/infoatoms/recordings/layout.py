"""Where a text table begins, and what its columns are called.

The user's choice of columns is the test: the header is the first row that names them. Columns chosen by
number need more care, since a row of samples may hold those numbers by chance.
"""

from __future__ import annotations

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import mode

from infoatoms.errors import InputError
from infoatoms.recordings.columns import TableOptions, choose, tidy_text
from infoatoms.recordings.spelling import MISSING

ALIGNED = "  "  # any run of spaces and tabs
DELIMITERS = ("\t", ";", ",", "|", " ", ALIGNED)  # in order of preference: the later ones occur within cells
MAX_TITLE_ROWS = 100
SAMPLE_ROWS = 1000
COMMENT = re.compile(r"^ *(?:%+|#+(?!N/A|[A-Z/0]+[!?])) *(.*)", re.MULTILINE)  # not a spreadsheet's #N/A
OPENING_COMMENTS = re.compile(r"\A(?:\s*[#%].*\n)+")
NUMERAL = re.compile(r"(?i)\s*[-+\u2212]?([.,]?\d[-+\d.,' e]*|inf)\s*")
NO_HEADER = "If there is no header, pass --no-header and choose columns by number, from 0."


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]  # empty for a column that cannot be chosen
    has_header: bool
    lines_above: int  # how many lines come before the first sample
    sample: list[list[str]]
    notes: list[str]


def single_spaced(text: str) -> str:
    return "\n".join([" ".join(line.split()) for line in text.split("\n")])


def find_layout(text: str, options: TableOptions, delimiters: tuple[str, ...] = DELIMITERS) -> Layout:
    """The layout of a table that begins with `text`."""
    text, failure = "\n".join(text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]), None
    text = OPENING_COMMENTS.sub(lambda block: _without_open_quotes(block[0]), text)
    for delimiter in delimiters:
        try:
            layout = _Head(text, delimiter, options).layout()
            # Any delimiter can cut a row in pieces, so after a failure only a header is convincing.
            is_convincing = layout and (layout.has_header or not failure)
            if layout and is_convincing and (delimiter == delimiters[-1] or not _is_aligned(layout)):
                choose(options, layout.names, {})
                return layout
        except InputError as error:
            if delimiter != " ":  # runs of spaces come next
                failure = failure or error
    raise failure or InputError(f"No table was found in the first {MAX_TITLE_ROWS} rows. {NO_HEADER}")


def _without_open_quotes(prose: str) -> str:
    """A quotation that runs over a comment's lines would take in the table."""
    return "\n".join(line.replace('"', "") if line.count('"') % 2 else line for line in prose.split("\n"))


def _is_aligned(layout: Layout) -> bool:
    """Whether runs of spaces and tabs are what really separates the cells."""
    columns = list(zip_longest(layout.names, *layout.sample, fillvalue=""))
    has_gap = not all(map(any, columns[:-1]))
    if layout.delimiter == " ":
        return has_gap or any(len(row) != len(layout.names) for row in layout.sample)
    if layout.has_header or layout.delimiter not in "\t,":
        return False
    has_two_numbers = any(re.match(r"\s*[-\d.e+]+ +[-\d.]+(\s|e|$)", cell) for cell in layout.sample[0])
    return has_two_numbers or (has_gap and layout.delimiter == "\t")


class _Head:
    """The first rows of a file, as one delimiter cuts them."""

    def __init__(self, text: str, delimiter: str, options: TableOptions) -> None:
        self.delimiter, self.options, self.has_quotes = delimiter, options, '\n"' in text
        lines = io.StringIO(single_spaced(text) if delimiter == ALIGNED else text)
        reader = csv.reader(lines, delimiter=delimiter[0], skipinitialspace=delimiter != " ")
        self.rows: dict[int, list[str]] = {}  # by the line on which each ends
        with suppress(csv.Error):  # a cell too long for a table: the wrong delimiter, or an open quote
            for row in reader:
                if any(map(str.strip, row)):
                    self.rows[reader.line_num] = row
        self.comments = {line for line, row in self.rows.items() if COMMENT.match(row[0])}
        widths = [len(row) for row in self._below(0)]
        self.width = mode(reversed(widths[len(widths) // 4 :] or [0]))

    def _below(self, line: int) -> list[list[str]]:
        later = [other for other in self.rows if other > line]
        uncommented = [other for other in later if other not in self.comments]
        return [self.rows[other] for other in (uncommented if len(uncommented) > 1 else later)]

    def layout(self) -> Layout | None:
        failures: list[tuple[int, str]] = []  # each with how likely it is to be the cause
        for line in islice(self.rows, MAX_TITLE_ROWS + len(self.comments) if self.width > 1 else 0):
            names, below, is_comment = self._names(line), self._below(line), line in self.comments
            problem = self._unmatched(names)
            may_be_sample = self.options.by_number and (is_comment or self._is_like_a_sample(names, below))
            if may_be_sample and (problem or not self._numbers_are_names(line, names, below)):
                if is_comment:
                    continue
                if failures:  # a header stands above, without these numbers
                    break
                return self._without_header(line, below)
            if below and sum(map(bool, names)) > 1:
                if not problem and (layout := self._with_header(line, names, below)):
                    return layout
                if not problem:
                    failures.append((self.width + 1, self._misfit(line, names)))
                elif self.width - 1 <= len(names) and not any(names[self.width :]):
                    failures.append((sum(map(bool, names)), f"{problem} {NO_HEADER}"))
            n_numbers = sum(bool(NUMERAL.fullmatch(name)) for name in names)
            if not is_comment and len(names) == self.width and n_numbers > self.width / 2:
                break  # the samples have begun
        if failures:
            raise InputError(max(failures, key=lambda failure: failure[0])[1])
        return None

    def _names(self, line: int) -> list[str]:
        """A row as a header. NumPy and MATLAB write theirs as a comment."""
        names = [tidy_text(cell).strip('"') for cell in self.rows[line]]
        comment = COMMENT.match(names[0])
        if not comment or names[0][0] in "".join(self.options.patterns):
            return names
        if not comment[1]:
            return names[1:] if self.delimiter[0] == " " else names
        return [comment[1].strip('"'), *names[1:]]

    def _unmatched(self, names: list[str]) -> InputError | None:
        try:
            choose(self.options, names, {})
        except InputError as error:
            return error
        return None

    def _is_like_a_sample(self, names: list[str], below: list[list[str]]) -> bool:
        """It has numbers, and no word above a number."""
        if self.options.header is False:
            return True
        words = [
            i for i, name in enumerate(names) if not NUMERAL.fullmatch(name) and not re.match(MISSING, name)
        ]
        under_words = (row[index] for row in below[-20:] for index in words if index < len(row))
        return len(words) < sum(map(bool, names)) and not any(map(NUMERAL.fullmatch, under_words))

    def _numbers_are_names(self, line: int, names: list[str], below: list[list[str]]) -> bool:
        """Whether a row that holds the chosen numbers is a header: pandas' 0,1,2 or the like."""
        numerals, filled = list(filter(NUMERAL.fullmatch, names)), list(filter(None, names))
        is_whole = all(map(str.isdecimal, numerals))
        if self.options.header is False or not is_whole or len(set(numerals)) < max(2, len(numerals)):
            return False
        if line in self.comments and not len(numerals) == len(filled) == self.width:
            return False  # prose that mentions some columns
        columns = zip_longest(*below, fillvalue="")
        n_recurring = sum(
            name in map(str.strip, cells) for name, cells in zip(names, columns, strict=False) if name
        )
        counting = [str(index) for index in range(len(filled) + 1)]
        are_no_positions = self._unmatched(counting[:-1]) is not None
        has_fractions = any(re.search(r"[.,]\d", cell) for row in below[:20] for cell in row)
        is_unlike_samples = numerals == sorted(numerals, key=int) and n_recurring <= len(filled) / 2
        if filled == counting[:-1] or (filled == counting[1:] and (are_no_positions or is_unlike_samples)):
            return True
        if is_unlike_samples and (are_no_positions or has_fractions):  # a row of counts may rise by chance
            return True
        if line in self.comments:
            return False
        raise InputError(
            f"Row {line} could be a header or a sample. Pass --no-header if the columns are chosen by "
            "position, from 0, or --header if that row names them."
        )

    def _without_header(self, line: int, below: list[list[str]]) -> Layout:
        sample = [self.rows[line], *below]
        line -= "".join(sample[0]).count("\n")
        columns = islice(zip_longest(*sample, fillvalue=""), self.width)
        names = [str(index) if "".join(cells).strip() else "" for index, cells in enumerate(columns)]
        note = f"There is no header: the samples begin in row {line}, and columns are numbered from 0."
        return Layout(self.delimiter, names, False, line - 1, sample, [note])

    def _with_header(self, line: int, names: list[str], below: list[list[str]]) -> Layout | None:
        notes = [f"The column names are in row {line}; the rows above are not data."] if line > 1 else []
        if self.options.by_number:
            notes.append(f"The numbers in row {line} are taken as column names. {NO_HEADER}")
        while not names[-1] and (len(names) < self.width or self.delimiter == " "):
            names = names[:-1]
        is_padded = sum(any(row[len(names) :]) for row in below) < len(below) / 2
        if len(names) == self.width - 1 and (
            self.options.row_names or (not is_padded and self._has_row_names(line))
        ):
            names = ["", *names]
            notes.append("The header is one name short, as R writes it: the first column holds row names.")
        elif any(names[self.width :]) or (len(names) < self.width and not is_padded):
            return None
        return Layout(self.delimiter, [*names, *[""] * self.width][: self.width], True, line, below, notes)

    def _has_row_names(self, line: int) -> bool:
        """R's row names are distinct, and by default quoted or followed by a space."""
        first = [row[0].strip() for row in self._below(line)]
        is_from_r = line not in self.comments and (self.has_quotes or self.delimiter.isspace())
        are_values = any(re.fullmatch(r"[-+\d]*[.,][-+\de]+|.*[,;|]", cell) for cell in first)
        return is_from_r and len(set(first)) == len(first) and not are_values

    def _misfit(self, line: int, names: list[str]) -> str:
        return (
            f"Row {line} names {len(names)} columns, but the rows below have {self.width} cells. Pass "
            "--row-names if only the first column has no name. Otherwise give every column a name and "
            f"every row all its cells; quote any that contain {self.delimiter[0]!r}."
        )
