"""Markdown for MLflow's descriptions and Prefect's artifacts, in which a user's text stays text."""

from __future__ import annotations

import html
import re

import pandas as pd


def as_text(value: object) -> str:
    """One line that Markdown shows as it is."""
    line = html.escape(" ".join(str(value).split()), quote=False)
    return re.sub(r"[\\`*\[\]|~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)


def as_code(text: object) -> str:
    """A command or a path, in a block that no backtick in it can end."""
    return "\n".join(f"    {line}" for line in str(text).splitlines())


def as_table(frame: pd.DataFrame) -> str:
    """With three decimals, and without its empty columns."""

    def cell(value: object) -> str:
        return "" if pd.isna(value) else f"{value:.3f}" if isinstance(value, float) else as_text(value)

    cells = frame.astype(object).map(cell)
    cells = cells.loc[:, (cells != "").any()]
    rows = [map(as_text, cells.columns), ["---"] * cells.shape[1], *cells.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
