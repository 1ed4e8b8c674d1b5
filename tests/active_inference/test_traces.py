"""The engine against stored output of SPM12 r7771."""

import numpy as np
import pytest

from infoatoms.active_inference import simulate
from tests.active_inference.traces import Replay, in_spm_names, model_of

WORD_GROUPS = [f"word_{lesion}_{spurious}" for lesion in ("control", "B", "A", "AB") for spurious in "YN"]
VIOLATIONS = [f"violation_{lesion}_N" for lesion in ("control", "B", "A", "AB")]
SEQUENCES = [*WORD_GROUPS, "word_control_Y_late", "word_control_Y_released", "tmaze", "random"]
INPUTS = ("process_", "counts_", "C_", "D_", "s_given", "o_given", "u_given", "uniforms", "lfp", "mmn")


def read(reference, name):
    with np.load(reference / "active-inference" / f"{name}.npz") as trace:
        return dict(trace)


def assert_matches(history, trace):
    ours = in_spm_names(history)
    outputs = [key for key in trace if trace[key].ndim > 1 and key != "V" and not key.startswith(INPUTS)]
    assert len(outputs) > 20
    for key in outputs:
        found = ours[key].reshape(-1, *ours[key].shape[2:])
        np.testing.assert_allclose(found, trace[key], rtol=0, atol=1e-8, err_msg=key)


@pytest.mark.parametrize("name", SEQUENCES)
def test_the_same_random_numbers_give_every_value_of_the_trace(reference, name):
    trace = read(reference, name)
    numbers = Replay(trace["uniforms"])
    given = {"states": trace["s_given"], "outcomes": trace["o_given"], "actions": trace["u_given"]}
    assert_matches(simulate(model_of(trace), len(trace["s"]), [numbers], traces=True, **given), trace)
    assert len(numbers.left) == 0


@pytest.mark.parametrize("name", ["tmaze", "random"])
def test_fixing_every_event_gives_the_trace_whatever_the_seed(reference, name):
    trace = read(reference, name)
    given = {"states": trace["s"], "outcomes": trace["o"], "actions": trace["u"]}
    assert_matches(simulate(model_of(trace), len(trace["s"]), [99], traces=True, **given), trace)


@pytest.mark.parametrize("name", WORD_GROUPS)
def test_seed_one_is_the_first_subject(reference, name):
    trace = read(reference, name)
    history = simulate(model_of(trace), trials=10, seeds=[1, 2, 3])
    np.testing.assert_allclose(history.precision[0], trace["w"], rtol=0, atol=1e-8)
    np.testing.assert_array_equal(history.states[0], trace["s"])


@pytest.mark.parametrize("name", VIOLATIONS)
def test_violations_give_the_stored_field_potentials(reference, name):
    trace = read(reference, name)
    given = {"states": trace["s"][:, None], "outcomes": trace["o"][:, None], "actions": trace["u"][:, None]}
    history = simulate(model_of(trace), seeds=[1, 1], traces=True, **given)
    assert_matches(history, trace)
    np.testing.assert_allclose(history.field_potentials[1][:, 0, :, :, 2, 1], trace["lfp"], rtol=0, atol=1e-8)
