"""`infoatoms sweep`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from infoatoms.cli.options import OutOption, ParamsOption, start_run


def sweep(
    groups: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GROUP]...",
            help="Groups, by their names under `sweep.groups`. Default: all.",
            show_default=False,
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLAIM", help="Also search for a setting that overturns this claim. Repeatable."
        ),
    ] = None,
    params: ParamsOption = None,
    out: OutOption = Path(),
) -> None:
    """Test the claims across architectures and analyses. Finished work is not redone."""
    with start_run(params, out) as opened:
        from infoatoms.cli.printing import print_publication, print_table
        from infoatoms.pipeline.sweep import run_sweep

        publication = run_sweep(opened, groups or (), against or ())
    for group in publication.sweeps:
        if group.comparison is None:
            print_table(group.overview(), f"Sweep of {group.name}: share of settings")
        else:
            print_table(group.comparison, f"Sweep of {group.name}: verdicts side by side")
        if group.attacks:
            print_table(group.attacks_table(), "Adversarial search")
    print_publication(replace(publication, results=[]))
