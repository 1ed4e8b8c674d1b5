"""What the readers of users' tables share: the options, choosing columns, and a column as it is read."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.recordings.names import match_names
from infoatoms.recordings.storage import EPISODE_COLUMN

MAX_VALUES = 10**9  # in the chosen columns: 8 GB as float64

Column: TypeAlias = np.ndarray | pd.Categorical  # missing values are NaN


@dataclass(frozen=True)
class TableOptions:
    """Which columns `read_table` takes from a file, and how it reads them.

    Columns are chosen by a name or glob, or a list of them. Those without names are numbered from "0".

    Attributes
    ----------
    sources
        The source columns. A glob leaves out the columns that have another role.
    target
        The target columns, if any.
    episodes
        The column of episode ids. The default is `episode_id` if there is one, and "" takes none.
    labels
        Columns whose cells are categories, exactly as they are written.
    drop_missing
        Leave out rows with a missing value, in place of refusing the file.
    decimal
        The decimal mark, "." or ",", if the file leaves it open.
    encoding
        That of a text file.
    header
        Whether a row of a text table or sheet names the columns, if the file leaves it open.
    row_names
        True if the header has no name for the first column.
    sheet
        The name of a workbook's sheet.
    dim_order
        A letter for each axis of the file's arrays: "s" for samples, "p" for columns and "r" for trials.
    given
        Columns to condition on.
    rivals
        Other sources, to compare with.

    Notes
    -----
    The header is the first row that names the chosen columns. Where columns are chosen by number, a first
    row that holds those numbers could also be a sample. Unless `header` settles it, the row is a header in
    these cases, and otherwise the file is refused:

    - It is 0, 1, 2 and so on, as pandas writes it, or it is 1, 2, 3 and so on and its last number is chosen.
    - Its whole numbers rise, and at least half are not found below them. Besides, it counts from 1, or there
      are fractions below it, or a chosen number is too large to be a position.

    A header that is one name short, as from R, is taken if the first column's cells are distinct, are no
    fractions, and are quoted or followed by a space. Below a header, a line with about as many cells as the
    table is a row even if it starts as a comment does.

    Examples
    --------
    >>> from infoatoms.recordings import TableOptions
    >>> TableOptions(["unit_*"], ["label"], decimal=",").patterns
    ['unit_*', 'label']
    """

    sources: Sequence[str]
    target: Sequence[str]
    episodes: str | None = None
    labels: Sequence[str] = ()
    drop_missing: bool = False
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    row_names: bool = False
    sheet: str | None = None
    dim_order: str | None = None
    given: Sequence[str] = ()
    rivals: Sequence[str] = ()

    def __post_init__(self) -> None:
        for role in ("sources", "target", "labels", "given", "rivals"):
            if isinstance(names := getattr(self, role), str):  # or each letter would choose a column
                object.__setattr__(self, role, [names] if names else [])

    @property
    def by_number(self) -> bool:
        """Whether the columns may be chosen by position."""
        if self.header is not None:
            return not self.header
        return bool(re.fullmatch(r"[-\d\s,*?!\[\]]*", ",".join(self.patterns)))

    @property
    def patterns(self) -> list[str]:
        """The names and globs of the sources, the target, and the columns to condition on or compare with."""
        return [*self.sources, *self.target, *self.given, *self.rivals]


@dataclass(frozen=True)
class Choice:
    """The names of the columns in each role."""

    sources: list[str]
    target: list[str]
    episodes: list[str]
    labels: list[str]
    given: list[str]
    rivals: list[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.sources + self.target + self.episodes + self.given + self.rivals))

    def check_unambiguous(self, names: Sequence[str]) -> None:
        index = pd.Index(names)
        if len(repeated := index[index.duplicated()].intersection(self.names)):
            raise InputError(f"There is more than one column named {repeated[0]!r}. Rename one.")


@dataclass
class Cells:
    """The chosen columns of a file, before missing values are dealt with."""

    choice: Choice
    columns: dict[str, Column]
    row_numbers: np.ndarray | None = None  # where each row stands in the file, if not simply 1, 2, ...
    notes: list[str] = field(default_factory=list)


def tidy_text(text: str) -> str:
    """Text without the differences that cannot be seen: stray spaces, and how an accent is stored."""
    visible = "".join(letter for letter in text if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def choose(options: TableOptions, names: Sequence[str], arrays: Mapping[str, list[str]]) -> Choice:
    """Match the options to a file's column `names`. The name of one of its `arrays` picks all its columns."""
    known = dict.fromkeys(name for name in [*arrays, *names] if name)

    def matches(patterns: Sequence[str]) -> list[str]:
        parts = [part for text in patterns for part in ([text] if text in known else text.split(","))]
        tidied = [part if part in known else tidy_text(part) for part in parts]
        found = match_names(tidied, list(known), "column")
        return list(dict.fromkeys(column for name in found for column in arrays.get(name, [name])))

    by = EPISODE_COLUMN if options.episodes is None and EPISODE_COLUMN in known else options.episodes
    target, episodes = matches(options.target), matches([by] if by else [])
    given, rivals = matches(options.given), matches(options.rivals)
    # A glob such as `*` leaves out the columns that have another role.
    taken = {*target, *episodes, *given, *rivals}.difference(options.sources)
    if options.episodes is None and by in re.split(r"\s*,\s*", ",".join(options.sources)):  # chosen by name
        taken -= set(episodes)
    sources = [name for name in matches(options.sources) if name not in taken]
    if not sources:
        raise InputError("Choose sources that are not also the target, or in another role.")
    return Choice(sources, target, episodes, matches(options.labels), given, rivals)


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_VALUES:
        raise InputError(
            f"{n_rows:,} rows of {n_columns:,} columns are more than the limit of {MAX_VALUES:,} values. "
            "Choose fewer columns, or save a sample of the rows."
        )
