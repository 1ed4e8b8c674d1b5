"""How a result shows in a terminal and in a notebook."""

from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

_FORMATS: dict[str, Any] = {
    "max_rows": 20,
    "float_format": "{:.4f}".format,
    "formatters": {"p_value": lambda p_value: " <0.0001" if p_value < 0.0001 else f"{p_value:8.4f}"},
}

COPULA_NOTE = "the copula sees only monotonic dependence; pass bins=2 or more to see other kinds"


def count_of(number: int, noun: str) -> str:
    """Such as "1 episode" or "1,200 episodes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count_of_subsets(subsets: "np.ndarray", members: str) -> str:
    """Such as "1 pair of sources" or "mean of 10 subsets of 3 sources"."""
    number, order = subsets.shape
    if order == 1:
        counted = count_of(number, f"single {members.removesuffix('s')}")
    elif order == 2:
        counted = f"{count_of(number, 'pair')} of {members}"
    else:
        counted = f"{count_of(number, 'subset')} of {order} {members}"
    return counted if number == 1 else f"mean of {counted}"


class Tabular:
    """A result that shows as a few lines of heading above a compact table."""

    def to_frame(self) -> "pd.DataFrame":
        """The result as a table."""
        raise NotImplementedError

    def _heading(self) -> list[str]:
        raise NotImplementedError

    def _shown(self) -> "pd.DataFrame":
        return self.to_frame()

    def __repr__(self) -> str:
        shown = self._shown()
        labelled = shown.set_index(shown.columns[0]).rename_axis(None)
        table = labelled.to_string(**_FORMATS)
        return "\n".join([*self._heading(), table])

    def _repr_html_(self) -> str:
        table = self._shown().to_html(index=False, border=0, **_FORMATS)
        return f"<p>{'<br>'.join(map(escape, self._heading()))}</p>{table}"
