"""Commands that start servers on loopback, until Ctrl-C."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from infoatoms.cli.options import OutOption
from infoatoms.errors import InfoatomsError


def ui(
    out: OutOption = Path(),
    port: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=65535,
            help="The UI's port. Default: this folder's last, or the first free one from 5000.",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the MLflow UI on this folder's runs."""
    import webbrowser

    from infoatoms.pipeline.servers import mlflow_ui
    from infoatoms.tracking.store import UI_VIEW, open_tracker, reporting_failure

    if not (out / "mlruns" / "mlflow.db").exists() and "MLFLOW_TRACKING_URI" not in os.environ:
        raise InfoatomsError(
            f"There are no MLflow runs in {out.resolve()}. Start with `infoatoms run --quick`, "
            "or log stored results with `infoatoms track`."
        )
    with reporting_failure():
        tracker = open_tracker(out)
        experiments = sorted(tracker.client.search_experiments(), key=lambda each: each.creation_time or 0)
    pages = {
        each.name: f"/#/experiments/{each.experiment_id}/runs?{UI_VIEW}"
        for each in experiments
        if each.name != "Default"
    }

    def announce(address: str) -> None:
        for name, page in pages.items():
            print(f"{name}: {address}{page}")
        print(
            f'MLflow is at {address}. If it shows no runs, switch from "GenAI" to "Model training".',
            flush=True,
        )
        if browser:
            webbrowser.open(address + next(iter(pages.values()), ""))

    if tracker.is_server:
        announce(tracker.ui_address)
        return
    port = port or tracker.ui_port
    with suppress(KeyboardInterrupt), mlflow_ui(tracker.client.tracking_uri, port) as process:
        tracker.keep_ui_port(port)  # for the links in the artifacts of flows
        announce(tracker.ui_address)
        raise typer.Exit(process.wait())


def serve(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port of the local Prefect server.")] = 4200,
) -> None:
    """Serve the deployments of flows/deployments.py, on a local Prefect server or on PREFECT_API_URL."""
    from infoatoms.experiment.params import TEMPLATE, load_params
    from infoatoms.pipeline.servers import deployments

    load_params()  # a mistake in the settings shows now, rather than in the first flow run
    script = Path("flows", "deployments.py")
    with (
        suppress(KeyboardInterrupt),
        deployments(script if script.exists() else TEMPLATE / script, port) as served,
    ):
        api, process = served
        print(f"In the shell that starts runs: export PREFECT_API_URL={api}", flush=True)
        if process.wait():
            raise InfoatomsError(
                f"The deployments stopped being served. Check that Prefect answers at {api}."
            )
