"""FusedPPO's update against Stable-Baselines3's, on the same buffer and minibatch order."""

import copy

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from torch import nn

from infoatoms.agents import DivergenceError, FusedPPO
from infoatoms.agents.policies import policy_options
from infoatoms.arena import ArenaVecEnv

pytestmark = pytest.mark.filterwarnings(
    "error::infoatoms.agents.fused.StockFallbackWarning", "ignore:You have specified a mini-batch size"
)

SCALE = [1.0] * 24 + [0.01] + [0.1] * 3 + [0.025] * 3
THESIS = policy_options([10, 10], "relu")
CASES = {
    "thesis": {"n_steps": 2048, "n_epochs": 10},
    "default 64 tanh": {"policy_kwargs": {}},
    "no hidden layer": {"policy_kwargs": {"net_arch": []}},
    "deep and uneven": {"policy_kwargs": policy_options({"pi": [7, 33, 16, 1], "vf": [17]}, "leaky_relu")},
    "elu, scaled": {"policy_kwargs": policy_options([12, 5], "elu", SCALE)},
    "sigmoid": {"policy_kwargs": policy_options([8], "sigmoid", SCALE)},
    "ragged minibatches": {"n_steps": 67, "n_envs": 3, "batch_size": 50},
    "one minibatch": {"batch_size": 1000},
    "entropy bonus": {"ent_coef": 0.3, "vf_coef": 0.1},
    "tight clipping": {"clip_range": 0.01, "clip_range_vf": 0.05, "learning_rate": 0.001},
    "raw advantages": {"normalize_advantage": False, "max_grad_norm": 1e9},
    "early stop": {"target_kl": 2e-5},
    "schedules": {"learning_rate": lambda left: 1e-3 * left, "clip_range": lambda left: 0.05 * left},
    "other Adam": {"policy_kwargs": {**THESIS, "optimizer_kwargs": {"betas": (0.5, 0.9), "eps": 1e-3}}},
}


def build(kind, n_envs=1, **options):
    options = {"policy_kwargs": THESIS, "n_steps": 256, "n_epochs": 3, **options}
    model = kind("MlpPolicy", ArenaVecEnv("xor2", n_envs), seed=3, device="cpu", **options)
    model.set_logger(Logger(None, []))
    model._current_progress_remaining = 0.6
    return model


def collect(model):
    _, callback = model._setup_learn(model.n_steps, reset_num_timesteps=False)
    model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)
    return model.rollout_buffer


def flat(tensors):
    return torch.cat([tensor.detach().ravel() for tensor in tensors]).numpy()


@pytest.mark.parametrize("options", CASES.values(), ids=CASES)
def test_two_updates_match_stable_baselines(options):
    fused, stock = build(FusedPPO, **options), build(PPO, **options)
    start = flat(stock.policy.parameters())
    for update in range(2):
        stock.rollout_buffer = copy.deepcopy(collect(fused))
        for model in (fused, stock):
            set_random_seed(update)
            model.train()

    ours, theirs = flat(fused.policy.parameters()), flat(stock.policy.parameters())
    assert np.abs(theirs - start).max() > 5e-4
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5)
    assert fused.logger.name_to_value == pytest.approx(stock.logger.name_to_value, rel=1e-3, abs=1e-5)
    for name in ("step", "exp_avg", "exp_avg_sq"):
        ours, theirs = (
            flat(model.policy.optimizer.state[each][name] for each in model.policy.parameters())
            for model in (fused, stock)
        )
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-3 * np.abs(theirs).max())


def test_the_kl_limit_stops_an_update_early():
    model = build(FusedPPO, **CASES["early stop"])
    model.learn(256)
    assert 0 < next(iter(model.policy.optimizer.state.values()))["step"] < 3 * 4


@pytest.mark.parametrize("case", ["thesis", "default 64 tanh", "elu, scaled", "ragged minibatches"])
def test_a_rollout_has_the_values_probabilities_and_advantages_of_stable_baselines(case):
    model = build(FusedPPO, gamma=0.97, gae_lambda=0.9, **CASES[case]).learn(1)
    ours = collect(model)
    theirs = copy.deepcopy(ours)
    with torch.no_grad():
        observations = torch.as_tensor(ours.observations).flatten(0, 1)
        values, log_probs, _ = model.policy.evaluate_actions(
            observations, torch.as_tensor(ours.actions).ravel()
        )
        last_values = model.policy.predict_values(torch.as_tensor(model._last_obs))
    theirs.values = values.numpy().reshape(ours.values.shape)
    theirs.compute_returns_and_advantage(last_values, model._last_episode_starts)

    np.testing.assert_allclose(ours.log_probs.ravel(), log_probs, atol=1e-5)
    for name in ("values", "advantages", "returns"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-5, atol=1e-4)


def test_a_buffer_that_stable_baselines_has_already_flattened_gives_the_same_update():
    models = [build(FusedPPO, n_envs=2) for _ in range(2)]
    models[1].rollout_buffer = copy.deepcopy(collect(models[0]))
    next(models[1].rollout_buffer.get(8))
    for model in models:
        set_random_seed(0)
        model.train()
    np.testing.assert_array_equal(*(flat(model.policy.parameters()) for model in models))


def test_divergence_is_an_error_that_leaves_the_last_good_weights():
    model = build(FusedPPO, policy_kwargs={"net_arch": [10], "activation_fn": nn.ReLU})
    before = flat(model.policy.parameters())
    collect(model).returns[5] = np.nan
    with pytest.raises(DivergenceError, match="diverged to NaN"):
        model.train()
    np.testing.assert_array_equal(flat(model.policy.parameters()), before)
    assert np.isfinite(flat(model.learn(256).policy.parameters())).all()
