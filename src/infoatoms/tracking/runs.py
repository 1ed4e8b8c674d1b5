"""MLflow runs that can be logged any number of times, and interrupted anywhere, without duplicates."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, Run, RunTag, ViewType

from infoatoms import __version__
from infoatoms.tracking.keys import as_params
from infoatoms.tracking.store import DESCRIPTION_TAG, open_tracker

KEY_TAG = "infoatoms.key"
PARENT_TAG = "mlflow.parentRunId"


class RunLog:
    """The runs of one experiment, each known by a key that stands for its whole content."""

    about = ""  # the experiment's description

    def __init__(self, root: Path, experiment: str) -> None:
        self.root, self.tracker = root, open_tracker(root)
        self.client = self.tracker.client
        self.experiment_id = self.tracker.experiment_id(experiment, self.about)

    def find(self, **tags: str) -> list[Run]:
        """Our runs with these tags, deleted ones last. The values must hold no quotation mark."""
        query = " and ".join(f"tags.`{name}` = '{value}'" for name, value in tags.items())
        found: list[Run] = []
        token = None
        while True:
            page = self.client.search_runs([self.experiment_id], query, ViewType.ALL, page_token=token)
            found += [run for run in page if KEY_TAG in run.data.tags]
            if not (token := page.token):
                return sorted(found, key=is_deleted)

    def children(self, parent: Run) -> list[Run]:
        return self.find(**{PARENT_TAG: parent.info.run_id})

    def resume(
        self,
        run: Run | None,
        key: str,
        name: str,
        tags: Mapping[str, str],
        description: str,
        start_time: int | None = None,
    ) -> Run:
        """`run`, restored if it was deleted and with these tags; or else a new one.

        A description that it has is kept, as it may be the user's.
        """
        if run is None or DESCRIPTION_TAG not in run.data.tags:
            tags = {**tags, DESCRIPTION_TAG: description[:5000]}
        if run is None:
            common = {KEY_TAG: key, "infoatoms.version": __version__, "mlflow.source.name": "infoatoms"}
            labels = {**common, **self._git_tags, **tags}
            return self.client.create_run(self.experiment_id, start_time, labels, name)
        if is_deleted(run):
            self.client.restore_run(run.info.run_id)
        if changes := [RunTag(tag, value) for tag, value in tags.items() if run.data.tags.get(tag) != value]:
            self.client.log_batch(run.info.run_id, tags=changes)
        return run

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
        params = [Param(name, value) for name, value in as_params(parameters).items()]
        self.client.log_batch(run.info.run_id, metrics, params)
        for path in files:
            self.client.log_artifact(run.info.run_id, str(path), folder)

    def finish(self, run: Run, status: str = "FINISHED", seconds: float = 0) -> None:
        """The UI shows `seconds` as its duration. How long its logging took would only mislead."""
        self.client.set_terminated(run.info.run_id, status, run.info.start_time + round(1000 * seconds))

    def close_abandoned(self, parents: Iterable[Run]) -> None:
        """If their logging was interrupted, it will not be resumed: the settings have changed since."""
        for parent in filter(_is_running, parents):
            for run in filter(_is_running, [*self.children(parent), parent]):
                self.finish(run, "KILLED")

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


def by_key(runs: Sequence[Run]) -> dict[str, Run]:
    """The first run with each key."""
    return {run.data.tags[KEY_TAG]: run for run in reversed(runs)}


def is_finished(run: Run) -> bool:
    return run.info.status == "FINISHED"


def is_deleted(run: Run) -> bool:
    return run.info.lifecycle_stage == "deleted"


def _is_running(run: Run) -> bool:
    return run.info.status == "RUNNING" and not is_deleted(run)
