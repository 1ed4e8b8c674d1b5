"""What users call is in the API reference, in one style. The examples themselves run as doctests."""

import importlib
import inspect
import pkgutil
import re

import pytest
from numpydoc.docscrape import NumpyDocString

from tests.support import REPOSITORY

PACKAGES = ["", ".information", ".recordings", ".networks", ".active_inference", ".arena", ".agents"]
PACKAGES += [".experiment", ".report"]


def public_names():
    found = {}
    for package in PACKAGES:
        module = importlib.import_module("infoatoms" + package)
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception)):
                found[f"{value.__module__}.{name}"] = value
    return found


def public_methods(owner):
    for name, member in inspect.getmembers(owner, inspect.isroutine):
        if not name.startswith("_") and (getattr(member, "__module__", None) or "").startswith("infoatoms"):
            yield name, member


def undocumented(value, sections):
    """The parameters that no section describes."""
    parsed = NumpyDocString(inspect.getdoc(value) or "")
    entries = [entry for section in sections for entry in parsed[section] if entry.desc]
    described = {name.strip(" *\\") for entry in entries for name in entry.name.split(",")}
    taken = {name for name in inspect.signature(value).parameters if not name.startswith("_")}
    return taken - described - {"self"}


PUBLIC = public_names()


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isfunction(value)])
def test_a_function_gives_its_parameters_its_result_and_an_example(name):
    function = PUBLIC[name]
    parsed = NumpyDocString(inspect.getdoc(function))
    assert undocumented(function, ["Parameters"]) == set()
    returns_nothing = inspect.signature(function).return_annotation in (None, "None")
    assert parsed["Returns"] or parsed["Yields"] or returns_nothing
    assert ">>>" in "".join(parsed["Examples"])


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isclass(value)])
def test_a_class_gives_its_fields_and_an_example_and_describes_its_methods(name):
    owner = PUBLIC[name]
    assert undocumented(owner, ["Parameters", "Attributes"]) == set()
    assert ">>>" in "".join(NumpyDocString(inspect.getdoc(owner))["Examples"])
    assert [method for method, member in public_methods(owner) if not inspect.getdoc(member)] == []


def test_every_public_name_is_in_the_reference():
    pages = "".join(page.read_text() for page in REPOSITORY.glob("docs/reference/*.md"))
    listed = [pkgutil.resolve_name(name) for name in re.findall(r"^\.\. auto\w+:: (\S+)", pages, re.M)]
    assert [name for name, value in PUBLIC.items() if value not in listed] == []
