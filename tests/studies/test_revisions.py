import json

import pytest

from infoatoms.experiment.binning import Binning
from infoatoms.experiment.kinds import KINDS
from tests.studies.revisions import RECORD, STUDIES, outcome, unannounced_changes

RENEW = "run `python -m tests.studies.revisions`"


@pytest.mark.parametrize("name", sorted({*KINDS, *STUDIES}))
def test_a_steps_results_change_only_with_its_revision(name, tmp_path):
    found, recorded = outcome(name, tmp_path), json.loads(RECORD.read_text())[name]
    problems = unannounced_changes(name, found, recorded)
    assert not problems, f"Stored units would be stale. Raise the step's number in `revisions`, and {RENEW}."
    assert found["revisions"] == recorded["revisions"], f"A revision has changed: {RENEW}."


def test_a_change_to_one_step_is_laid_at_that_step(tmp_path, monkeypatch):
    symbols = Binning.symbols
    monkeypatch.setattr(Binning, "symbols", lambda binning, values: symbols(binning, values - 0.1))
    (problem,) = unannounced_changes(
        "gates", outcome("gates", tmp_path), json.loads(RECORD.read_text())["gates"]
    )
    assert "`measure` gives other results" in problem
