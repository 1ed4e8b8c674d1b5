import numpy as np
import pandas as pd
import pytest

from benchmarks import bounds, calibration
from benchmarks.systems import System, crossed_systems
from infoatoms.information import QUANTITIES, analyze

RNG = np.random.default_rng(0)
BITS = RNG.integers(2, size=(1000, 2))


def test_a_quick_part_of_the_calibration_keeps_its_bounds():
    systems = [system for system in crossed_systems() if system.n_samples <= 1000][::8]
    table = pd.concat(calibration.calibrate(system, 8, n_surrogates=19) for system in systems)
    nulls = table[table["truth"] == 0]
    assert nulls["significant"].mean() < bounds.MOST_FALSE_ALARMS and nulls["significant"].max() <= 0.25
    assert table["covered"].mean() >= bounds.LEAST_COVERAGE and table["covered"].min() >= 0.75


def test_xor_with_30_percent_of_labels_flipped_is_found_in_1000_samples():
    found = calibration.calibrate(System("noisy XOR", "Gaussian", "independent", 1000), 10, n_surrogates=19)
    assert found.set_index("quantity")["significant"]["synergy"] >= bounds.LEAST_POWER


@pytest.mark.parametrize(
    ("target", "measure", "expected"),
    [
        (BITS[:, 0] ^ BITS[:, 1], "imin", {"synergy"}),
        (BITS[:, 0], "imin", {"unique"}),
        (BITS[:, 0] & BITS[:, 1], "mmi", {"synergy", "redundancy"}),
        (BITS, "imin", {"synergy", "redundancy"}),
        (BITS, "broja", {"unique"}),
    ],
)
def test_just_the_atoms_that_a_gate_has_are_significant(target, measure, expected):
    result = analyze(BITS, target, measure=measure, n_surrogates=19, interval=0.95)
    estimates = {quantity: getattr(result, quantity) for quantity in QUANTITIES[:3]}
    assert {name for name, each in estimates.items() if each.p_value <= 0.05} == expected
    assert {name for name, each in estimates.items() if each.interval[0] > 0} == expected


def test_a_negative_atom_is_significant_too():
    redundancy = analyze(
        BITS, BITS[:, 0] ^ BITS[:, 1], measure="sx", n_surrogates=19, interval=0.95
    ).redundancy
    assert redundancy.p_value == 0.05 and redundancy.interval[0] < np.log2(2 / 3) < redundancy.interval[1] < 0


@pytest.mark.parametrize(
    "options", [{}, {"measure": "mmi"}, {"measure": "gaussian"}, {"order": 3}, {"bins": 4}]
)
def test_a_unit_that_only_restores_what_bins_took_is_no_synergy(options):
    first, noise, other = np.random.default_rng(0).normal(size=(3, 8000))
    sources, target = np.column_stack((first, first + 0.3 * noise)), first > 1
    if "order" in options:
        sources, target = np.column_stack((sources, other)), target ^ (other > 0)
    result = analyze(sources, target, n_surrogates=19, interval=0.95, **options)
    assert result.synergy.p_value > 0.05 and result.synergy.interval[0] <= 0
    assert result.synergy.value > 0.015 if "bins" in options else abs(result.synergy.value) < 0.01
    if "order" not in options:
        assert sum(result.corrected.to_dict().values()) == pytest.approx(2 * result.mutual_information.value)


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_an_interval_excludes_zero_just_when_the_test_rejects_it(level):
    outcomes = set()
    for seed, strength in enumerate(np.linspace(0, 0.8, 12)):
        latents = np.random.default_rng(seed).normal(size=(200, 3))
        result = analyze(
            latents[:, :2], latents @ [strength, strength / 2, 1] > 0, n_surrogates=39, interval=level
        )
        for estimate in (getattr(result, quantity) for quantity in QUANTITIES):
            outcomes.add((estimate.p_value < 1.001 - level, estimate.interval[0] > 0))
    assert outcomes == {(True, True), (False, False)}


def test_correction_gives_no_unique_information_to_four_like_units():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        target = rng.integers(2, size=1000)
        unique = analyze(rng.normal(size=(1000, 4)) + target[:, None], target, 4, n_surrogates=19).unique
        assert unique.p_value > 0.05 and abs(unique.value) < 0.01


def test_one_synergistic_pair_shows_in_the_mean_of_many():
    values = np.random.default_rng(0).normal(size=(2000, 24))
    assert analyze(values, (values[:, 0] > 0) ^ (values[:, 1] > 0), n_surrogates=19).synergy.p_value == 0.05
