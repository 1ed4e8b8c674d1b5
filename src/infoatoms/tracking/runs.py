"""MLflow runs that can be logged any number of times, and interrupted anywhere, without duplicates."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, Run

from infoatoms import __version__
from infoatoms.tracking.store import UI_VIEW, open_tracker

KEY_TAG = "infoatoms.key"


class RunLog:
    """The runs of one experiment, each known by a key that stands for its whole content."""

    def __init__(self, root: Path, experiment: str) -> None:
        self.root, self.tracker = root, open_tracker(root)
        self.client, self.experiment_id = self.tracker.client, self.tracker.experiment_id(experiment)

    def find(self, **tags: str) -> dict[str, Run]:
        """Our runs with these tags, by key. The values must hold no quotation mark."""
        query = " and ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items())
        found: dict[str, Run] = {}
        token = None
        while True:
            page = self.client.search_runs([self.experiment_id], query, page_token=token)
            found |= {run.data.tags[KEY_TAG]: run for run in page if KEY_TAG in run.data.tags}
            if not (token := page.token):
                return found

    def start(self, key: str, name: str, tags: Mapping[str, object]) -> Run:
        common = {KEY_TAG: key, "infoatoms.version": __version__, "mlflow.source.name": "infoatoms"}
        labels = {**common, **self._git_tags, **{name: str(value) for name, value in tags.items()}}
        return self.client.create_run(self.experiment_id, tags=labels, run_name=name)

    def fill(
        self,
        run: Run,
        parameters: Mapping[str, Any],
        points: Iterable[tuple[str, float, int]] = (),
        files: Iterable[Path] = (),
        folder: str | None = None,
    ) -> None:
        """Log parameters, (name, value, step) points and files. Doing so again adds nothing."""
        # MLflow drops a point that it already has, if the timestamp is the same too.
        metrics = [Metric(name, value, run.info.start_time, step) for name, value, step in points]
        params = [Param(name, str(value)[:6000]) for name, value in flattened(parameters)]
        self.client.log_batch(run.info.run_id, metrics, params)
        for path in files:
            self.client.log_artifact(run.info.run_id, str(path), folder)

    def finish(self, run: Run, status: str = "FINISHED") -> None:
        self.client.set_terminated(run.info.run_id, status)

    def close_abandoned(self, parents: Mapping[str, Run], current_key: str) -> None:
        """Their logging was interrupted, and the settings have changed since, so it will not be resumed."""
        for key, parent in parents.items():
            if key != current_key and parent.info.status == "RUNNING":
                for run in [*self.find(**{"mlflow.parentRunId": parent.info.run_id}).values(), parent]:
                    if run.info.status == "RUNNING":
                        self.finish(run, "KILLED")

    def link(self, run: Run) -> str:
        page = f"experiments/{self.experiment_id}/runs/{run.info.run_id}"
        return f"{self.tracker.ui_address}/#/{page}?{UI_VIEW}"

    @cached_property
    def _git_tags(self) -> dict[str, str]:
        """The commit of the folder that the run was started in or, failing that, the one it writes to."""
        for folder in (Path.cwd(), self.root):
            try:
                commit = subprocess.run(
                    ["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True
                )
            except FileNotFoundError:
                break
            if commit.returncode == 0:
                return {"mlflow.source.git.commit": commit.stdout.strip()}
        return {}


def is_finished(run: Run | None) -> bool:
    return run is not None and run.info.status == "FINISHED"


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
