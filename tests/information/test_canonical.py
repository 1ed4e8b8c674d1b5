"""Every measure against the lattices that dit and SxPID give for the canonical distributions."""

import json

import numpy as np
import pytest

from infoatoms.information import decompose, lattice


def cases(reference, measure):
    distributions = json.loads((reference / "pid" / "canonical.json").read_text())["distributions"]
    found = [entry for entry in distributions if measure in entry["measures"]]
    assert len(found) >= 12
    for entry in found:
        rows = np.repeat(entry["outcomes"], entry["counts"], axis=0)
        yield entry["name"], rows[:, :-1], rows[:, -1], entry["measures"][measure]


@pytest.mark.parametrize("measure", ["imin", "mmi", "sx", "ccs", "broja"])
class TestCanonical:
    def test_every_node_matches(self, reference, measure):
        for name, sources, target, expected in cases(reference, measure):
            result = lattice(sources, target, measure)
            assert result.redundancy == pytest.approx(expected["redundancy"], abs=expected["tolerance"]), name
            assert result.atoms == pytest.approx(expected["atoms"], abs=expected["tolerance"]), name

    def test_full_order_gives_the_top_bottom_and_single_source_atoms(self, reference, measure):
        for name, sources, target, expected in cases(reference, measure):
            result, atoms = decompose(sources, target, None, measure), expected["atoms"]
            numbers = [str(source) for source in range(sources.shape[1])]
            nodes = [",".join(numbers), "}{".join(numbers), *numbers]
            ours = [result.synergy, result.redundancy, *result.per_unit("unique")]
            assert ours == pytest.approx(
                [atoms[f"{{{node}}}"] for node in nodes], abs=expected["tolerance"]
            ), name


def test_broja_does_not_depend_on_what_was_solved_before():
    first, second = np.random.default_rng(0).integers(3, size=(2, 500, 3))
    binary = first % 2

    def atoms(rows):
        return lattice(rows[:, :2], rows[:, 2], "broja").atoms

    _, afresh, other, again = map(atoms, (binary, first, second, first))
    assert afresh == again != other
