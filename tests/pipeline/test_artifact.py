import json

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from infoatoms.experiment.results import collect
from infoatoms.experiment.units import Workspace, complete, units_of
from infoatoms.pipeline.artifact import Page
from infoatoms.pipeline.publish import Publication
from infoatoms.studies.gates.settings import GateStudy
from infoatoms.tracking.markdown import as_code, as_table
from infoatoms.tracking.store import open_tracker
from tests.support import tiny


def rendered(markdown):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, empty_store):
    """The units of the study `ran`, and a publication that also has the study `stored`."""
    workspace = Workspace(tmp_path_factory.mktemp("artifact"))
    empty_store(workspace.root)
    tracker, results, run_ids, claims = open_tracker(workspace.root), [], {}, []
    tracker.keep_ui_port(6123)
    for name in ("stored", "ran"):
        units = units_of(name, GateStudy.model_validate(tiny()))
        complete(workspace, units[0])
        results.append(collect(workspace, units))
        run_ids[name] = tracker.client.create_run(tracker.experiment_id("gates")).info.run_id
        verdicts = {
            "verdict": "supported",
            "controlled_verdict": "inconclusive",
            "effect": 0.5,
            "unit": "bits",
        }
        claims.append(
            {"name": f"of-{name}", "says": "", "reason": "", "studies": [name], "has_data": True, **verdicts}
        )
    (workspace.results / "claims.json").write_text(json.dumps(claims))
    (report := workspace.results / "report.html").write_text("the report")
    return workspace.root, units, Publication(results, report, run_ids)


def test_the_page_is_about_the_studies_that_ran_with_units_verdicts_and_links(lab):
    root, units, publication = lab
    page = Page(root)
    page.add_units(units)
    page.add_studies(publication)
    run = f"http://127.0.0.1:6123/#/experiments/1/runs/{publication.run_ids['ran']}"
    assert "stored" not in page.markdown
    assert "(bits)" in page.markdown
    assert "| of-ran | supported | inconclusive | 0.500 | bits |" in page.markdown
    assert f"[ran in MLflow]({run}?" in page.markdown
    assert f"[The report]({run}/artifacts/report.html?" in page.markdown
    assert [path.read_text() for path in root.glob("mlruns/artifacts/*/*/report.html")] == ["the report"]


def test_a_smaller_run_is_shown_instead_of_the_larger_one(lab):
    root, units, publication = lab
    page = Page(root)
    page.add_units(units)
    page.add_studies(Publication(publication.results, publication.report))
    page.add_studies(publication)
    assert page.markdown.count("## Means") == 1
    assert "http" not in page.markdown


@pytest.mark.parametrize("text", ["a|b", "*a* _b_ `c` ~~d~~", "[a](b) ![c](d)", "<b>a</b> &amp; \\"])
def test_a_users_text_stays_text(text):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert f"<td>{escaped}</td>" in rendered(as_table(pd.DataFrame({"name": [text]})))
    assert rendered(as_code(f"```\n{text}")) == f"<pre><code>```\n{escaped}\n</code></pre>\n"
