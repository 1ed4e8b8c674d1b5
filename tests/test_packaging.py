"""What is written in several places stays the same in all of them."""

import re
import tomllib

from packaging.requirements import Requirement

import infoatoms
from tests.support import REPOSITORY


def text_of(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


WHOLE, CORE = (
    tomllib.loads(text_of(name))["project"] for name in ("pyproject.toml", "packaging/core/pyproject.toml")
)


def test_the_whole_product_asks_for_all_that_the_core_does():
    assert set(CORE["dependencies"]) < set(WHOLE["dependencies"])
    assert CORE["scripts"] == WHOLE["scripts"]


def test_both_packages_and_the_citation_have_one_version():
    cited = re.search(r"^version: (.+)$", text_of("CITATION.cff"), re.MULTILINE)[1]
    assert CORE["version"] == cited == infoatoms.__version__


def test_each_dependency_is_pinned_to_a_version_that_it_allows():
    pins = dict(re.findall(r"^([\w-]+)==(.+)$", text_of("constraints.txt"), re.MULTILINE))
    for needed in map(Requirement, WHOLE["dependencies"] + WHOLE["optional-dependencies"]["dev"]):
        assert pins[re.sub(r"[._]", "-", needed.name.lower())] in needed.specifier, needed
