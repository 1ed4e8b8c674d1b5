from contextlib import suppress

import pytest

from infoatoms.errors import InfoatomsError
from infoatoms.experiment.params import parse_params
from infoatoms.experiment.units import Workspace
from infoatoms.pipeline import publish
from infoatoms.pipeline.run import Run
from infoatoms.studies.gates.settings import GateStudy
from tests.support import in_this_process, tiny

QUICK = {"quick": True}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives each study's seeds in the main report, and whether it is quick. Nothing is drawn or logged."""
    monkeypatch.setattr(
        publish, "publish", lambda workspace, params, *_, **__: publish.results_in_view(workspace, params)
    )

    def run_with(flow="reproduce", studies=("tiny",), quick=False, seeds=None, **changes):
        settings = {"tiny": tiny(seeds=3, **changes), "other": tiny(seeds=1)}
        opened = Run(parse_params({"studies": settings}), Workspace(tmp_path), None, in_this_process)
        shown = []
        with suppress(InfoatomsError):  # of the untrained seeds
            getattr(opened, flow)(opened.units(studies, quick, seeds), quick, shown.append)
        return {each.name: (len(each.seeds), each.quick) for each in shown[-1]}

    return run_with


@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [
        ({}, QUICK, (3, False)),
        ({}, {"seeds": 2}, (3, False)),
        ({}, {**QUICK, "seeds": 4}, (3, False)),
        ({"seeds": 4}, {}, (4, False)),
        (QUICK, {**QUICK, "seeds": 1}, (2, True)),
        ({}, {"studies": ["other"]}, (3, False)),
        ({}, {"seeds": 4}, (4, False)),
        (QUICK, {"seeds": 1}, (1, False)),
        ({}, {"seeds": 1, "train": {"epochs": 41}}, (1, False)),
        ({}, {"seeds": 1, "measure": {"measures": ["mmi"]}}, (1, False)),
    ],
)
def test_of_two_runs_the_larger_is_shown_unless_the_settings_have_changed(run, first, second, shown):
    run(**first)
    assert run(**second)["tiny"] == shown


def test_a_smaller_run_that_fails_hides_nothing(run):
    run(studies=["tiny", "other"])
    assert run("evaluate", ["tiny", "other"], seeds=1) == {"tiny": (3, False), "other": (1, False)}


def test_results_of_earlier_code_give_way_to_a_run_of_the_usual_size_only(run, monkeypatch):
    run(seeds=4)
    monkeypatch.setattr(GateStudy, "revisions", {**GateStudy.revisions, "measure": 99})
    assert [run(seeds=2)["tiny"], run()["tiny"]] == [(4, False), (3, False)]
