"""Training through one task or several, with the checkpoints of the thesis's sections 4.2.1 and 6."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from stable_baselines3 import PPO

from infoatoms.agents.courses import Course
from infoatoms.agents.goals import Goal, is_met
from infoatoms.agents.learning import learn_more
from infoatoms.agents.updating import DivergenceError
from infoatoms.errors import InputError

RECOVERED_SHARE = 0.9


class Stage(NamedTuple):
    """One task of a curriculum, and what ends it.

    Attributes
    ----------
    course
        An `ArenaCourse` or a `GymnasiumCourse`.
    max_steps
        The stage's cap of training steps, rounded up to a whole rollout. The curriculum then goes on,
        whether or not `stop_at` was met.
    stop_at
        A mean reward of greedy play, "solved" for success in every arena, or "cap" to use every step.

    Examples
    --------
    >>> from infoatoms.agents import ArenaCourse
    >>> Stage(ArenaCourse("xor2"), max_steps=1_000_000).stop_at
    'solved'
    """

    course: Course
    max_steps: int
    stop_at: Goal = "solved"


class Evaluation(NamedTuple):
    stage: int  # From 1.
    training_step: int  # Over all stages.
    stage_step: int
    solved: int  # Arenas of the stage's task in which greedy play succeeds.
    test_reward: float
    # Means over the training episodes that ended since the evaluation before; NaN if none did.
    train_reward: float
    episode_length: float


class Checkpoint(NamedTuple):
    kind: str  # initial, solved, adaptation, recovery, threshold, cap or end
    evaluation: Evaluation
    weights: dict[str, torch.Tensor]

    @property
    def name(self) -> str:
        count = f"-{self.evaluation.solved}" if self.kind == "solved" else ""
        return f"stage{self.evaluation.stage}-{self.kind}{count}"


@dataclass
class History:
    evaluations: list[Evaluation] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)


class Recovery:
    """Finds where the training reward first makes up 90% of the way from its trough to its later peak."""

    def __init__(self) -> None:
        # The trough, then each new high since. No other point can be the answer, so no other is kept.
        self._climb: list[Checkpoint] = []

    def watch(self, point: Checkpoint) -> None:
        reward = point.evaluation.train_reward
        if np.isnan(reward):
            return
        if not self._climb or reward <= self._climb[0].evaluation.train_reward:
            self._climb = [point]
        elif reward > self._climb[-1].evaluation.train_reward:
            self._climb.append(point)

    def found(self) -> list[Checkpoint]:
        """The checkpoint, or nothing if the reward never rose from its trough."""
        gains = [
            each.evaluation.train_reward - self._climb[0].evaluation.train_reward for each in self._climb
        ]
        points = zip(self._climb, gains, strict=True)
        return [point for point, gain in points if gain > 0 and gain >= RECOVERED_SHARE * gains[-1]][:1]


def train_curriculum(model: PPO, stages: Sequence[Stage], evaluate_every: int = 5, seed: int = 0) -> History:
    """Train a model on each stage in turn, testing it greedily and keeping checkpoints along the way.

    Parameters
    ----------
    model
        A `FusedPPO` or `PPO`, which is trained in place. Each stage replaces its environment. The
        optimiser's state carries over from one stage to the next.
    stages
        One stage for a single task, or several for a curriculum.
    evaluate_every
        The number of rollouts between tests. A test plays each arena of the current task once.
    seed
        For the training environments.

    Returns
    -------
    History
        Its `evaluations` have, for each test, `stage` (from 1), `training_step`, `stage_step`, the number
        of arenas `solved` and `test_reward`. Their `train_reward` and `episode_length` are means over the
        training episodes that ended since the test before. Its `checkpoints` each have a `name`, a `kind`,
        an `evaluation` and `weights`, a state dict of the policy.

    Raises
    ------
    DivergenceError
        If training reaches NaN or infinity.

    Notes
    -----
    The kinds of checkpoint follow sections 4.2.1 and 6 of Proca (2021):

    - `initial`: before training. It never counts as `solved`, whatever it gets right by luck.
    - `solved`, on a single task: a test solves more arenas than any since training began. A skipped count
      has no checkpoint.
    - `threshold` or `cap`: the end of each stage but the last, as it met its `stop_at` or used up its steps.
    - `adaptation`: the first test of each stage but the first.
    - `recovery`: the first test at which such a stage's training reward has made up 90% of the way from its
      lowest value to its highest value after that. There is none if it never rises.
    - `end`: the last weights, solved or not.

    Examples
    --------
    >>> from infoatoms.agents import ArenaCourse, FusedPPO
    >>> from infoatoms.arena import ArenaVecEnv
    >>> model = FusedPPO("MlpPolicy", ArenaVecEnv("unq2"), seed=0, device="cpu")
    >>> stages = [Stage(ArenaCourse(task), max_steps=2048, stop_at="cap") for task in ("unq2", "xor2")]
    >>> [checkpoint.name for checkpoint in train_curriculum(model, stages).checkpoints]
    ['stage1-initial', 'stage1-cap', 'stage2-adaptation', 'stage2-end']
    """
    _check_plan(stages, evaluate_every)
    start = _evaluate(model, stages[0].course, 1, model.num_timesteps)
    history = History([start], [_snapshot(model, "initial", start)])
    for number, stage in enumerate(stages, start=1):
        most_solved, recovery = 0, Recovery()
        for count, evaluation in enumerate(_train_stage(model, stage, number, evaluate_every, seed)):
            history.evaluations.append(evaluation)
            if len(stages) == 1 and evaluation.solved > most_solved:
                most_solved = evaluation.solved
                history.checkpoints.append(_snapshot(model, "solved", evaluation))
            if number > 1:
                recovery.watch(_snapshot(model, "recovery", evaluation))
                if count == 0:
                    history.checkpoints.append(_snapshot(model, "adaptation", evaluation))
        promotion = "threshold" if _is_finished(stage, history.evaluations[-1]) else "cap"
        last = _snapshot(model, "end" if number == len(stages) else promotion, history.evaluations[-1])
        history.checkpoints += [*recovery.found(), last]
    return history


def _check_plan(stages: Sequence[Stage], evaluate_every: int) -> None:
    if not stages or evaluate_every < 1:
        raise InputError("A curriculum needs at least one stage, and `evaluate_every` of at least 1.")
    for stage in stages:
        if isinstance(stage.stop_at, str) and stage.stop_at not in ("solved", "cap"):
            raise InputError(f"stop_at is {stage.stop_at!r}; give a reward, 'solved' or 'cap'.")


def _train_stage(
    model: PPO, stage: Stage, number: int, evaluate_every: int, seed: int
) -> Iterator[Evaluation]:
    first_step, interval = model.num_timesteps, evaluate_every * model.n_steps * model.n_envs
    with closing(stage.course.training_env(model.n_envs, seed)) as env:
        model.set_env(env)
        while (steps_left := first_step + stage.max_steps - model.num_timesteps) > 0:
            _learn(model, min(interval, steps_left))
            evaluation = _evaluate(model, stage.course, number, first_step)
            yield evaluation
            if _is_finished(stage, evaluation):
                return


def _learn(model: PPO, steps: int) -> None:
    model.ep_info_buffer, model.ep_success_buffer = deque(), deque()
    try:
        learn_more(model, steps)
    except (ValueError, RuntimeError) as error:
        # In the stock code torch meets a NaN first: checking a distribution or, with checks off, sampling it.
        if "found invalid values" in str(error) or "probability tensor contains" in str(error):
            raise DivergenceError(model.num_timesteps) from error
        raise
    if not torch.nn.utils.parameters_to_vector(model.policy.parameters()).isfinite().all():
        raise DivergenceError(model.num_timesteps)


def _is_finished(stage: Stage, evaluation: Evaluation) -> bool:
    return is_met(stage.stop_at, evaluation.test_reward, evaluation.solved == stage.course.n_arenas)


def _evaluate(model: PPO, course: Course, stage: int, first_step: int) -> Evaluation:
    def training_mean(key: str) -> float:
        episodes = model.ep_info_buffer
        return sum(episode[key] for episode in episodes) / len(episodes) if episodes else np.nan

    tests = course.play_greedily(model.policy)
    return Evaluation(
        stage,
        training_step=model.num_timesteps,
        stage_step=model.num_timesteps - first_step,
        solved=sum(episode.success for episode in tests),
        test_reward=sum(episode.reward for episode in tests) / len(tests),
        train_reward=training_mean("r"),
        episode_length=training_mean("l"),
    )


def _snapshot(model: PPO, kind: str, evaluation: Evaluation) -> Checkpoint:
    return Checkpoint(
        kind, evaluation, {name: each.clone() for name, each in model.policy.state_dict().items()}
    )
