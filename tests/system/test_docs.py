import re
import sys

import pytest

from tests.support import REPOSITORY, shell

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.system
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page, "python")], ids=lambda page: page.name
)
def test_the_code_on_a_page_runs(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks_of(page, "python")))
    printed = shell(tmp_path, sys.executable, "page.py").stdout
    if page.name == "tutorial.md":  # its text blocks are what the code prints
        assert [block for block in blocks_of(page, "text") if block not in printed] == []
        (command,) = [block for block in blocks_of(page, "sh") if block.startswith("infoatoms pid")]
        assert re.search(r"unit_3\W+unit_41", shell(tmp_path, "sh", "-c", command).stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_on_a_page_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
