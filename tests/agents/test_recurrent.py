import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from infoatoms.agents.delayed_cue import CUE, GO, DelayedCueEnv
from infoatoms.agents.recurrent import Trials, learn, make_agent
from infoatoms.errors import InputError

MAJORITY = [0, 0, 0, 1, 0, 1, 1, 1]


def agent_of(has_memory, seed=0):
    return make_agent(DelayedCueEnv, has_memory, width=4, n_envs=4, seed=seed, n_steps=10, batch_size=40)


def test_the_task_is_a_gymnasium_environment():
    check_env(DelayedCueEnv(MAJORITY, delay=2), skip_render_check=True)


@pytest.mark.parametrize("delay", [0, 2])
def test_bits_appear_in_turn_and_the_go_signal_tells_nothing_of_them(delay):
    shown = Trials(DelayedCueEnv(MAJORITY, delay, noise=0), repeats=1, seed=0).observations
    blank = [0] * delay
    assert shown[:, 0b110, CUE].tolist() == [1, *blank, 1, *blank, -1, *blank, 0]
    assert not shown[:-1, :, GO].any()
    assert shown[-1].tolist() == [[0, 1]] * 8


@pytest.mark.parametrize(("pattern", "action"), [(0b011, 1), (0b011, 0), (0b100, 0), (0b100, 1)])
def test_only_the_last_action_is_rewarded_and_by_the_gate(pattern, action):
    env = DelayedCueEnv(MAJORITY)
    env.reset(seed=0, options={"pattern": pattern})
    *before, last = (env.step(action)[1:3] for _ in range(env.n_steps))
    assert before == [(0, False)] * 6
    assert last == (1 if action == MAJORITY[pattern] else -1, True)


@pytest.mark.parametrize("options", [{"gate": [0, 1, 1]}, {"gate": []}, {"delay": -1}, {"noise": -0.1}])
def test_an_impossible_task_is_refused(options):
    with pytest.raises(InputError):
        DelayedCueEnv(**options)


def test_a_row_pairs_a_cue_with_the_memory_that_it_meets():
    trials, policy = Trials(DelayedCueEnv(), repeats=3, seed=0), agent_of(has_memory=True).policy
    recording = trials.record(policy, seed=0)
    with torch.no_grad():
        outputs = policy.lstm_actor(torch.from_numpy(trials.observations))[0].numpy()
    assert not recording.where(step=0)["memory"].any()
    for step in range(1, 5):
        rows = recording.where(step=step)
        np.testing.assert_allclose(rows["memory"], outputs[step - 1], atol=1e-6)
        np.testing.assert_array_equal(rows["cue"][:, 0], trials.observations[step, :, CUE])


def test_neighbouring_seeds_train_on_different_episodes():
    first, second = (agent_of(has_memory=False, seed=seed).env.reset()[:, CUE] for seed in (0, 1))
    assert not set(first) & set(second)


def test_training_never_passes_its_cap():
    trials = Trials(DelayedCueEnv(), repeats=1, seed=0)
    assert [steps for steps, _ in learn(agent_of(has_memory=False), trials, max_steps=100)] == [0, 40, 80]
