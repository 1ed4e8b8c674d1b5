"""The rows of the studies' tables that a claim's terms select."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.experiment.claims.settings import QUICK, Selection, listed
from infoatoms.experiment.methods import METHOD_COLUMNS, AmbiguousMethodError, Preferences, preferred
from infoatoms.experiment.results import StudyResults

ADDRESS_KEYS = ("study", "table", "column")


class NotEstimableError(Exception):
    """The data cannot speak to a claim. The message is the reason, as the report gives it."""


@dataclass
class Source:
    """One study's tables."""

    read: Callable[[str], pd.DataFrame | None]
    controls: Mapping[str, Selection] = field(default_factory=dict)  # for claims that name none
    quick: bool = False
    methods: Preferences = field(default_factory=dict)  # for terms that name none

    @classmethod
    def stored(cls, results: StudyResults) -> Source:
        def read(name: str) -> pd.DataFrame | None:
            return results.table(name) if results.has_table(name) else None

        return cls(read, results.study.controls(), results.quick, results.study.preferred_methods())


class Evidence:
    """Selects rows from several studies, reading each table once."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self._tables: dict[tuple[str, str], _Table] = {}

    def lacking(self, studies: Sequence[str]) -> str:
        """Why no claim on these studies can be judged, or "" if one can."""
        if missing := [name for name in studies if name not in self.sources]:
            return f"{' and '.join(missing)} {'has' if len(missing) == 1 else 'have'} not been run"
        return QUICK if any(self.sources[name].quick for name in studies) else ""

    def rows(
        self, selection: Selection, columns: Sequence[str] = (), methods: dict[str, str] | None = None
    ) -> dict[str, np.ndarray]:
        """The `seed`, `value` and further `columns` of the selected rows.

        `methods` collects those that the selection leaves open, so that terms which share it must agree.
        """
        methods = {} if methods is None else methods
        filters = {key: match for key, match in selection.items() if key not in ADDRESS_KEYS}
        wanted = {
            "seed": "seed",
            "value": selection.get("column", "value"),
            **{name: name for name in columns},
        }
        parts = []
        for study in listed(selection["study"]):
            table = self._table(study, selection.get("table", "metrics"))
            chosen = table.select(filters, columns, methods)
            parts.append({key: table.take(name, chosen) for key, name in wanted.items()})
        rows = {key: np.concatenate([part[key] for part in parts]) for key in wanted}
        if pd.isna(rows["seed"]).any():
            raise NotEstimableError("some of the selected rows have no seed")
        return {**rows, "value": as_numbers(rows["value"], wanted["value"])}

    def applicable(self, filters: Selection, selection: Selection) -> Selection:
        """Those of `filters` for which the selection's table has a column."""
        table = self._table(listed(selection["study"])[0], selection.get("table", "metrics"))
        return {column: match for column, match in filters.items() if column in table.frame}

    def _table(self, study: str, name: str) -> _Table:
        if (study, name) not in self._tables:
            read = self.sources[study].read
            if (frame := read(name)) is None:
                raise NotEstimableError(f"{study} has no table named {name}")
            frame = _with_depths(_with_conditions(frame, read("runs"))).assign(study=study)
            self._tables[study, name] = _Table(frame, f"{study}/{name}", self.sources[study].methods)
        return self._tables[study, name]


def as_numbers(values: np.ndarray, column: str) -> np.ndarray:
    try:
        numbers = values.astype(float)
    except (TypeError, ValueError):
        raise NotEstimableError(f"the column {column} does not hold numbers") from None
    return np.where(np.isfinite(numbers), numbers, np.nan)


class _Table:
    """A table whose columns are coded on first use, so that a pattern is tried once per distinct value."""

    def __init__(self, frame: pd.DataFrame, label: str, methods: Preferences) -> None:
        self.frame, self.label, self.methods = frame, label, methods
        self._coded: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def select(self, filters: Selection, varying: Sequence[str], methods: dict[str, str]) -> np.ndarray:
        rows = np.arange(len(self.frame))
        for column, match in filters.items():
            codes, values = self._code(column)
            accepted = np.array([_matches(value, match) for value in values.tolist()], bool)
            if not (keep := accepted[codes[rows]]).any():
                found = ", ".join(map(str, values[np.unique(codes[rows])[:12]]))
                raise NotEstimableError(f"no row of {self.label} has {column} = {match} (there are: {found})")
            rows = rows[keep]
        for column in METHOD_COLUMNS:
            if column in self.frame and column not in filters and column not in varying and len(rows):
                rows = self._of_preferred_method(column, rows, methods)
        return rows

    def _of_preferred_method(self, column: str, rows: np.ndarray, methods: dict[str, str]) -> np.ndarray:
        codes, values = self._code(column)
        found = {str(values[code]): code for code in np.unique(codes[rows])}
        try:
            method = preferred(column, found, self.methods)
        except AmbiguousMethodError as error:
            raise NotEstimableError(f"the rows of {self.label} mix methods: {error}") from None
        if method and methods.setdefault(column, method) != method:
            raise NotEstimableError(f"the terms differ in {column} ({methods[column]}, {method}): name it")
        return rows[codes[rows] == found[method]]

    def take(self, column: str, rows: np.ndarray) -> np.ndarray:
        codes, values = self._code(column)
        return values[codes[rows]]

    def _code(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        if column not in self._coded:
            if column not in self.frame:
                raise NotEstimableError(
                    f"{self.label} has no column {column} (it has: {', '.join(self.frame)})"
                )
            try:
                codes, values = pd.factorize(self.frame[column], use_na_sentinel=False)
            except TypeError:
                raise NotEstimableError(f"the column {column} of {self.label} holds lists") from None
            self._coded[column] = codes, np.asarray(values)
        return self._coded[column]


def _matches(value: Any, match: Any) -> bool:
    if isinstance(match, dict):
        low, high = match.get("from", -np.inf), match.get("to", np.inf)
        return isinstance(value, int | float) and low <= value <= high
    if isinstance(value, str):
        # Conditions of mixed kinds are held as JSON, where a list's brackets are no pattern.
        return any(
            value in (each, json.dumps(each)) or fnmatchcase(value, str(each)) for each in listed(match)
        )
    return value is not pd.NA and value in listed(match)


def _with_conditions(frame: pd.DataFrame, runs: pd.DataFrame | None) -> pd.DataFrame:
    """Add what the `runs` table says of each condition, such as its gate and dropout."""
    if runs is None or "condition" not in frame:
        return frame
    extras = runs.drop(columns=[name for name in runs if name in frame or name == "files"])
    by_condition = extras.groupby(runs["condition"])
    constant = [name for name in extras if by_condition[name].nunique().max() == 1]
    return frame.join(by_condition[constant].first(), on="condition") if constant else frame


def _with_depths(frame: pd.DataFrame) -> pd.DataFrame:
    """Add `depth` (0 for inputs) and `to_next`, so that one claim fits networks of any depth."""
    if "source" not in frame or "target" not in frame or "depth" in frame:
        return frame

    def depths(column: str, otherwise: int) -> np.ndarray:
        codes, names = pd.factorize(frame[column], use_na_sentinel=False)
        digits = [str(name).removeprefix("layer") for name in names]
        return np.array([int(each) if each.isdecimal() else otherwise for each in digits], int)[codes]

    depth = depths("source", 0)
    return frame.assign(depth=depth, to_next=depths("target", depth.max(initial=0) + 1) == depth + 1)
