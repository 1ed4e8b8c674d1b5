"""The train step: one seed's checkpoints, learning curves and outcome."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import pandas as pd
from stable_baselines3 import PPO
from stable_baselines3.common.utils import check_for_correct_spaces

from infoatoms.agents.checkpoints import save_policy
from infoatoms.agents.courses import ArenaCourse, ArenaOptions, Course, GymnasiumCourse
from infoatoms.agents.curriculum import History, Stage, train_curriculum
from infoatoms.agents.fused import FusedPPO
from infoatoms.agents.policies import policy_options
from infoatoms.errors import InputError
from infoatoms.experiment.base import Job
from infoatoms.experiment.tables import curves_table, run_row, runs_table
from infoatoms.studies.agents.settings import AgentStudy, GymnasiumTask, Training

CURVES = {
    "train_reward": "train/reward",
    "episode_length": "train/episode_length",
    "test_reward": "test/reward",
    "solved": "test/solved",
}
CURVE_POINTS = 100
# Full health, a typical speed and the arena's side.
HEALTH, SPEED, SIDE = 100, 10, 40


class Courses(ExitStack):
    """Opens each of a study's tasks once, and closes them all on leaving."""

    def __init__(self, settings: Training) -> None:
        super().__init__()
        self.settings = settings
        self.opened: dict[str, Course] = {}

    def open(self, task: Any) -> Course:
        if repr(task) not in self.opened:
            course = self.enter_context(closing(self._new_course(task)))
            if any(other.name == course.name for other in self.opened.values()):
                course.name += f" ({len(self.opened) + 1})"
            self._check_spaces(course)
            self.opened[repr(task)] = course
        return self.opened[repr(task)]

    def _new_course(self, task: Any) -> Course:
        settings = self.settings
        if isinstance(task, GymnasiumTask):
            return GymnasiumCourse(
                task.gymnasium, task.starts, task.solved_at, task.options, settings.max_test_steps
            )
        options = ArenaOptions(
            settings.backend, settings.player, settings.rays_per_side, settings.ray_max_degrees
        )
        return ArenaCourse(task, options, settings.max_test_steps)

    def _check_spaces(self, course: Course) -> None:
        first = next(iter(self.opened.values()), course)
        try:
            check_for_correct_spaces(course.env, first.env.observation_space, first.env.action_space)
        except ValueError as error:
            raise InputError(
                f"One network cannot play both {first.name} and {course.name}. {error}"
            ) from error


def train_agent(job: Job[AgentStudy]) -> None:
    settings, (seed,) = job.study.train, job.seeds
    with Courses(settings) as courses:
        stages = [
            Stage(courses.open(each.task), settings.max_steps, each.stop_at) for each in settings.stages
        ]
        model = build_model(settings, stages[0].course, seed)
        history = train_curriculum(model, stages, settings.evaluate_every, seed)
    files, rows = [], []
    for checkpoint in history.checkpoints:
        evaluation, course = checkpoint.evaluation, stages[checkpoint.evaluation.stage - 1].course
        row = {"seed": seed, "name": checkpoint.name, "checkpoint": checkpoint.kind, "task": course.name}
        rows.append({**row, "arenas": course.n_arenas, **evaluation._asdict()})
        model.policy.load_state_dict(checkpoint.weights)
        details = {key: value for key, value in rows[-1].items() if pd.notna(value)}
        files += [path.name for path in save_policy(job.out / checkpoint.name, model.policy, details)]
    job.write_table("checkpoints", pd.DataFrame(rows))
    job.write_table("curves", _curves(history, seed))
    job.write_table("runs", runs_table([run_row("", seed, files, **_outcome(history, stages))]))


def build_model(settings: Training, course: Course, seed: int) -> PPO:
    is_simulated = settings.in_arenas and settings.backend == "simulator"
    is_fused = settings.trainer == "fused" or (settings.trainer == "auto" and is_simulated)
    actor, critic = settings.widths, settings.critic_widths
    widths = {"pi": actor, "vf": critic} if critic else actor
    options = policy_options(widths, settings.activation, _observation_scale(settings, course))
    # Stable-Baselines3 reads the spaces from this environment; each stage then brings its own.
    with closing(course.training_env(settings.n_envs, seed)) as env:
        trainer = FusedPPO if is_fused else PPO
        return trainer("MlpPolicy", env, policy_kwargs=options, seed=seed, device="cpu", **dict(settings.ppo))


def _observation_scale(settings: Training, course: Course) -> list[float] | None:
    if settings.observation_scaling == "unit":
        layout = course.layout
        scale = np.ones(layout.size)
        scale[layout.health], scale[layout.velocity], scale[layout.position] = 1 / HEALTH, 1 / SPEED, 1 / SIDE
        return scale.tolist()
    return None if settings.observation_scaling == "none" else settings.observation_scaling


def _curves(history: History, seed: int) -> pd.DataFrame:
    """Thinned to about CURVE_POINTS evaluations, which include every checkpoint's."""
    table = pd.DataFrame(history.evaluations)
    is_checkpoint = table["training_step"].isin(
        [each.evaluation.training_step for each in history.checkpoints]
    )
    kept = table[is_checkpoint | (table.index % -(-len(table) // CURVE_POINTS) == 0)]
    long = kept.rename(columns=CURVES).melt("training_step", list(CURVES.values()), var_name="name")
    return curves_table(long.dropna().assign(seed=seed))


def _outcome(history: History, stages: list[Stage]) -> dict[str, float]:
    """How the last stage went. `steps_to_solve` counts from its start, and is NaN if it never was solved."""
    last, arenas = history.evaluations[-1], stages[-1].course.n_arenas
    solving = (
        each.stage_step
        for each in history.evaluations[1:]
        if each.stage == last.stage and each.solved == arenas
    )
    return {
        "steps": last.training_step,
        "arenas": arenas,
        "arenas_solved": last.solved,
        "steps_to_solve": float(next(solving, np.nan)),
    }
