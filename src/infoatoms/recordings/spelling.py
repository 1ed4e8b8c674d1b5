"""Reading cells of text as numbers or labels, as people and spreadsheets spell them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from infoatoms.errors import InputError
from infoatoms.recordings.columns import Column, tidy_text

PADDING = " \t\r\n\u00a0\u200b\ufeff\"'"
MISSING = r"(?i)^(|na|n/a|n\.a\.|-?nan|<na>|null|\\n|#[a-z/0 ]+[!?]|#n/a|" "[-\u2013\u2014?.]+)$"
NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
OTHER_MARK = {".": ",", ",": "."}
MARKED_NUMBER = re.compile(r"[-+\u2212]?(?P<digits>[\d.,\s']*[.,]\d+)(?P<exponent>[eE][-+]?\d+)?")
COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
NUMBER_WITH_UNIT = re.compile(r"\W{0,2}(\d[\d\s.,']*)\D{0,6}")  # "45%", "$1,200", "(3.5)", "12 ms"
MAX_NUMBERED_LABELS = 20  # "1st", "2nd" and "10T" are labels; more of them are measurements with a unit


def find_decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The point or the comma, judged from a sample of cells. A later cell that disagrees is refused."""
    votes, doubtful = {".": 0, ",": 0}, {}
    for cell in cells:
        if number := MARKED_NUMBER.fullmatch(cell.strip(PADDING)):
            mark = re.findall("[.,]", number["digits"])[-1]
            if COULD_BE_THOUSANDS.fullmatch(number["digits"]) and not number["exponent"]:
                doubtful[mark] = cell
            else:  # a mark that occurs twice separates thousands
                votes[mark if number["digits"].count(mark) == 1 else OTHER_MARK[mark]] += 1
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if example := doubtful.get(",") or (delimiter == ";" and doubtful.get(".")):
        raise InputError(
            f"In {example!r} the mark may separate decimals or thousands. Say which is the decimal mark, "
            "with --decimal ',' or --decimal '.'."
        )
    return "."


def _as_numbers(cells: pa.Array, decimal: str) -> np.ndarray | None:
    """The quick way, for a block in which every cell is a plain number."""
    try:
        if decimal == ",":
            if pc.any(pc.match_substring(cells, ".")).as_py():
                return None
            cells = pc.replace_substring(cells, ",", ".")
        cells[:8].cast(pa.float64())  # a failing cast is slow, so fail on a few cells
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _numbers_among(cells: pa.Array, decimal: str) -> np.ndarray:
    """Each cell's number, or NaN."""
    separator = rf"[{OTHER_MARK[decimal]} '\x{{a0}}\x{{202f}}\x{{2019}}]"
    cells = pc.replace_substring(cells, "\u2212", "-")
    is_grouped = pc.match_substring_regex(
        cells, rf"^[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{decimal}]\d*)?$"
    )
    cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, separator, ""), cells)
    if decimal == ",":
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(cells, NUMBER), cells, None)
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)


class ColumnReader:
    """Reads one column block by block. It must hold only numbers or only labels."""

    def __init__(self, name: str, decimal: str, as_labels: bool) -> None:
        self.name, self._decimal, self._as_labels = name, decimal, as_labels
        self._values = bytearray()  # float64: numbers, or codes of labels; NaN where missing
        self._codes: dict[str, int] = {}
        self._first: dict[str, tuple[int, str]] = {}  # the row and cell of the first "number" and "text"

    def add(self, cells: pa.Array, row_numbers: np.ndarray) -> None:
        values = None if self._as_labels else _as_numbers(cells, self._decimal)
        if values is None:
            cells = pc.utf8_trim(cells, PADDING).fill_null("")
            values = None if self._as_labels else _as_numbers(cells, self._decimal)
        if values is None:
            values = self._cell_by_cell(cells, row_numbers)
        else:
            self._note_first("number", ~np.isnan(values), cells, row_numbers)
        self._refuse_rounded_ids(cells, values, row_numbers)
        self._values += values.data

    def _refuse_rounded_ids(self, cells: pa.Array, values: np.ndarray, row_numbers: np.ndarray) -> None:
        """As float64, two long whole numbers could become one."""
        if not (is_huge := np.abs(values) >= 2.0**53).any():
            return
        is_whole = pc.match_substring_regex(cells, r"^[-+]?\d+$").fill_null(False)
        if (is_rounded := is_huge & is_whole.to_numpy(zero_copy_only=False)).any():
            first = is_rounded.argmax()
            raise InputError(
                f"Column {self.name!r} has {cells[first].as_py()[:60]} in row {row_numbers[first]}, "
                f"which is too long to read exactly. Pass --labels {self.name!r} if these are ids; "
                "otherwise rescale them."
            )

    def _cell_by_cell(self, cells: pa.Array, row_numbers: np.ndarray) -> np.ndarray:
        encoded = cells.dictionary_encode()
        distinct, index = encoded.dictionary, encoded.indices.to_numpy()
        values = np.full(len(distinct), np.nan)
        if not self._as_labels:
            values[:] = _numbers_among(distinct, self._decimal)
        is_missing = pc.match_substring_regex(distinct, "^$" if self._as_labels else MISSING)
        is_text = np.isnan(values) & ~is_missing.to_numpy(zero_copy_only=False)
        self._note_first("number", ~np.isnan(values)[index], cells, row_numbers)
        self._note_first("text", is_text[index], cells, row_numbers)
        labels = map(tidy_text, distinct.filter(is_text).to_pylist())
        values[is_text] = [self._codes.setdefault(label, len(self._codes)) for label in labels]
        return values[index]

    def _note_first(self, kind: str, where: np.ndarray, cells: pa.Array, row_numbers: np.ndarray) -> None:
        if kind not in self._first and where.any():
            self._first[kind] = row_numbers[where.argmax()], cells[where.argmax()].as_py()[:60]
        if len(self._first) == 2:
            (text_row, text), (number_row, number) = self._first["text"], self._first["number"]
            raise InputError(
                f"Column {self.name!r} has {text!r} in row {text_row}, which is not a number (the decimal "
                f"mark is {self._decimal!r}), but {number!r} in row {number_row}. Correct the cell or delete "
                f"its row; or pass --decimal for the other mark, or --labels {self.name!r} for categories."
            )

    def finish(self) -> Column:
        values = np.frombuffer(self._values)
        if not self._codes:
            return values
        if not self._as_labels:
            self._check_labels()
        column = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(np.int32), list(self._codes))
        self._values = bytearray()
        return column.reorder_categories(sorted(self._codes))

    def _check_labels(self) -> None:
        remedy = f"or pass --labels {self.name!r} to take each spelling as a category."
        with_unit = [match for label in self._codes if (match := NUMBER_WITH_UNIT.fullmatch(label))]
        has_fractions = any(re.search(r"\d[.,]\d", match[1]) for match in with_unit)
        if 2 * len(with_unit) > len(self._codes) and (has_fractions or len(with_unit) > MAX_NUMBERED_LABELS):
            raise InputError(
                f"Column {self.name!r} holds numbers with a unit or symbol, such as {with_unit[0][0]!r}. "
                f"Save them as plain numbers, {remedy}"
            )
        spellings: dict[str, str] = {}
        for label in self._codes:
            other = spellings.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
            if other != label:
                raise InputError(
                    f"Column {self.name!r} has both {other!r} and {label!r}. Spell them alike, {remedy}"
                )
