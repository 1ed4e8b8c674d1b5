import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from infoatoms.active_inference import Model, Settings, simulate
from infoatoms.errors import InputError
from tests.active_inference.models import random_model
from tests.active_inference.plain import PlainTrial


@given(
    seed=st.integers(0, 1000),
    levels=st.lists(st.integers(1, 4), min_size=1, max_size=4),
    outcomes=st.lists(st.integers(1, 5), min_size=1, max_size=3),
    epochs=st.integers(1, 4),
    policies=st.integers(1, 3),
    counts=st.booleans(),
    tau=st.sampled_from([2, 3.5, 4, 8, 32]),
    reset=st.sampled_from([1, 3, 4]),
)
@example(seed=1, levels=[9, 2], outcomes=[11], epochs=2, policies=11, counts=True, tau=4, reset=4)
@example(seed=2, levels=[2, 35], outcomes=[3], epochs=3, policies=5, counts=True, tau=4, reset=4)
def test_any_model_agrees_with_a_plain_implementation(
    seed, levels, outcomes, epochs, policies, counts, tau, reset
):
    settings = Settings(time_constant=tau, belief_reset=reset, pruning_window=1.5)
    model = random_model(seed, levels, outcomes, epochs, policies, counts, settings=settings)
    history = simulate(model, seeds=[5, seed], traces=["policies"])
    plain = PlainTrial(model, history.outcomes[1, 0])
    np.testing.assert_allclose(-history.policy_free_energy[1, 0], plain.F, atol=1e-9)
    np.testing.assert_allclose(-history.expected_free_energy[1, 0], plain.G, atol=1e-9)
    np.testing.assert_allclose(history.policy_posterior[1, 0], plain.R, atol=1e-9)
    np.testing.assert_allclose(history.precision[1, 0], plain.w, atol=1e-9)
    for f, beliefs in enumerate(history.policy_beliefs):
        np.testing.assert_allclose(
            beliefs[1, 0], [[epoch[f] for epoch in policy] for policy in plain.x], atol=1e-9
        )


def test_a_wide_factor_with_sparse_transitions_agrees_with_a_plain_implementation():
    moves = np.stack([4 * np.eye(41, k=shift) + np.eye(41, k=1) for shift in (-3, 5)], axis=-1)
    model = random_model(levels=[41], policies=4, counts=False).replace(transitions=[moves])
    history = simulate(model, seeds=[1, 2], traces=["policies"])
    plain = PlainTrial(model, history.outcomes[1, 0])
    np.testing.assert_allclose(-history.policy_free_energy[1, 0], plain.F, atol=1e-9)


def test_a_subject_depends_on_neither_its_company_nor_threads_nor_traces():
    model = random_model(levels=(5, 4, 3))
    together = simulate(model, 4, range(150), threads=3)
    alone = simulate(model, 4, [137], traces=True)
    np.testing.assert_array_equal(together.precision[137], alone.precision[0])
    np.testing.assert_array_equal(together.terms().cost[137], alone.terms().cost[0])
    np.testing.assert_array_equal(together.precision, simulate(model, 4, range(150), threads=1).precision)


def test_a_run_continues_from_its_learned_models_and_generators():
    model, generators = random_model(), [np.random.RandomState(seed) for seed in (1, 2)]
    rest = simulate(simulate(model, 30, generators).learned_models(), 70, generators)
    whole = simulate(model, 100, [1, 2], keep_last=70)
    assert whole.trials == range(30, 100)
    np.testing.assert_array_equal(rest.precision, whole.precision)


def test_the_world_draws_with_its_own_probabilities():
    model = Model(
        likelihood=[[[9, 0], [1, 5]]],
        transitions=[[[1, 1], [0, 1]]],
        initial_states=[[1, 3]],
        policies=[[[0]]],
    )
    history = simulate(model, 500, range(20))
    first, second = history.states[..., 0, 0], history.states[..., 1, 0]
    assert first.mean() == pytest.approx(0.75, abs=0.02)
    assert second[first == 1].mean() == pytest.approx(0.5, abs=0.02)
    assert not second[first == 0].any()
    assert history.outcomes[..., 0, 0][first == 0].mean() == pytest.approx(0.1, abs=0.02)


def test_memory_does_not_grow_with_trials_that_are_not_kept():
    def peak(trials):
        tracemalloc.start()
        simulate(model, trials, range(4), keep_last=5)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    model = random_model()
    simulate(model)
    assert peak(8000) < 2 * peak(200)  # the peak varies by half from call to call


def test_running_beliefs_are_where_each_epochs_firing_ends():
    history = simulate(random_model(), 2, traces=True)
    for beliefs, rates in zip(history.running_beliefs, history.firing_rates, strict=True):
        np.testing.assert_allclose(beliefs, rates[:, :, :, -1], atol=1e-12)


def test_tables_carry_the_models_names_and_the_seeds():
    model = random_model(factors={"place": "abc", "key": ["no", "yes"]}, modalities=["sight", "sound"])
    history = simulate(model, 2, [7, 9], states=[[2, 1], [-1, -1], [-1, -1]], traces="beliefs")
    row = history.to_frame().loc[9, 1, 0]
    assert (row["state: place"], row["state: key"]) == ("c", "yes")
    assert row["action: key"] == history.actions[1, 1, 0, 1]
    assert history.beliefs_frame("key").loc[(9, 0, 2), "yes"] == history.beliefs[1][1, 0, 2, 1]


def test_a_missing_trace_says_how_to_get_it():
    with pytest.raises(InputError, match=r"traces=\['signals'\]"):
        _ = simulate(random_model()).dopamine


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials is 0"),
        ({"trials": 2.5}, "trials is 2.5"),
        ({"seeds": 3}, "one seed for each subject"),
        ({"seeds": [-1]}, "A seed is -1"),
        ({"seeds": [np.random.RandomState(0)] * 2}, "same RandomState twice"),
        ({"traces": ["spikes"]}, "no trace 'spikes'"),
        (
            {"states": np.zeros((2, 2))},
            r"states has shape \(2, 2\); expected \(subject, trial, epoch, factor\)",
        ),
        ({"outcomes": [[0, 0], [0, 2], [0, 0]]}, r"outcomes\[\.\.\., 1\] has 2 at \(epoch 1\).*-1 to 1"),
        ({"actions": [[0, -1], [0, 0]]}, "for some factors"),
        ({"trials": 10**12}, "limit is 16 GiB"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        simulate(random_model(), **options)


def test_subjects_with_different_worlds_cannot_run_together():
    with pytest.raises(InputError, match=r"model\[1\] and model\[0\] differ in initial_states"):
        simulate([random_model(0), random_model(1)], seeds=[1, 2])


@pytest.mark.system
def test_a_processor_without_vector_extensions_gets_the_same_results(tmp_path):
    script = (
        "from infoatoms.active_inference import simulate;"
        "from tests.active_inference.models import random_model;"
        "print(*simulate(random_model(), 5).precision.ravel())"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, check=True
    ).stdout
    np.testing.assert_allclose(np.array(output.split(), float), simulate(random_model(), 5).precision.ravel())
