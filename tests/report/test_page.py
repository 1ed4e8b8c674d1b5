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


def test_figures_are_built_on_the_disk_that_their_folder_is_linked_to(tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "claims").symlink_to(tmp_path / "disk")

    def exhibits():
        assert [path.name for path in (tmp_path / "disk").iterdir()] == [".partial-figures"]
        yield Exhibit("table", "", "", pd.DataFrame({"effect": [1.0]}))

    save_exhibits(tmp_path / "claims", exhibits())
    assert (tmp_path / "disk/figures/table.csv").is_file()
