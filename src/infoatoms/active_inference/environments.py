"""Playing a Gymnasium task whose observations and actions are discrete."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from gymnasium import spaces

from infoatoms.errors import InputError

from .agent import Agent
from .checks import check_count

if TYPE_CHECKING:
    import gymnasium

_TERMS = ("degeneracy", "redundancy", "free_energy")


def _sizes(space: spaces.Space, role: str) -> list[int]:
    """How many values each part of a space has."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [size for part in parts for size in _sizes(part, role)]
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec).tolist()
    if isinstance(space, spaces.MultiBinary):
        return [2] * int(np.prod(space.shape))
    remedy = " Pass outcomes=, a function that makes them discrete." if role == "observation" else ""
    raise InputError(f"The task's {role} space holds {space}, which is not discrete.{remedy}")


def _flatten(space: Any, value: Any) -> list[int]:
    if isinstance(space, spaces.Dict):
        return [number for key, part in space.items() for number in _flatten(part, value[key])]
    if isinstance(space, spaces.Tuple):
        return [number for part, item in zip(space, value, strict=True) for number in _flatten(part, item)]
    return np.ravel(np.asarray(value) - getattr(space, "start", 0)).tolist()


def _unflatten(space: Any, numbers: Iterator[int]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _unflatten(part, numbers) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_unflatten(part, numbers) for part in space)
    if isinstance(space, spaces.Discrete):
        return int(next(numbers) + space.start)
    values = np.fromiter(numbers, space.dtype, count=int(np.prod(space.shape)))
    return values.reshape(space.shape) + getattr(space, "start", 0)


def _controlled_factors(agent: Agent, space: spaces.Space) -> list[int]:
    """The factor behind each part of the action space."""
    sizes, n_actions = _sizes(space, "action"), agent.model.n_actions
    controlled = [f for f, n in enumerate(n_actions) if n > 1]
    for factors in (list(range(len(n_actions))), controlled):
        if [n_actions[f] for f in factors] == sizes:
            return factors
    moves = agent.model.policies[..., controlled]
    if controlled and sizes == [n_actions[controlled[0]]] and (moves == moves[..., :1]).all():
        return controlled[:1]  # one action moves several factors
    raise InputError(
        f"The task takes actions of {sizes} values, but the model's factors have {list(n_actions)}."
    )


def play(
    agent: Agent,
    env: gymnasium.Env,
    episodes: int = 1,
    *,
    seed: int | None = None,
    outcomes: Callable[[Any, float], Any] | None = None,
    max_steps: int = 1000,
) -> pd.DataFrame:
    """Let an agent play a Gymnasium task. An episode is a trial, and ends when either of them does.

    Parameters
    ----------
    agent
        It learns as it plays, if its model has counts.
    env
        Each part of a `Discrete`, `MultiDiscrete`, `MultiBinary`, `Tuple` or `Dict` observation is a
        modality, in the space's order. Each part of an action is a factor that has more than one.
    episodes
        How many to play.
    seed
        For the task's first `reset`.
    outcomes
        A function of an observation and the reward that came with it (0 at first), which gives the outcomes
        instead. Use it to bin observations, or to let the agent see its reward.
    max_steps
        The most actions in one episode.

    Returns
    -------
    pandas.DataFrame
        A row for each (episode, epoch): the `observation`, the `reward` that came with it, the `action` that
        followed (None at the end), and the agent's `degeneracy`, `redundancy` and `free_energy` in nats.

    Examples
    --------
    >>> import gymnasium
    >>> import numpy as np
    >>> from infoatoms.active_inference import Agent, Model
    >>> lake = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    >>> moves = np.stack([np.eye(3)[:, to] for to in ([0, 0, 2], [0, 1, 2], [1, 2, 2], [0, 1, 2])], axis=-1)
    >>> model = Model.from_pymdp(A=[np.eye(3)], B=[moves], C=[[0, 0, 4]], policy_len=2)
    >>> play(Agent(model), lake)["reward"].tolist()
    [0.0, 0.0, 1.0]
    """
    check_count("episodes", episodes)
    check_count("max_steps", max_steps)
    factors, expected = _controlled_factors(agent, env.action_space), list(agent.model.n_outcomes)
    if outcomes is None and (sizes := _sizes(env.observation_space, "observation")) != expected:
        raise InputError(
            f"The task gives observations of {sizes} values, but the model's modalities have {expected}. "
            "Pass outcomes=, a function from an observation and a reward to the outcomes."
        )
    read = outcomes or (lambda observation, _: _flatten(env.observation_space, observation))
    agent.reset()
    rows = []
    for episode in range(episodes):
        observation, reward, done = env.reset(seed=None if episode else seed)[0], 0.0, False
        for epoch in itertools.count():
            chosen = agent.step(read(observation, reward), last=done or epoch == max_steps)
            action = None if chosen is None else _unflatten(env.action_space, iter(chosen[factors]))
            terms = agent.terms()
            totals = [terms.total(name).item() for name in _TERMS]
            rows.append((episode, epoch, copy.deepcopy(observation), reward, action, *totals))
            if chosen is None:
                break
            observation, gain, terminated, truncated, _ = env.step(action)
            reward, done = float(gain), bool(terminated or truncated)
    columns = ["episode", "epoch", "observation", "reward", "action", *_TERMS]
    table = pd.DataFrame(rows, columns=columns, dtype=object)
    return table.astype(dict.fromkeys(["reward", *_TERMS], float)).set_index(["episode", "epoch"])
