"""Recordings of an agent at play: the thesis's greedy sample, and one balanced over arenas and episodes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from stable_baselines3.common.policies import ActorCriticPolicy

from infoatoms.agents.courses import Course, Episode
from infoatoms.agents.policies import hidden_layers
from infoatoms.recordings import Recording


class Excerpt(NamedTuple):
    """The steps kept of an episode."""

    arena: int
    episode: Episode
    steps: np.ndarray


def greedy_sample(policy: ActorCriticPolicy, course: Course) -> list[Excerpt]:
    """Every step of one greedy episode in each arena, so a time-out outweighs many quick endings."""
    episodes = enumerate(course.play_greedily(policy))
    return [Excerpt(arena, episode, np.arange(len(episode.actions))) for arena, episode in episodes]


def balanced_sample(
    policy: ActorCriticPolicy, course: Course, rng: np.random.Generator, episodes: int, rows_per_episode: int
) -> list[Excerpt]:
    """Exactly `episodes * rows_per_episode` rows from each arena, with actions drawn from the policy.

    An episode gives evenly spaced steps from a random offset, so each of its steps is equally likely to
    be kept. One that is too short gives all its steps, and further episodes make up the difference.
    """
    play, excerpts = course.player(policy), []
    for arena in range(course.n_arenas):
        rows_left = episodes * rows_per_episode
        while rows_left:
            episode = play(arena, rng)
            length = len(episode.actions)
            count = min(rows_per_episode, length, rows_left)
            steps = (np.arange(count) * length + rng.integers(length)) // count
            excerpts.append(Excerpt(arena, episode, steps))
            rows_left -= count
    return excerpts


def as_recording(policy: ActorCriticPolicy, excerpts: Sequence[Excerpt], **labels: str) -> Recording:
    """A row per kept step: the observation, the layers' response to it, and the action taken in answer."""
    observations = np.concatenate([each.episode.observations[each.steps] for each in excerpts])
    actions = np.concatenate([each.episode.actions[each.steps] for each in excerpts])
    episodes = np.repeat(np.arange(len(excerpts)), [len(each.steps) for each in excerpts])
    return Recording(
        {
            "observation": observations,
            **hidden_layers(policy, observations),
            "action": actions.reshape(len(actions), -1),
        },
        episodes=episodes,
        labels={
            **labels,
            "arena": np.array([each.arena for each in excerpts])[episodes],
            "step": np.concatenate([each.steps for each in excerpts]),
            "success": np.array([int(each.episode.success) for each in excerpts])[episodes],
        },
    )
