"""How a result shows in a terminal and in a notebook."""

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 20


class Tabular:
    """A result that shows as a few lines of heading above a compact table."""

    def to_frame(self) -> "pd.DataFrame":
        raise NotImplementedError

    def _heading(self) -> list[str]:
        raise NotImplementedError

    def _shown(self) -> "pd.DataFrame":
        return self.to_frame()

    def __repr__(self) -> str:
        shown = self._shown()
        labelled = shown.set_index(shown.columns[0]).rename_axis(None)
        table = labelled.to_string(max_rows=_MOST_ROWS, float_format="{:.4f}".format)
        return "\n".join([*self._heading(), table])

    def _repr_html_(self) -> str:
        table = self._shown().to_html(
            index=False, max_rows=_MOST_ROWS, float_format="{:.4f}".format, border=0
        )
        return f"<p>{'<br>'.join(map(escape, self._heading()))}</p>{table}"
