from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.envs import SimpleMultiObsEnv
from stable_baselines3.common.vec_env import VecNormalize

from infoatoms import record, record_episodes


def small():
    return {"policy_kwargs": {"net_arch": [6, 5]}, "seed": 0}


@pytest.mark.parametrize(
    "make",
    [
        lambda: PPO("MlpPolicy", "CartPole-v1", **small()),
        lambda: DQN("MlpPolicy", "CartPole-v1", buffer_size=10, **small()),
        lambda: SAC("MlpPolicy", "Pendulum-v1", buffer_size=10, **small()),
        lambda: PPO("MultiInputPolicy", SimpleMultiObsEnv(), **small()),
    ],
)
def test_the_default_layers_of_a_policy_are_those_that_choose_its_action(make):
    model = make()
    recording = record_episodes(model, model.get_env(), n_steps=30)
    assert [values.shape for values in recording.values()][-2:] == [(30, 6), (30, 5)]
    assert recording.labels["action"].shape == (30,)


def test_a_policys_rows_match_its_own_predictions():
    model = PPO("MlpPolicy", "CartPole-v1", **small())
    observations = np.random.default_rng(0).normal(size=(50, 4))
    recording = record(model, observations, ["mlp_extractor.policy_net", "value_net"])
    values = model.policy.predict_values(torch.tensor(observations).float())
    np.testing.assert_allclose(recording["value_net"], values.detach(), atol=1e-6)
    assert recording.labels["action"].tolist() == model.predict(observations, deterministic=True)[0].tolist()


def test_episodes_of_parallel_environments_are_kept_whole():
    model = PPO("MlpPolicy", "CartPole-v1", **small())
    recording = record_episodes(model, make_vec_env("CartPole-v1", 3), "features_extractor", n_steps=300)
    position, speed = recording["features_extractor"].T[:2]
    follows = np.isclose(position[1:], position[:-1] + 0.02 * speed[:-1], atol=1e-6)  # CartPole's own update
    assert follows.tolist() == (np.diff(recording.episodes) == 0).tolist()
    assert recording.episodes.max() > 3


def test_a_normalised_model_sees_normalised_observations():
    envs = VecNormalize(make_vec_env("CartPole-v1"))
    envs.obs_rms.mean[:] = -5
    model = PPO("MlpPolicy", envs, **small())
    recording = record_episodes(model, gymnasium.make("CartPole-v1"), "features_extractor", n_steps=1)
    np.testing.assert_allclose(recording["features_extractor"], 5, atol=0.06)


@pytest.mark.parametrize("algorithm", [PPO, partial(DQN, buffer_size=10)])
def test_a_seed_repeats_the_play(algorithm):
    model = algorithm("MlpPolicy", "CartPole-v1", **small())
    model.exploration_rate = 0.5
    first, again, other = (record_episodes(model, "CartPole-v1", n_steps=60, seed=s) for s in (1, 1, 2))
    assert first == again != other


def test_a_recurrent_policy_keeps_its_memory_within_an_episode_only():
    model = RecurrentPPO("MlpLstmPolicy", "CartPole-v1", seed=0, policy_kwargs={"lstm_hidden_size": 7})
    recording = record_episodes(model, "CartPole-v1", ["features_extractor", "lstm_actor"], n_steps=80)
    memory, starts = None, np.diff(recording.episodes, prepend=-1) > 0
    for row, observation in enumerate(recording["features_extractor"]):
        action, memory = model.predict(observation, memory, starts[row : row + 1], deterministic=True)
        np.testing.assert_allclose(recording["lstm_actor"][row], memory[0].ravel(), atol=1e-6)
        assert recording.labels["action"][row] == action
    assert starts.sum() > 1
