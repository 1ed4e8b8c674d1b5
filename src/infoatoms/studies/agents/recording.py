"""The record step: a file for each sample, with every checkpoint in it, and each checkpoint's performance."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.agents.checkpoints import load_policy
from infoatoms.agents.courses import Course
from infoatoms.agents.sampling import Excerpt, as_recording, balanced_sample, greedy_sample
from infoatoms.experiment.base import TABLE_SUFFIX, Job
from infoatoms.recordings import Recording
from infoatoms.studies.agents.promotion import CAP, THRESHOLD
from infoatoms.studies.agents.settings import BALANCED, GREEDY, AgentStudy
from infoatoms.studies.agents.training import Courses

IDENTITY = ["seed", "stage", "checkpoint", "solved", "training_step"]


def record_agent(job: Job[AgentStudy]) -> None:
    study = job.study
    checkpoints = pd.read_parquet(job.checkpoints / f"checkpoints{TABLE_SUFFIX}")
    is_wanted = checkpoints["checkpoint"].replace(CAP, THRESHOLD).isin(study.record.checkpoints)
    checkpoints = checkpoints[is_wanted].set_index("name")
    identities = checkpoints[IDENTITY].to_dict("index")
    recordings, performance = defaultdict(list), []
    with Courses(study.train) as courses:
        trained = _open_distinct(courses, [stage.task for stage in study.train.stages])
        test_sets = {name: _open_distinct(courses, tasks) for name, tasks in study.record.test_sets.items()}
        for name, identity in identities.items():
            policy = load_policy(job.checkpoints / name)
            plan = {GREEDY: list(courses.opened.values()), BALANCED: trained}
            for sample, sampled in (plan | test_sets if identity["checkpoint"] == "end" else plan).items():
                for course in sampled:
                    excerpts = _play(job, policy, course, sample, identity["training_step"])
                    performance.append({**identity, "sample": sample, **_performance(course, excerpts)})
                    # Greedy play of the other tasks is scored, but is no part of the thesis's sample.
                    if sample != GREEDY or course in trained:
                        recordings[sample].append(
                            as_recording(policy, excerpts, checkpoint=name, task=course.name)
                        )
    layout = trained[0].layout
    metadata = {"checkpoints": identities, "layout": asdict(layout) if layout else None}
    for sample, parts in recordings.items():
        Recording.concatenate(parts, metadata=metadata).save(job.out / f"{sample}.parquet")
    job.write_table("performance", pd.DataFrame(performance))


def _open_distinct(courses: Courses, tasks: Sequence[Any]) -> list[Course]:
    return list(dict.fromkeys(courses.open(task) for task in tasks))


def _play(
    job: Job[AgentStudy], policy: Any, course: Course, sample: str, training_step: int
) -> list[Excerpt]:
    if sample == GREEDY:
        return greedy_sample(policy, course)
    # The same weights on the same task give the same rows, whatever else is recorded.
    rng = np.random.default_rng([*job.seeds, training_step, zlib.crc32(course.name.encode())])
    return balanced_sample(policy, course, rng, job.study.record.episodes, job.study.record.rows_per_episode)


def _performance(course: Course, excerpts: Sequence[Excerpt]) -> dict[str, Any]:
    """Means over the task's arenas of the means over their episodes."""
    arenas = np.array([each.arena for each in excerpts])
    scores = [(each.episode.success, each.episode.reward, len(each.episode.actions)) for each in excerpts]
    means = np.average(scores, axis=0, weights=1 / np.bincount(arenas)[arenas])
    names = "success", "reward", "episode_length"
    return {"task": course.name, "arenas": course.n_arenas, **dict(zip(names, means, strict=True))}
