"""The engine against stored output of SPM12 r7771."""

import numpy as np
import pytest

from infoatoms.active_inference import Model, Settings, simulate
from tests.active_inference.traces import Replay, in_spm_names, model_of

WORD_GROUPS = [f"word_{lesion}_{spurious}" for lesion in ("control", "B", "A", "AB") for spurious in "YN"]
VIOLATIONS = [f"violation_{lesion}_N" for lesion in ("control", "B", "A", "AB")]
SEQUENCES = [*WORD_GROUPS, "word_control_Y_late", "word_control_Y_released", "tmaze", "random"]
INPUTS = ("process_", "counts_", "C_", "D_", "s_given", "o_given", "u_given", "uniforms", "lfp", "mmn")

# What `spm_MDP_VB_X` of SPM12 r7771 (Wellcome Centre for Human Neuroimaging) gives for its T-maze, in three
# trials in which the agent visits the cue and then the reward. A row is a trial, and a column an epoch.
T_MAZE_PRECISION = [
    [0.98004949, 0.98131372, 0.99999971],
    [0.96498507, 0.98131244, 0.99999971],
    [0.98004933, 0.98131372, 0.99999971],
]
T_MAZE_FREE_ENERGY = [
    [0.90626131, 2.34953255, 1.27423966],
    [0.91725383, 2.46101564, 1.38572267],
    [0.90608235, 2.34935636, 1.27406346],
]
# At the start of the second trial, by the policy's first place: centre, left, right, or cue and then left.
T_MAZE_EXPECTED_FREE_ENERGY = {0: 25.32416305, 4: 22.66001851, 5: 21.61470446, 7: 22.21802388}


def t_maze():
    """The places are the centre, two arms that cannot be left, and a cue that shows the rewarded arm."""
    sight = np.eye(5)[:, [[0, 0], [1, 1], [2, 2], [3, 4]]]
    reward = np.zeros((3, 4, 2))
    reward[0, [0, 3]] = 1
    reward[1:, 1], reward[1:, 2] = [[0.98, 0.02], [0.02, 0.98]], [[0.02, 0.98], [0.98, 0.02]]
    moves = np.eye(4)[:, [range(4), [1] * 4, [2] * 4, range(4)]]
    visits = [[0, 0, 0, 0, 1, 2, 3, 3, 3, 3], [0, 1, 2, 3, 1, 2, 0, 1, 2, 3]]
    return Model(
        likelihood=[sight, reward],
        transitions=[moves, np.eye(2)],
        initial_states=[np.ones(4), np.ones(2)],
        preferences=[[-1, 0, 0, 0, 0], [0, 6, -6]],
        policies=[[(place, 0) for place in step] for step in visits],
        initial_counts=[[128, 1, 1, 1], [2, 2]],
        settings=Settings(time_constant=12),
    )


def test_the_t_maze_gives_spms_precision_and_free_energies():
    left, right = [(0, 0), (3, 0), (1, 1)], [(0, 0), (4, 0), (2, 1)]
    history = simulate(t_maze(), 3, outcomes=[right, left, right], traces=["policies"])
    np.testing.assert_allclose(history.precision[0], T_MAZE_PRECISION, rtol=0, atol=2e-8)
    np.testing.assert_allclose(history.total_free_energy[0], T_MAZE_FREE_ENERGY, rtol=0, atol=2e-8)
    for policy, value in T_MAZE_EXPECTED_FREE_ENERGY.items():
        assert history.expected_free_energy[0, 1, 0, policy] == pytest.approx(value, abs=2e-8)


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
