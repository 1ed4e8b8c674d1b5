import pandas as pd
import pytest

from infoatoms.report.exhibits import Exhibit
from infoatoms.report.figures import save_exhibits
from infoatoms.report.markdown import fill_pages
from tests.report.judged import judged_lab

PAGE = """Prose stays.
<!-- tally: claim0, claim1, claim2 -->
old
<!-- end -->
<!-- claims: claim1, claim3 -->
<!-- end -->
<!-- claims: family -->
kept
<!-- end -->
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return judged_lab(tmp_path_factory.mktemp("lab")).parent


def test_marked_tables_are_rewritten_unless_a_study_is_missing(results, tmp_path, capsys):
    page = tmp_path / "findings.md"
    page.write_text(PAGE)
    fill_pages(results, [page])
    text = page.read_text()
    assert text.startswith("Prose stays.\n")
    assert "old" not in text.split()
    assert "| With controls | 1 | 1 | 1 | 0 |" in text
    assert "| C has more | bits; above 0 | 12 | supported, 1.00 [" in text
    assert "(harsh: false by construction) |" in text
    assert "\nkept\n" in text
    assert "LEFT AS IT WAS, claims: family (other has not been run)" in capsys.readouterr().out
    fill_pages(results, [page])
    assert page.read_text() == text


def test_a_table_without_its_end_does_not_swallow_the_prose_before_the_next(results, tmp_path):
    page = tmp_path / "findings.md"
    page.write_text("<!-- claims: claim0 -->\nProse stays.\n<!-- claims: claim1 -->\n<!-- end -->\n")
    fill_pages(results, [page])
    assert "Prose stays." in page.read_text()


def test_a_table_of_the_report_is_written_and_blocks_without_results_are_kept(results, tmp_path, capsys):
    save_exhibits(results / "s", [Exhibit("solved", "", "", pd.DataFrame({"task": ["a|b"], "share": [0.5]}))])
    kept = "<!-- table: s/other -->\nkept\n<!-- end -->\n<!-- speed: s -->\nkept\n<!-- end -->\n"
    page = tmp_path / "findings.md"
    page.write_text(f"<!-- table: s/solved -->\n<!-- end -->\n{kept}")
    fill_pages(results, [page])
    assert "| task | share |\n|---|---|\n| a\\|b | 0.500 |\n" in page.read_text()
    assert page.read_text().endswith(kept)
    assert "s has no table called other; it has solved" in capsys.readouterr().out


def test_tables_of_one_name_from_several_studies_are_stacked(results, tmp_path):
    for study, row in {"a": {"solved": 3}, "b": {"solved": 4, "capped": 1}}.items():
        save_exhibits(results / study, [Exhibit("outcome", "", "", pd.DataFrame([row]))])
    page = tmp_path / "findings.md"
    page.write_text("<!-- table: a/outcome, b/outcome -->\n<!-- end -->\n")
    fill_pages(results, [page])
    assert "| study | solved | capped |\n|---|---|---|\n| a | 3 |  |\n| b | 4 | 1 |\n" in page.read_text()
