"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ParamsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The settings. Default: params.yaml here or in --out, or else the two papers'."
    ),
]
OutOption = Annotated[
    Path, typer.Option(metavar="DIR", help="The folder that holds data/, results/ and mlruns/.")
]
