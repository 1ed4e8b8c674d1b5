"""FusedPPO as a Stable-Baselines3 model: its rollouts, its callbacks, and its fallbacks."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from scipy import stats
from stable_baselines3 import PPO
from stable_baselines3.common import callbacks
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from infoatoms.agents import FusedPPO, StockFallbackWarning
from infoatoms.agents.callbacks import sort_callbacks
from infoatoms.agents.mlp import UnsupportedError
from infoatoms.agents.policies import policy_options
from infoatoms.arena import ArenaVecEnv

pytestmark = pytest.mark.filterwarnings("error::infoatoms.agents.fused.StockFallbackWarning")


def build(env=None, kind=FusedPPO, **options):
    options = {"policy_kwargs": policy_options([10, 10], "relu"), "n_steps": 128, "seed": 0, **options}
    return kind("MlpPolicy", env or ArenaVecEnv("xor2"), device="cpu", **options)


def weights(model):
    return nn.utils.parameters_to_vector(model.policy.parameters()).detach().numpy()


class Rollouts(callbacks.BaseCallback):
    def __init__(self):
        super().__init__()
        self.buffers = []

    def _on_step(self):
        """Nothing to do between steps."""
        return True

    def _on_rollout_end(self):
        self.buffers.append(copy.deepcopy(self.locals["rollout_buffer"]))


class Rewards(callbacks.BaseCallback):
    total = 0.0

    def _on_step(self):
        self.total += self.locals["rewards"].sum()
        return True


class Tables(KVWriter):
    def write(self, key_values, key_excluded, step=0):
        self.last = dict(key_values)


def test_rollouts_hold_what_the_environment_gives_for_the_same_actions():
    seen = Rollouts()
    model = build(ArenaVecEnv("xor2", n_envs=3)).learn(2 * 3 * 128, seen)
    env = ArenaVecEnv("xor2", n_envs=3, seed=0)
    observations, starts, episodes = env.reset(), np.ones(3), []
    for buffer in seen.buffers:
        for step in range(128):
            np.testing.assert_array_equal(buffer.observations[step], observations)
            np.testing.assert_array_equal(buffer.episode_starts[step], starts)
            observations, rewards, starts, infos = env.step(buffer.actions[step])
            np.testing.assert_array_equal(buffer.rewards[step], rewards)
            episodes += [info for info in infos if "episode" in info]
    assert len(episodes) > 5
    assert list(model.ep_info_buffer) == [info["episode"] for info in episodes]
    assert list(model.ep_success_buffer) == [info["is_success"] for info in episodes]


def test_actions_are_drawn_with_the_policys_probabilities():
    seen, model = Rollouts(), build(n_steps=8192, n_epochs=1)
    chances = np.array([1, 2, 3, 4, 5, 6, 7, 8, 14]) / 50
    model.policy.action_net.weight.data.zero_()
    model.policy.action_net.bias.data = torch.tensor(chances, dtype=torch.float32).log()
    model.learn(1, seen)
    counts = np.bincount(seen.buffers[0].actions.ravel(), minlength=9)
    assert stats.chisquare(counts, chances * 8192).pvalue > 0.001


def test_an_agent_learns_the_unq_task():
    # About one seed in twelve settles on half of the arenas, and which one depends on the processor.
    models = (build(ArenaVecEnv("unq2"), n_steps=2048, seed=seed).learn(200_000) for seed in range(5))
    assert any(np.mean(model.ep_success_buffer) > 0.9 for model in models)


def test_a_seed_reproduces_a_run():
    first, again, other = (weights(build(seed=seed).learn(512)) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_the_logger_gets_what_the_stock_trainer_logs():
    logged = []
    for kind in (FusedPPO, PPO):
        model, tables = build(kind=kind, n_epochs=1), Tables()
        model.set_logger(Logger(None, [tables]))
        model.learn(256)
        logged.append(tables.last)
    assert set(logged[0]) == set(logged[1]) > {"rollout/ep_rew_mean", "train/loss"}


@pytest.mark.parametrize("kind", [FusedPPO, PPO])
def test_a_saved_model_loads_predicts_and_trains_on(kind, tmp_path):
    model = build().learn(256)
    model.save(tmp_path / "model")
    loaded = kind.load(tmp_path / "model", ArenaVecEnv("xor2"), device="cpu")
    observations = model.rollout_buffer.observations[:, 0]
    actions = (each.predict(observations, deterministic=True)[0] for each in (model, loaded))
    np.testing.assert_array_equal(*actions)
    loaded.learn(128, reset_num_timesteps=False)
    assert {int(state["step"]) for state in loaded.policy.optimizer.state.values()} == {3 * 10 * 2}


def test_weights_set_from_outside_are_the_ones_trained():
    model, donor = build(learning_rate=1e-9).learn(128), build(seed=5)
    model.policy.load_state_dict(donor.policy.state_dict())
    np.testing.assert_allclose(weights(model.learn(128)), weights(donor), atol=1e-6)


def test_a_copy_of_a_model_trains_like_the_original():
    model = build().learn(128)
    model.set_logger(Logger(None, []))
    results = []
    for each in (copy.deepcopy(model), model):
        each.set_random_seed(1)
        results.append(weights(each.learn(256)))
    np.testing.assert_array_equal(*results)


def test_a_callback_with_nothing_to_do_between_steps_runs_once_a_rollout():
    seen = Rollouts()
    build().learn(3 * 128, seen)
    assert (seen.n_calls, len(seen.buffers), seen.num_timesteps) == (3, 3, 384)


def closing_over(steps):
    return lambda self: steps is not None


@pytest.mark.parametrize(
    "on_step",
    [
        lambda self: False,
        lambda self: self.n_calls < 5,
        lambda self: print() or True,
        lambda self: self() or True,
        lambda self, note=print: note() or True,
        lambda self: (lambda: print())() or True,
        closing_over([]),
    ],
    ids=["stops", "attribute", "global", "call", "default", "nested", "closure"],
)
def test_a_callback_that_may_do_anything_between_steps_gets_every_step(on_step, capsys):
    callback = type("Busy", (callbacks.BaseCallback,), {"_on_step": on_step})()
    with pytest.raises(UnsupportedError, match="Busy may need every step"):
        sort_callbacks(callback)
    assert not capsys.readouterr().out


STEP_LOCALS = ["obs_tensor", "actions", "log_probs", "values", "new_obs", "rewards", "dones", "infos"]


def test_a_callback_finds_the_last_step_in_its_locals_as_after_a_stock_rollout():
    seen, stock = Rollouts(), Rollouts()
    model = build(ArenaVecEnv("xor2", n_envs=512), n_epochs=1).learn(1, seen)
    build(ArenaVecEnv("xor2", n_envs=512), PPO, n_steps=2, n_epochs=1).learn(1, stock)
    for name in STEP_LOCALS:
        ours, theirs = seen.locals[name], stock.locals[name]
        assert (type(ours), np.shape(ours)) == (type(theirs), np.shape(theirs)), name
    np.testing.assert_array_equal(seen.locals["rewards"], seen.buffers[0].rewards[-1])
    endings = [info["episode"] for info in seen.locals["infos"] if info]
    assert endings == list(model.ep_info_buffer)[-seen.locals["dones"].sum() :]


def test_a_callback_that_waives_steps_can_stop_training():
    class Stopper(callbacks.BaseCallback):
        needs_every_step = False

        def _on_step(self):
            return self.n_calls < 2

    assert build().learn(10_000, Stopper()).num_timesteps == 256


def test_checkpoint_and_evaluation_callbacks_fire_at_their_own_steps(tmp_path):
    stop = callbacks.StopTrainingOnRewardThreshold(-10)
    evaluate = callbacks.EvalCallback(ArenaVecEnv("xor2"), stop, n_eval_episodes=1, eval_freq=310, verbose=0)
    model = build().learn(10_000, [callbacks.CheckpointCallback(100, str(tmp_path), "at"), evaluate])
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"at_{n}_steps.zip" for n in (100, 200, 300)]
    assert model.num_timesteps == 310


def test_a_callback_that_reads_each_step_gets_the_stock_rollout():
    rewards = Rewards()
    with pytest.warns(StockFallbackWarning, match="stock rollout.*Rewards may need every step"):
        model = build().learn(128, [Rollouts(), rewards])
    assert rewards.n_calls == 128
    assert rewards.total == pytest.approx(model.rollout_buffer.rewards.sum(), abs=1e-4)


@pytest.mark.parametrize(
    "make_env", [lambda: gymnasium.make("CartPole-v1"), lambda: VecNormalize(ArenaVecEnv("xor2"))]
)
def test_another_environment_gets_the_stock_rollout_and_the_compiled_update(make_env):
    with pytest.warns(StockFallbackWarning, match="stock rollout") as caught:
        fused = weights(build(make_env()).learn(128))
    assert len(caught) == 1
    np.testing.assert_allclose(fused, weights(build(make_env(), PPO).learn(128)), atol=1e-5)


def freeze(policy):
    policy.action_net.bias.requires_grad_(False)


def hook(policy):
    policy.action_net.register_forward_hook(lambda module, inputs, output: 2 * output)


def steepen(policy):
    policy.mlp_extractor.policy_net[1].negative_slope = 0.3


def append_dropout(policy):
    policy.mlp_extractor.value_net.append(nn.Dropout(0.5))


UNSUPPORTED = {
    "GELU is not": ({"activation_fn": nn.GELU}, None),
    "optimiser is RMSprop": ({"optimizer_class": torch.optim.RMSprop}, None),
    "weight_decay": ({"optimizer_kwargs": {"weight_decay": 0.1}}, None),
    "frozen": ({}, freeze),
    "hooks": ({}, hook),
    "custom slope": ({"activation_fn": nn.LeakyReLU}, steepen),
    "not linear layers": ({}, append_dropout),
    "not Discrete": ({}, None),
}


@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_an_unsupported_option_gives_the_stock_result_and_says_why(reason):
    options, change = UNSUPPORTED[reason]

    def train(kind):
        env = gymnasium.make("Pendulum-v1" if reason == "not Discrete" else "CartPole-v1")
        model = build(env, kind, n_steps=64, n_epochs=2, policy_kwargs={"net_arch": [4], **options})
        if change:
            change(model.policy)
        return weights(model.learn(64))

    with pytest.warns(StockFallbackWarning) as caught:
        fused = train(FusedPPO)
    assert any("stock update" in str(each.message) and reason in str(each.message) for each in caught)
    np.testing.assert_array_equal(fused, train(PPO))
