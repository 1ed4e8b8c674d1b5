"""A sweep in MLflow: a parent run for each group, and a child run for each trial."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from mlflow.entities import Run

from infoatoms.experiment.robustness.stored import IMPORTANCE, SHARES, TRIALS, GroupResults
from infoatoms.experiment.sealed import fingerprint
from infoatoms.experiment.units import Workspace
from infoatoms.tracking.markdown import as_text
from infoatoms.tracking.runs import PARENT_TAG, RunLog, by_key, is_finished

EXPERIMENT = "infoatoms-sweep"


def log_sweeps(workspace: Workspace, groups: Sequence[GroupResults]) -> dict[str, str]:
    """Returns each group's run."""
    if not groups:
        return {}
    logger = SweepLogger(workspace.root, EXPERIMENT)
    return {f"sweep of {group.name}": logger.log(group).info.run_id for group in groups}


class SweepLogger(RunLog):
    about = (
        "Robustness sweeps, logged by infoatoms. A top-level run is a group, and each run under it a trial: "
        "one architecture and one analysis, with each claim's effect as `effect/CLAIM`."
    )

    def log(self, group: GroupResults) -> Run:
        """Log whatever MLflow lacks of the group's trials, and return their parent run."""
        key = fingerprint([group.name, group.description["trials_digest"]])
        parents = by_key(self.find(group=group.name, level="sweep"))
        studies = ", ".join(group.description["studies"])
        about = as_text(f"The sweep of {group.name}: {len(group.settings)} trials on {studies}.")
        tags = {"group": group.name, "level": "sweep"}
        parent = self.resume(parents.pop(key, None), key, group.name, tags, about)
        self.close_abandoned(parents.values())
        self._log_trials(group, parent, key)
        if is_finished(parent):
            return parent
        files = [group.folder / name for name in (TRIALS, SHARES, IMPORTANCE)]
        self.fill(parent, {"seeds": group.description["studies"], "trials": len(group.settings)}, files=files)
        self.finish(parent)
        return parent

    def _log_trials(self, group: GroupResults, parent: Run, parent_key: str) -> None:
        existing = by_key(self.children(parent))
        tags = {PARENT_TAG: parent.info.run_id, "group": group.name, "level": "trial"}
        for number, rows in group.trials.groupby("trial"):
            key = fingerprint([parent_key, int(number)])
            choices = ", ".join(f"{name} {level}" for name, level in group.settings[number].items())
            about = as_text(f"The claims of {group.name}, judged with {choices}.")
            run = self.resume(existing.get(key), key, f"{group.name} trial {number}", tags, about)
            if is_finished(run):
                continue
            points = [
                (f"effect/{row.claim}", row.effect, 0) for row in rows.dropna(subset="effect").itertuples()
            ]
            for verdict in ("supported", "contradicted"):
                points.append((f"claims/{verdict}", int((rows["verdict"] == verdict).sum()), 0))
            self.fill(run, _parameters(group.settings[number], group.description["factors"]), points)
            self.finish(run)


def _parameters(setting: Mapping[str, Any], factors: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
    """An axis of the parallel coordinates must be all numbers or all text, so order 2 is "order 2"."""
    return {
        name: f"{name} {level}" if len({isinstance(each, str) for each in factors[name]}) > 1 else level
        for name, level in setting.items()
    }
