"""Which run `results/` shows of a study: a smaller one never displaces a larger one of the same settings."""

from __future__ import annotations

from collections.abc import Sequence

from infoatoms.experiment.params import Params
from infoatoms.experiment.results import made_by, stored_results
from infoatoms.experiment.units import Unit, Workspace, units_of

SMALLER_RUNS = "results/_smaller"  # no study's name starts with an underscore
FIRST_REVISIONS = [1, 1, 1]  # the manifests of release 0.1 name none


def is_outranked(workspace: Workspace, params: Params, name: str, units: Sequence[Unit], quick: bool) -> bool:
    """Whether the study's stored results outrank these finished `units`. A full run outranks a quick one."""
    if not (stored := stored_results(workspace.results / name)):
        return False
    study = (params.quick_studies if stored.quick else params.studies)[name]
    then, now = stored.description, made_by(units_of(name, study, workspace.traces)[0])
    same_settings = {**then["settings"], "seeds": study.seeds} == study.model_dump(mode="json")
    if not same_settings or then.get("user_files", {}) != now["user_files"]:
        return False
    seeds = len(stored.seeds)
    if then.get("revisions", FIRST_REVISIONS) != now["revisions"]:
        seeds = min(seeds, study.seeds)  # what earlier code made gives way to a run of the usual size
    is_full, new_seeds = bool(units) and not quick, len({seed for unit in units for seed in unit.seeds})
    return (not stored.quick, seeds) > (is_full, new_seeds)
