import re

import pandas as pd
import pytest

from infoatoms.experiment.units import Workspace
from infoatoms.report.exhibits import Exhibit
from infoatoms.report.figures import save_exhibits
from infoatoms.report.glossary import Explainer, glossary
from infoatoms.report.page import write_report
from infoatoms.report.sections import saved_items
from tests.report.judged import CLAIMS, EFFECTS, downloads, judged_lab, text_of


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return judged_lab(tmp_path_factory.mktemp("lab")).read_text()


def claim_in(page, name):
    return next(part for part in page.split('<details class="claim ') if f'id="claim:{name}"' in part)


def test_the_page_opens_with_the_tally_and_the_findings_in_words(page):
    opening = text_of(page[: page.index("</header>")])
    assert "Of 4 claims, 2 are supported by the main method, and 1 of those also with controls." in opening
    assert re.search("supported 2 1 . contradicted 0 1 . inconclusive 1 1 . not estimable 1 1", opening)
    assert "Holds A has more synergy. Effect: 1.00 bits; with the harsh control, 0.50." in opening
    assert "Supported, but fails a control C has more." in opening
    assert "synergy Information about a target" in opening


def test_headlines_are_chosen_by_the_claims_and_not_by_their_verdicts(tmp_path):
    page = judged_lab(tmp_path, [CLAIMS[0], {**CLAIMS[2], "headline": True}]).read_text()
    findings = text_of(page[page.index('class="findings"') : page.index("</header>")])
    assert "Not settled D has more." in findings
    assert "A has more" not in findings


def test_claims_stand_under_their_paper(page):
    listing = text_of(page[page.index('<section id="claims">') :])
    texts = "Doe (2020), A title", "A has more", "D has more", "Your claims", "C has more", "Nobody looked"
    assert sorted(texts, key=listing.index) == list(texts)


def test_a_claim_opens_to_its_source_its_reason_and_every_seed_under_every_control(page):
    assert "Source Doe (2020), A title: figure 3" in text_of(claim_in(page, "claim0"))
    claim = claim_in(page, "claim1")
    assert "The harsh control contradicts it" in claim
    assert "harsh: false by construction" in claim[: claim.index("</summary>")]
    assert "It flips C." in claim
    assert len(re.findall(r'<circle cx="[\d.]+%"', claim)) == 3 * 12
    seeds = downloads(page)["claim1.csv"].groupby("analysis")["effect"]
    assert seeds.mean().to_dict() == pytest.approx({name: means["c"] for name, means in EFFECTS.items()})
    assert "no row of s/metrics has condition = e" in claim_in(page, "claim3")


def test_a_term_is_explained_once_in_view_and_again_if_a_study_means_something_else():
    explainer, usual, own = Explainer(), glossary(), glossary([{"seed (of a plant)": "What grows."}])
    assert explainer.new_in(["Its border"], usual) == []
    assert explainer.new_in(["Ten seeds"], usual, in_view=False) == [usual["seed"]]
    assert explainer.new_in(["Synergy in ten seeds"], usual) == [usual["synergy"], usual["seed"]]
    assert explainer.new_in(["Synergy in a seed"], own) == [("seed (of a plant)", "What grows.")]


def test_figures_stand_in_the_order_of_their_numbers(tmp_path):
    titles = ["Curves", "Table 1, again", "Figure 6.10: b", "Figure 6.9: a"]
    save_exhibits(tmp_path, [Exhibit(f"e{at}", title, "", pd.DataFrame()) for at, title in enumerate(titles)])
    assert [item.title for item in saved_items(tmp_path)] == titles[::-1]


def test_a_table_is_shown_in_words_and_offered_as_numbers(tmp_path):
    data, shown = pd.DataFrame({"mean": [0.12345]}), pd.DataFrame({"Mean": ["0.12 (0.01)"]})
    save_exhibits(tmp_path / "results/claims", [Exhibit("table", "", "", data, shown=shown)])
    page = judged_lab(tmp_path, CLAIMS[:1]).read_text()
    assert "<td>0.12 (0.01)</td>" in page
    pd.testing.assert_frame_equal(downloads(page)["claims-table.csv"], data)


def test_users_text_stays_text_in_the_report(tmp_path):
    workspace, text = Workspace(tmp_path), '"><script>alert(1)</script>'
    exhibit = Exhibit("table", text, text, pd.DataFrame({text: [text], "effect": [0.12345]}))
    save_exhibits(workspace.results / "sweep", [exhibit])
    page = write_report(workspace, []).read_text()
    assert page.count("&lt;script&gt;") == 4
    assert "<td>0.123</td>" in page
    claim = dict.fromkeys(["says", "paper", "cites", "unit"], text) | {"by_construction": {"main": text}}
    assert "<script>" not in judged_lab(tmp_path, [claim] * 4).read_text()


def test_figures_are_built_on_the_disk_that_their_folder_is_linked_to(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "claims").symlink_to(tmp_path / "disk")

    def exhibits():
        assert [path.name for path in (tmp_path / "disk").iterdir()] == [".partial-figures"]
        yield Exhibit("table", "", "", pd.DataFrame({"effect": [1.0]}))

    save_exhibits(tmp_path / "claims", exhibits())
    assert (tmp_path / "disk/figures/table.csv").is_file()
