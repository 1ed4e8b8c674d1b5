"""How a finished run is shown in the terminal."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from infoatoms.experiment.summary import series_note, summary_table
from infoatoms.pipeline.publish import Publication


def print_table(frame: pd.DataFrame, title: str) -> None:
    table = Table(title=title, box=box.SIMPLE_HEAD, title_justify="left", collapse_padding=True)
    for name, dtype in frame.dtypes.items():
        table.add_column(str(name), justify="right" if dtype.kind in "if" else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        table.add_row(
            *(
                "" if pd.isna(cell) else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
                for cell in row
            )
        )
    console = Console(markup=False, highlight=False)
    console.width = console.width if console.is_terminal else 160
    console.print(table)


def print_publication(publication: Publication) -> None:
    if publication.results:
        units = sorted({"bits", *(each.study.units for each in publication.results)})
        title = f"Means at the last checkpoint ({'; '.join(units)})"
        print_table(summary_table(publication.results), title)
    for note in filter(None, map(series_note, publication.results)):
        print(f"Note: {note}")
    if publication.results and publication.verdicts:
        print(f"Claims: {publication.verdicts}.")
    if publication.tracking_problem:
        print(f"Warning: {publication.tracking_problem}")
    elif publication.run_ids:
        print("MLflow: infoatoms ui")
    print(f"Report: {publication.report}")
