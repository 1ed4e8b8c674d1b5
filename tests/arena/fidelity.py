"""How closely the simulator follows recordings of the Unity player.

Run `python -m tests.arena.fidelity FOLDER` to print the figures.
"""

import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from infoatoms.arena import ArenaEnv, ArenaWarning, engine
from infoatoms.arena.physics.sensing import observe

ACTOR = ("actor1", "actor2", "actor3", "action")


@cache
def quiet_env(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ArenaWarning)  # the author's files list goals that do not fit
        return ArenaEnv(path)


def recorded_episodes(folder):
    for path in sorted((folder / "recordings").glob("*.parquet")):
        columns = ["policy", "episode", "arena", "obs", "action", "reward", "success"]
        for _, rows in pd.read_parquet(path, columns=columns).groupby(["policy", "episode"], sort=False):
            yield rows


def actors(folder):
    return {
        row["policy"]: [(np.stack(row[f"{name}_weight"]), row[f"{name}_bias"]) for name in ACTOR]
        for _, row in pd.read_parquet(folder / "policies.parquet").iterrows()
    }


def greedy_action(actor, activity):
    for weight, bias in actor[:-1]:
        activity = np.maximum(weight @ activity + bias, 0)
    return int((actor[-1][0] @ activity + actor[-1][1]).argmax())


def play(env, choose):
    """The outcome of an episode, and its observations after each action."""
    observation, _ = env.reset()
    observations, terminated = [], False
    while not terminated:
        observation, _, terminated, _, info = env.step(choose(len(observations), observation))
        observations.append(observation)
    return info["outcome"], np.array(observations)


def observations_at_recorded_poses(env, recorded, actions):
    env.reset()
    yaws = np.radians(6 * np.cumsum(np.array([0, 1, -1])[actions % 3]))
    agent, seen = env.simulation.agents[0], np.empty(recorded.shape, np.float32)
    for row, position, cos, sin in zip(seen, recorded[:, -3:], np.cos(yaws), np.sin(yaws), strict=True):
        agent["x"], agent["y"], agent["z"] = position
        agent["cos"], agent["sin"] = cos, sin
        observe(env.simulation, 0, row)
    return seen


def ray_tags(observations):
    return observations[:, :24].reshape(-1, 3, 8)[..., :7].argmax(axis=-1)


def compare(folder, rows, actor):
    first, actions, recorded = rows.iloc[0], rows["action"].to_numpy(), np.stack(rows["obs"])
    env = quiet_env(folder / "arenas" / first["arena"])
    ending = "goal" if first["success"] else "death zone" if rows["reward"].iloc[-1] < -0.5 else "time-out"
    driven, _ = play(env, lambda step, observation: greedy_action(actor, observation))
    replayed, path = play(env, lambda step, observation: actions[min(step, len(actions) - 1)])
    # A final row repeats the rays of the row before, so it is left out.
    posed = observations_at_recorded_poses(env, recorded[:-1], actions[:-1])
    return {
        "platform": "long" if "_L" in first["arena"] else "short",
        "same success": (driven == engine.OUTCOMES[engine.GOAL]) == first["success"],
        "same ending": replayed == ending,
        "same length": len(path) == len(rows),
        "rays": 3 * len(posed),
        "same tag": (ray_tags(posed) == ray_tags(recorded[:-1])).sum(),
    }


def fidelity(folder):
    """The share of episodes (of rays, for tags) that agree with Unity, by platform length."""
    weights = actors(folder)
    episodes = [compare(folder, rows, weights[rows["policy"].iloc[0]]) for rows in recorded_episodes(folder)]
    groups = pd.DataFrame(episodes).groupby("platform")
    shares = groups[["same success", "same ending", "same length"]].mean()
    return shares.assign(
        **{"same tag": groups["same tag"].sum() / groups["rays"].sum()}, episodes=groups.size()
    )


if __name__ == "__main__":
    print(fidelity(Path(sys.argv[1])).round(4).to_string())
