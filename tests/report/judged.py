"""A results folder with a claim of each verdict, and the page made from it."""

import base64
import io
import re

import pandas as pd

from infoatoms.experiment.claims.stored import claims_file
from infoatoms.experiment.units import Workspace
from infoatoms.files import write_json
from infoatoms.report.page import write_report
from tests.claims.planted import planted, verdicts

EFFECTS = {
    "main": {"a": 1, "c": 1, "d": 0, "b": 0},
    "mild": {"a": 0.8, "c": 0.8, "d": 0, "b": 0},
    "harsh": {"a": 0.5, "c": -0.5, "d": 0, "b": 0},
}
CONTROLS = {name: {"binning": name} for name in ("mild", "harsh")}
CLAIMS = [
    {"says": "A has more synergy.", "paper": "Doe (2020), A title", "cites": "figure 3"},
    {"says": "C has more.", "plus": [{"condition": "c"}], "by_construction": {"harsh": "It flips C."}},
    {"says": "D has more.", "plus": [{"condition": "d"}], "paper": "Doe (2020), A title"},
    {"says": "E has more.", "plus": [{"condition": "e"}]},
    {"says": "Nobody looked.", "where": {"study": "other"}},
]


def judged_lab(folder, claims=CLAIMS):
    workspace = Workspace(folder)
    table = pd.concat(planted(means, range(12), binning=name) for name, means in EFFECTS.items())
    write_json(claims_file(workspace), verdicts(claims, table, CONTROLS))
    return write_report(workspace, [])


def downloads(page):
    found = re.findall(r'download="([^"]+)" href="data:text/csv;base64,([^"]+)"', page)
    return {name: pd.read_csv(io.BytesIO(base64.b64decode(content))) for name, content in found}


def text_of(html):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.DOTALL).split())
