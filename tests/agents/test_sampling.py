"""Recordings pair an observation with the activations it caused and the action really taken."""

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from infoatoms.agents import ArenaCourse, GymnasiumCourse
from infoatoms.agents.courses import Course
from infoatoms.agents.policies import policy_options
from infoatoms.agents.sampling import as_recording, balanced_sample, greedy_sample
from infoatoms.arena import ArenaEnv


def policy_for(course, activation="relu", seed=1):
    options = policy_options([10, 10], activation)
    return PPO("MlpPolicy", course.new_env(0), policy_kwargs=options, seed=seed, device="cpu").policy


@pytest.fixture(scope="module")
def course():
    return ArenaCourse("xor2", max_steps=60)


def test_each_row_holds_the_activations_that_its_own_observation_caused(course):
    policy = policy_for(course)
    recording = as_recording(policy, greedy_sample(policy, course))
    values = recording["observation"]
    for name, linear in zip(("layer1", "layer2"), policy.mlp_extractor.policy_net[::2], strict=True):
        values = np.maximum(values @ linear.weight.detach().numpy().T + linear.bias.detach().numpy(), 0)
        np.testing.assert_allclose(recording[name], values, atol=1e-4)
    greedy = policy.action_net(torch.as_tensor(recording["layer2"])).argmax(dim=1)
    np.testing.assert_array_equal(recording["action"].ravel(), greedy)


@pytest.mark.parametrize("activation", ["relu", "gelu"], ids=["compiled", "in Python"])
def test_replaying_the_recorded_actions_meets_the_recorded_observations(course, activation):
    policy, env = policy_for(course, activation), ArenaEnv("xor2")
    episode = course.player(policy)(2, np.random.default_rng(0))
    observation, total = env.reset(options={"arena": 2})[0], 0
    for recorded, action in zip(episode.observations, episode.actions, strict=True):
        np.testing.assert_array_equal(recorded, observation)
        observation, reward, _, _, info = env.step(action)
        total += reward
    assert len(set(episode.actions)) > 3
    assert (episode.reward, episode.success) == (pytest.approx(total), info.get("is_success", False))


def test_compiled_greedy_play_is_the_policys_own(course):
    policy = policy_for(course)
    for arena, compiled in enumerate(course.play_greedily(policy)):
        for ours, theirs in zip(compiled, Course.player(course, policy)(arena, None), strict=True):
            np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize("rows_per_episode", [4, 40])
def test_a_balanced_sample_has_the_same_rows_in_every_arena_for_any_policy(course, rows_per_episode):
    for seed in (1, 2):
        policy = policy_for(course, seed=seed)
        excerpts = balanced_sample(policy, course, np.random.default_rng(0), 20, rows_per_episode)
        recording = as_recording(policy, excerpts)
        assert np.bincount(recording.labels["arena"]).tolist() == [20 * rows_per_episode] * 4
        assert np.bincount([each.arena for each in excerpts]).min() >= 20
        assert np.bincount(recording.episodes).tolist() == [len(each.steps) for each in excerpts]
        assert all((np.diff(each.steps) > 0).all() for each in excerpts)
        taken = [each.episode.actions[step] for each in excerpts for step in each.steps]
        assert recording["action"].ravel().tolist() == taken
        assert len(set(taken)) == 9


@pytest.mark.parametrize(("solved_at", "expected"), [(None, False), (5, True)])
def test_a_gymnasium_episode_succeeds_by_its_reward(solved_at, expected):
    course = GymnasiumCourse("CartPole-v1", starts=2, solved_at=solved_at)
    first, second = course.play_greedily(policy_for(course))
    assert first.success == second.success == expected
    assert not np.array_equal(first.observations[0], second.observations[0])


def test_merged_arenas_are_played_as_one_episode_and_count_once(tmp_path):
    arenas = "arenas:\n  0: {t: 5, mergeNextArena: true}\n  1: {t: 20}\n  2: {t: 40}\n"
    (tmp_path / "merged.yml").write_text(arenas)
    merged = ArenaCourse(tmp_path / "merged.yml")
    first, second = (len(episode.actions) for episode in merged.play_greedily(policy_for(merged)))
    assert first < 20 < second
