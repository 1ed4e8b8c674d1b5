"""What the commands that run studies share."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from infoatoms.pipeline.run import Run

ParamsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The settings. Default: params.yaml here or in --out, or else the two papers'."
    ),
]
OutOption = Annotated[
    Path, typer.Option(metavar="DIR", help="The folder that holds data/, results/ and mlruns/.")
]


def start_run(params: Path | None = None, out: Path = Path()) -> AbstractContextManager["Run"]:
    from infoatoms.experiment.garbage import collect_rarely
    from infoatoms.pipeline.run import open_run

    collect_rarely()
    return open_run(params, out)
