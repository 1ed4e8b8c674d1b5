import json

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from safetensors.torch import load_file
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy

from infoatoms.agents import load_policy, save_policy
from infoatoms.agents.policies import policy_options
from infoatoms.errors import InputError


def model_of(env="CartPole-v1", scale=None, seed=0):
    return PPO("MlpPolicy", env, policy_kwargs=policy_options([5, 3], "elu", scale), seed=seed, device="cpu")


@pytest.mark.parametrize(("env", "scale"), [("CartPole-v1", [1, 0.1, 3, 0.5]), ("Pendulum-v1", None)])
def test_a_loaded_policy_is_the_saved_one(env, scale, tmp_path):
    policy = model_of(env, scale).policy
    weights, description = save_policy(tmp_path / "step-1.5", policy, {"seed": 0})
    loaded = load_policy(weights)
    observations = torch.randn(20, *policy.observation_space.shape)
    for ours, theirs in zip(loaded(observations, True), policy(observations, True), strict=True):
        assert torch.equal(ours, theirs)
    assert (loaded.observation_space, loaded.action_space) == (policy.observation_space, policy.action_space)
    assert json.loads(description.read_text(), parse_constant=pytest.fail)["details"] == {"seed": 0}


def test_the_weights_are_a_plain_stable_baselines_state_dict(tmp_path):
    saved, other = model_of(), model_of(seed=1)
    other.policy.load_state_dict(load_file(save_policy(tmp_path / "policy", saved.policy)[0]))
    np.testing.assert_array_equal(other.policy.parameters_to_vector(), saved.policy.parameters_to_vector())


DAMAGE = {
    "damaged": lambda weights, description: weights.write_bytes(weights.read_bytes()[:100]),
    "There is no": lambda weights, description: description.unlink(),
    "not what": lambda _, path: path.write_text(path.read_text().replace("  5,", "  6,")),
    "Upgrade": lambda _, path: path.write_text(path.read_text().replace('version": 1', 'version": 2')),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_checkpoint_is_refused_with_the_cause(message, tmp_path):
    DAMAGE[message](*save_policy(tmp_path / "policy", model_of().policy))
    with pytest.raises(InputError, match=message):
        load_policy(tmp_path / "policy")


def test_a_policy_that_could_not_be_rebuilt_is_not_saved(tmp_path):
    model = PPO("MlpPolicy", gymnasium.make("Pendulum-v1"), use_sde=True, device="cpu")
    with pytest.raises(InputError, match="plain MlpPolicy"):
        save_policy(tmp_path / "policy", model.policy)
    assert not list(tmp_path.iterdir())


def test_a_policy_on_raw_pixels_is_not_saved_since_loading_would_rescale_them(tmp_path):
    pixels = spaces.Box(0, 255, (3, 4, 4), np.uint8)
    policy = ActorCriticPolicy(pixels, spaces.Discrete(2), lambda _: 0.0, normalize_images=False)
    with pytest.raises(InputError, match="model's own `save`"):
        save_policy(tmp_path / "agent", policy)
