"""`results/claims.json`, and whether it is up to date."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from infoatoms.experiment import methods
from infoatoms.experiment.claims.settings import QUICK, AllClaims
from infoatoms.experiment.results import StudyResults
from infoatoms.experiment.sealed import file_hash, fingerprint
from infoatoms.experiment.units import Workspace
from infoatoms.files import write_json


def claims_file(workspace: Workspace) -> Path:
    return workspace.results / "claims.json"


def claims_digest(workspace: Workspace, results: Sequence[StudyResults], settings: AllClaims) -> str:
    """Changes with the results, the claims, the code that judges them, and the stored verdicts."""
    files = [file_hash(path) for path in [claims_file(workspace)] if path.is_file()]
    digests = {
        each.name: [each.digest, each.study.preferred_methods(), each.study.controls()] for each in results
    }
    return fingerprint([digests, settings.model_dump(mode="json"), judging_code(), files])


def judging_code(*more_packages: str) -> str:
    """A hash of this package's source, of those named beside it, and of the choice of method."""
    folders = [Path(__file__).parents[1] / name for name in ("claims", *more_packages)]
    paths = [path for folder in folders for path in sorted(folder.glob("*.py"))]
    return fingerprint([file_hash(path) for path in [*paths, Path(methods.__file__)]])


def write_claims(
    workspace: Workspace, results: Sequence[StudyResults], settings: AllClaims
) -> list[dict[str, Any]]:
    # A run in which nothing has changed is spared the import of scipy.stats.
    from infoatoms.experiment.claims.evidence import Evidence, Source
    from infoatoms.experiment.claims.verdicts import judge

    evidence = Evidence({each.name: Source.stored(each) for each in results})
    entries = judge(settings.families, evidence, settings.level)
    write_json(claims_file(workspace), entries)
    return entries


def tally(workspace: Workspace) -> str:
    """The stored verdicts in a line, or "" if no claim is about the studies that were run."""
    entries = json.loads(claims_file(workspace).read_bytes())
    if not (judged := [entry for entry in entries if entry["has_data"]]):
        return QUICK if any(entry["reason"] == QUICK for entry in entries) else ""

    def counted(key: str) -> str:
        counts = Counter(entry[key] for entry in judged).most_common()
        return ", ".join(f"{count} {verdict}" for verdict, count in counts)

    return f"{counted('verdict')}; with controls, {counted('controlled_verdict')}"
