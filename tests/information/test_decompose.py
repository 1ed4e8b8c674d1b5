from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from infoatoms.information import Measure, decompose, decompose_measures, lattice
from infoatoms.information.data.subsets import select
from infoatoms.information.data.symbols import as_symbols
from infoatoms.information.kernels import counters, dispatch, threads
from infoatoms.information.measures import outcomes, problems
from tests.information import plain

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
DISCRETE_MEASURES = ["imin", "mmi", "sx", "ccs", "broja"]


def dependent_sample(n_rows, n_sources, n_symbols, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    sources = rng.integers(n_symbols, size=(n_rows, n_sources))
    return sources, (
        sources[:, 0] * sources[:, 1] + rng.integers(n_classes // 2 + 1, size=n_rows)
    ) % n_classes


def assert_matches_the_definitions(sources, target, order):
    for measure, result in decompose_measures(sources, target, order).items():
        for row in result.to_frame().iloc[:: max(1, len(result.subsets) // 3)].to_dict("records"):
            expected = plain.atoms(sources[:, row["sources"]], target, measure)
            assert {quantity: row[quantity] for quantity in expected} == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ([0, 1, 1, 0], [1, 0, 0, 1]),
        ([0, 0, 1, 1], [0, 0, 1, 1]),
        ([0, 0, 0, 1], [0.5, 0.311278, 0, 0.811278]),
    ],
    ids=["xor", "unq", "and"],
)
def test_gates_have_the_atoms_of_williams_and_beer(target, expected):
    assert list(decompose(BITS, target).to_dict().values()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("n_rows", "n_sources", "n_symbols", "n_classes", "order"),
    [
        (300, 5, 4, 3, 2),
        (300, 5, 4, 400, 2),
        (300, 6, 3, 40, 3),
        (200, 7, 2, 5, None),
        (900, 3, 700, 6, 2),
        (900, 3, 700, 6, None),
    ],
)
def test_histograms_match_the_definitions(n_rows, n_sources, n_symbols, n_classes, order):
    assert_matches_the_definitions(*dependent_sample(n_rows, n_sources, n_symbols, n_classes), order)


@pytest.mark.parametrize("n_classes", [3, 1000], ids=["large classes", "small classes and a few large"])
@pytest.mark.parametrize("n_symbols", [2, 3, 4, 6])
def test_packed_bits_give_what_histograms_give(n_symbols, n_classes, monkeypatch):
    sources, target = dependent_sample(30_011, 9 if n_symbols % 2 else 35, n_symbols, n_classes)
    target[-9000:] = np.repeat([0, 700, 701, 702, 703], [8486, 63, 64, 65, 322])
    sources[:, 3], sources[:, 4], sources[:, 5], target[7] = 0, 1, 1, 9  # dead, saturated, and a class of one
    monkeypatch.setattr(counters, "_CACHED_BYTES", 20_000)
    found = {}
    for packing in (True, False):
        monkeypatch.setattr(dispatch, "_packing_pays", lambda *_, packing=packing: packing)
        found[packing] = decompose(sources, target).atoms
    np.testing.assert_allclose(found[True], found[False], rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("order", "measure"),
    [(2, "imin"), (3, "imin"), (4, "mmi"), (2, "broja"), (2, "ccs"), (3, "ccs"), (2, "sx"), (3, "sx")],
)
def test_blocks_of_tables_give_what_each_subsets_own_rows_give(order, measure, monkeypatch):
    sources, target = dependent_sample(900, 5, 3, 4)
    sources[:, 2] = 2 * (sources[:, 0] > 1)  # empty cells, and a symbol that never occurs
    monkeypatch.setattr(counters, "_CELLS_PER_BLOCK", 150)
    monkeypatch.setattr(problems, "_OUTCOMES_PER_STACK", 300)
    monkeypatch.setattr(outcomes, "_OUTCOMES_PER_CHUNK", 50)
    from_tables = decompose(sources, target, order, measure).atoms
    monkeypatch.setattr(dispatch, "_LARGEST_TABLE", 0)
    tolerance = 1e-6 if measure == "broja" else 1e-8  # its solver's
    np.testing.assert_allclose(from_tables, decompose(sources, target, order, measure).atoms, atol=tolerance)


@pytest.mark.parametrize(
    ("n_sources", "order", "n_symbols"),
    [(3, 1, 20), (40, 1, 4), (40, 2, 4), (40, 1, 3), (40, 2, 6), (4, 3, 2)],
)
def test_tables_summed_over_blocks_tell_what_the_blocks_rows_tell(n_sources, order, n_symbols):
    sources, target = dependent_sample(3000, n_sources, n_symbols, 3)
    blocks = np.arange(3000) % 4
    target[1] = 3  # a class that only one block has
    selection = select(n_sources, None, 2)
    problem = problems.DiscreteProblem(("imin",), selection, 3000, as_symbols(sources, "sources"), target, 4)
    groups = np.array(list(combinations(range(n_sources), order)))
    unions = np.array([[True, True, False, False], [False, False, True, True]])
    for summed, union in zip(problem.information_in(groups, blocks, unions), unions, strict=True):
        np.testing.assert_allclose(summed, problem.information(groups, union[blocks]), atol=1e-12)


def test_an_own_measure_sees_one_distribution_at_a_time():
    sources, target = dependent_sample(300, 4, 3, 4)
    least = Measure(lambda seen: seen.nodes.lowest(seen.local_information @ seen.probabilities))
    expected = decompose(sources, target, measure="mmi").atoms
    np.testing.assert_allclose(decompose(sources, target, measure=least).atoms, expected, atol=1e-12)


def test_joint_codes_of_wide_layers_do_not_overflow():
    # Rows differ only in single columns, some of which a wrapped 64-bit code would lose.
    rng = np.random.default_rng(0)
    layer = np.vstack([np.eye(100, dtype=int) * 3, np.full(100, 3)])[rng.integers(101, size=400)]
    assert_matches_the_definitions(layer[:, :64], rng.integers(3, size=400), None)
    assert_matches_the_definitions(rng.integers(4, size=(400, 3)), layer, 2)


@pytest.mark.parametrize("order", [2, 3])
def test_threads_do_not_change_the_result(order, monkeypatch):
    sources, target = dependent_sample(3000, 8, 4, 4)
    expected = decompose(sources, target, order).atoms
    monkeypatch.setattr(threads, "_STEPS_PER_THREAD", 1)
    monkeypatch.setattr(threads.numba, "get_num_threads", lambda: 3)
    with ThreadPoolExecutor(2) as callers:
        for result in callers.map(lambda _: decompose(sources, target, order), range(2)):
            np.testing.assert_array_equal(result.atoms, expected)


@pytest.mark.parametrize("measure", DISCRETE_MEASURES)
@given(sample=plain.samples())
def test_atoms_sum_to_the_mutual_information(measure, sample):
    sources, target = sample[0][:, : {"broja": 2, "ccs": 3}.get(measure)], sample[1]
    assert sum(lattice(sources, target, measure).atoms.values()) == pytest.approx(
        plain.shares(sources, target).sum(), abs=1e-9
    )


@pytest.mark.parametrize("measure", DISCRETE_MEASURES)
@given(sample=plain.samples())
def test_relabelling_symbols_and_reordering_rows_change_nothing(measure, sample):
    sources, target = sample
    rows, labels = np.random.default_rng(0).permutation(len(target)), np.array([10**15, -7, 3])
    moved = decompose(labels[sources[rows]], np.array(["c", "a", "b"])[target[rows]], measure=measure)
    np.testing.assert_allclose(moved.atoms, decompose(sources, target, measure=measure).atoms, atol=1e-6)


@pytest.mark.parametrize("measure", ["imin", "mmi"])
@given(sample=plain.samples())
def test_closed_forms_agree_with_the_lattice(measure, sample):
    bottom, *_, top = atoms = list(lattice(*sample, measure).atoms.values())
    result = decompose(*sample, None, measure)
    assert [result.redundancy, result.synergy] == pytest.approx([bottom, top], abs=1e-10)
    assert min(atoms) >= 0


def test_lattices_have_4_18_and_166_nodes_joined_by_their_covers():
    sources, target = dependent_sample(50, 4, 2, 2)
    assert [len(lattice(sources[:, :n], target).atoms) for n in (2, 3, 4)] == [4, 18, 166]
    expected = {("{0}{1}", "{0}"), ("{0}{1}", "{1}"), ("{0}", "{0,1}"), ("{1}", "{0,1}")}
    assert set(lattice(BITS, [0, 1, 1, 0]).covers) == expected


def test_a_group_of_columns_is_one_source():
    sources, target = dependent_sample(200, 5, 3, 4)
    joined = np.column_stack(
        (sources[:, 0] * 3 + sources[:, 2], sources[:, 1], sources[:, 3] * 3 + sources[:, 4])
    )
    frame = pd.DataFrame(sources, columns=list("abcde"))
    result = decompose(frame, target, groups={"left": ["a", "c"], "middle": "b", "right": range(3, 5)})
    np.testing.assert_allclose(result.atoms, decompose(joined, target).atoms, atol=1e-12)
    assert result.to_frame()["sources"][0] == ("left", "middle")
    grouped = lattice(sources, target, groups=[[0, 2], [1], [3, 4]])
    assert grouped.atoms == pytest.approx(lattice(joined, target).atoms)


def test_chosen_and_sampled_subsets_are_rows_of_the_whole_result():
    sources, target = dependent_sample(200, 9, 3, 4)
    whole = dict(
        zip(combinations(range(9), 3), decompose(sources, target, 3).per_subset("synergy"), strict=True)
    )
    sampled = [
        decompose(sources, target, 3, sample_subsets=n, seed=s) for n, s in ((9, 1), (9, 1), (9, 2), (50, 1))
    ]
    for result in (*sampled, decompose(sources, target, subsets=[(0, 1, 8), (2, 3, 4)])):
        keys = plain.rows_of(result.subsets)
        assert len(set(keys)) == len(keys)
        assert result.per_subset("synergy") == pytest.approx([whole[key] for key in keys])
    assert sampled[0].synergy == sampled[1].synergy != sampled[2].synergy


def test_units_get_the_mean_over_their_subsets_and_their_own_unique_part():
    sources = np.column_stack((BITS, [0, 1, 1, 0], [5, 5, 5, 5]))
    result = decompose(sources, [0, 1, 1, 0], subsets=[(0, 1), (0, 2)])
    np.testing.assert_array_equal(result.per_unit("synergy"), [0.5, 1, 0, np.nan])
    np.testing.assert_array_equal(result.per_unit("unique"), [0, 0, 1, np.nan])
    assert result.per_unit("normalised_unique")[:3].tolist() == [0, 0, 1]


def test_normalising_divides_subset_by_subset_and_counts_no_information_as_zero():
    result = decompose(np.column_stack((BITS, np.zeros((4, 2), int))), [0, 1, 2, 3], subsets=[(0, 1), (2, 3)])
    assert (result.synergy, result.normalised.synergy) == (0.5, 0.25)
    assert result.to_frame()["normalised_synergy"].tolist() == [0.5, 0]
