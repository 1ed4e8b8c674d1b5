import pandas as pd

from infoatoms.experiment.units import Workspace
from infoatoms.report.exhibits import Exhibit
from infoatoms.report.figures import save_exhibits
from infoatoms.report.page import write_report


def test_users_text_stays_text_in_the_report(tmp_path):
    workspace, text = Workspace(tmp_path), "<script>alert(1)</script>"
    exhibit = Exhibit("table", text, text, pd.DataFrame({text: [text], "effect": [0.12345]}))
    save_exhibits(workspace.results / "claims", [exhibit])
    page = write_report(workspace, []).read_text()
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 4
    assert "<td>0.123</td>" in page
