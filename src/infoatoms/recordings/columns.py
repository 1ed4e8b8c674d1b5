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
    """Which columns to read, by name or glob, and how."""

    sources: Sequence[str]
    target: Sequence[str]
    episodes: str | None = None  # by default `episode_id`, if there is such a column; "" for none
    labels: Sequence[str] = ()  # columns whose cells are categories, exactly as they are written
    drop_missing: bool = False
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None  # whether a text table or sheet has one, if it leaves that open
    row_names: bool = False  # the header has no name for the first column
    sheet: str | None = None
    dim_order: str | None = None  # a letter for each axis of the arrays: see `arrays.AXES`
    given: Sequence[str] = ()  # columns to condition on
    rivals: Sequence[str] = ()  # other sources, to compare with

    @property
    def by_number(self) -> bool:
        """Whether the columns may be chosen by position."""
        if self.header is not None:
            return not self.header
        return bool(re.fullmatch(r"[-\d\s,*?!\[\]]*", ",".join(self.patterns)))

    @property
    def patterns(self) -> list[str]:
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
    taken = {*target, *episodes, *given, *rivals}.difference(
        options.sources
    )  # so that `*` means all the other columns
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
