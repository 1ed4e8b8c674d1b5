"""Running a lab of the user's own in this process."""

import json
from pathlib import Path

from infoatoms.experiment.claims.stored import claims_file, write_claims
from infoatoms.experiment.params import parse_params
from infoatoms.experiment.results import collect
from infoatoms.experiment.units import Workspace, units_of
from infoatoms.pipeline.compute import compute, failure_error
from tests.support import in_this_process


def planned(study):
    return units_of("mine", parse_params({"studies": {"mine": study}}).studies["mine"])


def folders(study, step):
    """Where each unit's step would be stored."""
    return {Workspace(Path()).folder(unit, step) for unit in planned(study)}


def run(folder, study):
    units = planned(study)
    if failures := compute(Workspace(folder), units, in_this_process):
        raise failure_error(failures)
    return collect(Workspace(folder), units)


def judged(results, **claim):
    claim["where"] = {"study": "mine", **claim["where"]}
    content = {"studies": {"mine": results.description["settings"]}, "claims": {"contrasts": {"c": claim}}}
    workspace = Workspace(results.folder.parents[1])
    write_claims(workspace, [results], parse_params(content).claims)
    (entry,) = json.loads(claims_file(workspace).read_text())
    return entry
