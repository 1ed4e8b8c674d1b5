import json
import re

import pandas as pd
import pytest

from infoatoms.experiment.claims.stored import claims_digest, claims_file, tally
from infoatoms.experiment.params import parse_params
from infoatoms.experiment.results import collect
from infoatoms.experiment.summary import main_method
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.pipeline.publish import judge_claims
from infoatoms.report.exhibits import Exhibit
from infoatoms.report.figures import has_exhibits, save_exhibits
from infoatoms.report.page import write_report
from infoatoms.studies.gates import figures as gates
from tests.support import tiny

STUDY = tiny(
    seeds=6,
    train={"gates": {"unq": [0, 0, 1, 1]}, "widths": [8, 8]},
    measure={
        "measures": ["mmi", "imin"],
        "orders": ["full", 2],
        "control_binnings": {"unbinned": {"method": "distinct"}},
    },
)
FIGURES = ["first", "unique-unq-imin"]
FULL_RUN = {"logic-gates": 30, "another": 30}
MINE = {
    "says": "<b>Inputs</b> reach the first layer.",
    "unit": r"$\bits",
    "where": {"study": "logic-gates", "quantity": "mutual_information", "target": "layer1"},
    "expect": "above",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("claims"))
    params = parse_params({"studies": {"logic-gates": STUDY}, "claims": {"contrasts": {"mine": MINE}}})
    units = units_of("logic-gates", params.studies["logic-gates"])
    complete(workspace, units[0])
    return workspace, units, params.claims


def published(lab, quick):
    workspace, units, claims = lab
    results = [collect(workspace, units, quick)]
    judge_claims(workspace, results, claims)
    save_exhibits(results[0].folder, [Exhibit(name, name, "", pd.DataFrame()) for name in FIGURES])
    entries = {entry["name"]: entry for entry in json.loads(claims_file(workspace).read_text())}
    return results, entries, write_report(workspace, results, FULL_RUN).read_text()


def test_a_full_run_judges_the_papers_claims_and_the_users_and_shows_them_in_the_report(lab):
    _, entries, report = published(lab, quick=False)
    mine = entries["mine"]
    assert (mine["verdict"], mine["controlled_verdict"]) == ("supported", "supported")
    assert mine["interval"][0] <= mine["effect"] < mine["controlled_effect"]  # bins merge some inputs
    assert {entry["family"] for entry in entries.values()} == {"logic gates", "params.yaml"}
    assert not [name for name, entry in entries.items() if entry["reason"].startswith("no row")]
    assert report.index('id="claim:mine"') < report.index("<img")
    anchors = set(re.findall(r' id="([^"]+)"', report))
    assert set(re.findall(r'href="#([^"]+)"', report)) <= anchors
    for claim, figure in [("gates-compressed-into-unique", "unique-unq-imin"), ("mine", "first")]:
        links = report[report.index(f'id="claim:{claim}"') :].partition("</dl>")[0]
        assert re.findall(r'href="#logic-gates/([^"]+)"', links) == [figure]
    assert "&lt;b&gt;Inputs" in report


def test_claims_and_views_take_the_papers_method_wherever_the_settings_list_it(lab):
    (results,), entries, _ = published(lab, quick=False)
    assert {"measure": "imin", "order": "2", "binning": "main"}.items() <= main_method(results).items()
    rows = results.metrics.query(
        "measure == 'imin' and order == '2' and binning == 'main' and checkpoint == 'final'"
        " and quantity == 'unique'"
    )
    means = rows.groupby(["source", "target"])["value"].mean()
    expected = means["layer1", "layer2"] - means["input", "layer1"]
    assert entries["gates-compressed-into-unique"]["effect"] == pytest.approx(expected)
    figure = next(each for each in gates.exhibits(results) if each.name == "unique-unq-imin")
    points = figure.data.query("order == '2' and panel == 'next layer' and source == 'layer1'")
    assert (figure.folded, set(points["n_seeds"])) == (False, {6})
    by_condition = rows.query("source == 'layer1' and target == 'layer2'").groupby("condition")["value"]
    assert points["mean"].tolist() == pytest.approx(by_condition.mean()[["unq-p0.0", "unq-p0.5"]].tolist())


def test_a_quick_run_leads_with_its_figures_and_says_what_a_full_run_adds(lab):
    _, entries, report = published(lab, quick=True)
    assert {entry["verdict"] for entry in entries.values()} == {"not estimable"}
    assert "too few seeds to judge" in tally(lab[0])
    assert tally(lab[0]) in report
    assert report.index('id="logic-gates/first"') < report.index('<section id="claims">')
    assert f"adds verdicts on {len(entries)} claims" in report
    assert "30 seeds per study, where this run has 6; the study another." in report


def test_verdicts_are_redone_only_if_the_claims_or_the_stored_file_change(lab):
    workspace, _, claims = lab
    results, _, _ = published(lab, quick=True)

    def is_current(settings):
        return has_exhibits(workspace.results / "claims", claims_digest(workspace, results, settings))

    assert is_current(claims)
    assert not is_current(claims.model_copy(update={"level": 0.01}))
    claims_file(workspace).unlink()
    assert not is_current(claims)
