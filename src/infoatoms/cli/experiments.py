"""Commands that run studies and rebuild their views."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from infoatoms.cli.options import OutOption, ParamsOption, start_run
from infoatoms.errors import InfoatomsError


def run(
    studies: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY]...",
            help="Studies, by their names in the settings. Default: those under `studies`.",
            show_default=False,
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Train on fewer seeds and studies, as set under `quick`.")
    ] = False,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Seeds per study. Default: as in the settings.")
    ] = None,
    displace: Annotated[
        bool, typer.Option("--replace", help="Show this run in results/, even if a larger one is there.")
    ] = False,
    params: ParamsOption = None,
    out: OutOption = Path(),
) -> None:
    """Train, record, measure, track and report. Finished work is not redone."""
    with start_run(params, out) as opened:
        units = opened.units(studies or (), quick, seeds)
        from infoatoms.cli.printing import print_publication

        # What DVC versions must follow from params.yaml alone.
        keep_larger = not displace and "DVC_STAGE" not in os.environ
        replace(opened, keep_larger=keep_larger).reproduce(units, quick, print_publication)


def report(params: ParamsOption = None, out: OutOption = Path()) -> None:
    """Judge the claims, and redraw the figures and the report, from the stored results."""
    _publish(params, out, track=False)


def track(params: ParamsOption = None, out: OutOption = Path()) -> None:
    """Log the stored results that MLflow lacks, as after a move, a deleted mlruns/ or a server outage."""
    if _publish(params, out, track=True):
        raise InfoatomsError("Nothing was lost, but MLflow is still incomplete.")


def _publish(params: Path | None, out: Path, track: bool) -> str | None:
    with start_run(params, out) as opened, opened.workspace.lock("results"):
        from infoatoms.cli.printing import print_publication
        from infoatoms.pipeline.publish import publish, studies_out_of_view

        publication = publish(opened.workspace, opened.params, opened.pool, track)
    if left_out := studies_out_of_view(opened.workspace, opened.params):
        print(f"Left out, as the settings do not name them: {', '.join(left_out)}. See --params.")
    print_publication(publication)
    return publication.tracking_problem


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to create. No file in it is overwritten.")
    ],
    template: Annotated[
        str | None,
        typer.Option(
            metavar="KIND", help="Give `torch` to start from a model of your own. Default: the two papers."
        ),
    ] = None,
) -> None:
    """Create an experiment folder with params.yaml, the DVC pipelines and the Prefect deployments."""
    from infoatoms.pipeline.scaffold import create_experiment

    create_experiment(folder, template)
    print(f"Created {folder}. Next, in that folder: infoatoms run{'' if template else ' --quick'}")


def stage(
    name: Annotated[
        Literal["plan", "train", "record", "measure"],
        typer.Argument(help="`plan` checks params.yaml and writes data/plans. The others are the steps."),
    ],
    studies: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDY]...", help="Default: those under `studies`.", show_default=False),
    ] = None,
    ahead: Annotated[
        bool,
        typer.Option(
            "--ahead", help="Also store the later steps of each new unit, so their stages start no workers."
        ),
    ] = False,
) -> None:
    """Run one stage of dvc.yaml. `dvc repro` calls this."""
    with start_run() as opened:
        if name == "plan":
            opened.write_plans()
        else:
            opened.stage(opened.units(studies or ()), name, ahead)
