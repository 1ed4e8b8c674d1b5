"""Every discrete measure against outside numbers that the repository holds. The table credits them."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from infoatoms.information import decompose, lattice, phi_id

KNOWN = tomllib.loads(Path(__file__).with_name("known_values.toml").read_text(encoding="utf-8"))
TOLERANCE = 2e-6  # the table's rounding, and the solvers of BROJA and CCS


def digits(rows):
    return np.array([list(map(int, row)) for row in rows.split()])


def bits(counts):
    width = len(counts).bit_length() - 1
    return np.repeat(list(np.ndindex((2,) * width)), counts, axis=0)


@pytest.mark.parametrize(
    ("name", "measure"),
    [(name, measure) for name, case in KNOWN["lattices"].items() for measure in case["measures"]],
)
def test_a_lattice_has_the_atoms_that_other_programs_give(name, measure):
    case = KNOWN["lattices"][name]
    rows = digits(case["rows"]) if "rows" in case else bits(case["counts"])
    expected = {node: values[case["measures"].index(measure)] for node, values in case["atoms"].items()}
    atoms = lattice(rows[:, :-1], rows[:, -1], measure).atoms
    assert {node: atoms[node] for node in expected} == pytest.approx(expected, abs=TOLERANCE)

    # `decompose` counts in its own way, and gives the ends of the lattice.
    whole, (bottom, *_, top) = decompose(rows[:, :-1], rows[:, -1], None, measure), atoms.values()
    assert [whole.redundancy, whole.synergy] == pytest.approx([bottom, top], abs=TOLERANCE)


def test_phi_id_has_the_atoms_that_syntropyx_gives():
    transitions = bits(KNOWN["phi_id"]["counts"])
    episodes = np.arange(len(transitions)).repeat(2)
    atoms = phi_id(transitions.reshape(-1, 2), episodes=episodes, whole_distribution=True).atoms
    for past in "rxys":
        ours = [atoms[f"{past}->{future}"] for future in "rxys"]
        assert ours == pytest.approx(KNOWN["phi_id"][past], abs=TOLERANCE)


@pytest.mark.parametrize("name", KNOWN["networks"])
def test_a_network_of_procas_has_her_published_values(name):
    network = {"input": "00 01 10 11", **KNOWN["networks"][name]}
    for link, published in network["values"].items():
        sources, target = (digits(network[layer]) for layer in link.split())
        results = [decompose(sources, target, measure=measure) for measure in ("imin", "mmi")]
        ours = [results[0].mutual_information]
        for result in results:
            ours += [result.synergy, result.redundancy, result.normalised.synergy]
        assert ours == pytest.approx(published, abs=TOLERANCE), link
