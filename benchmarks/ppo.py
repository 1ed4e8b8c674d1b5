"""FusedPPO against stock PPO and SBX: steps a second on one core, the environment included.

Every contender has the thesis's hyperparameters, so 2,048 steps a rollout however many environments share
them, and trains on the same simulator. SBX (`pip install sbx-rl`) is left out if it is not installed.
"""

import importlib.util
import os
from functools import partial

import torch
from stable_baselines3 import PPO

from benchmarks.tables import print_table, ratios, rounded
from benchmarks.timing import best_seconds
from infoatoms.agents import FusedPPO
from infoatoms.arena import ArenaVecEnv

TARGETS = {"Stable-Baselines3": 150, "SBX": 25, "SBX, 32 environments": 25}
ROLLOUT = 2048
ROLLOUTS_TIMED = 10  # A call to `learn` has a fixed cost, which would weigh on the fastest contender alone.


def build(trainer, width, activation, n_envs=1):
    network = {"net_arch": [width, width], "activation_fn": activation}
    env = ArenaVecEnv("xor2", n_envs)
    return trainer("MlpPolicy", env, n_steps=ROLLOUT // n_envs, policy_kwargs=network, seed=0, device="cpu")


def contenders(width):
    """Each model, and the rollouts that it is timed on."""
    models = {
        "infoatoms": (build(FusedPPO, width, torch.nn.ReLU), ROLLOUTS_TIMED),
        "Stable-Baselines3": (build(PPO, width, torch.nn.ReLU), 1),
        "Stable-Baselines3, 32 environments": (build(PPO, width, torch.nn.ReLU, 32), 1),
    }
    if importlib.util.find_spec("sbx"):
        import flax.linen
        import sbx

        models["SBX"] = build(sbx.PPO, width, flax.linen.relu), 1
        models["SBX, 32 environments"] = build(sbx.PPO, width, flax.linen.relu, 32), 2
    return models


def main():
    if hasattr(os, "sched_setaffinity"):  # JAX sizes its thread pools by this.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    rows = []
    for width in (10, 64):
        models = contenders(width)
        calls = {
            name: partial(model.learn, rollouts * ROLLOUT, reset_num_timesteps=False)
            for name, (model, rollouts) in models.items()
        }
        seconds = {name: time / models[name][1] for name, time in best_seconds(calls, rounds=3).items()}
        row = ratios(f"Two hidden layers of {width}", seconds, TARGETS)
        rows.append(row | {"infoatoms": f"{rounded(ROLLOUT / seconds['infoatoms'])} steps a second"})
    print_table(rows, "ppo")


if __name__ == "__main__":
    main()
