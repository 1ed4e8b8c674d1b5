"""Reading a sheet of a workbook, by the same rules as a text table."""

from __future__ import annotations

import csv
import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from infoatoms.errors import InputError
from infoatoms.recordings.columns import Cells, TableOptions
from infoatoms.recordings.delimited import read_delimited
from infoatoms.recordings.layout import SAMPLE_ROWS, find_layout
from infoatoms.recordings.names import listed, unknown_name
from infoatoms.recordings.spelling import COULD_BE_THOUSANDS


def read_workbook(path: Path, options: TableOptions) -> Cells:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            if options.sheet not in (None, *workbook.sheet_names):
                raise unknown_name(options.sheet, workbook.sheet_names, "sheet")
            names = [options.sheet] if options.sheet else workbook.sheet_names
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise ValueError(error) from error
    sheet = _only_sheet(sheets, options)
    cells = read_delimited(io.StringIO(_as_text(sheet, options)), options, delimiters=("\t",))
    return replace(cells, notes=[f"Read the sheet {sheet.name!r}.", *cells.notes]) if names[1:] else cells


def _only_sheet(sheets: list[CalamineSheet], options: TableOptions) -> CalamineSheet:
    """The one sheet that has the chosen columns."""
    filled = [sheet for sheet in sheets if sheet.height] or sheets[:1]
    if len(filled) == 1:
        return filled[0]
    fitting = []
    for sheet in filled:
        with suppress(InputError):
            find_layout(_as_text(sheet, options, SAMPLE_ROWS), options, delimiters=("\t",))
            fitting.append(sheet)
    if len(fitting) != 1:
        raise InputError(
            f"{'Several' if fitting else 'None'} of the sheets have the chosen columns. "
            f"Name one with --sheet: {listed([sheet.name for sheet in fitting or filled])}."
        )
    return fitting[0]


def _as_text(sheet: CalamineSheet, options: TableOptions, n_rows: int | None = None) -> str:
    text = io.StringIO()
    rows = sheet.to_python(skip_empty_area=False, nrows=n_rows)
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_spelled(cell, options.decimal or ".") for cell in row] for row in rows)
    return text.getvalue()


def _spelled(cell: object, decimal: str) -> str:
    """A cell as text. A number is spelled so that it can be read in only one way."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell + 0.0).removesuffix(".0").replace(".", decimal)
    return f"{text}0" if COULD_BE_THOUSANDS.fullmatch(text.lstrip("-")) else text
