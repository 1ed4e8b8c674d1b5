import numpy as np
import pytest
from stable_baselines3 import PPO

from infoatoms.agents import ArenaCourse, DivergenceError, FusedPPO, Stage, train_curriculum
from infoatoms.agents.courses import Episode
from infoatoms.agents.curriculum import Checkpoint, Evaluation, Recovery
from infoatoms.agents.policies import policy_options
from infoatoms.errors import InputError

INTERVAL = 128


class Scripted(ArenaCourse):
    """Real training, with tests that solve a given number of arenas each time."""

    def __init__(self, *counts):
        super().__init__("xor2")
        self.counts = iter(counts)

    def play_greedily(self, policy):
        solved = next(self.counts)
        return [Episode(None, None, float(solved), arena < solved) for arena in range(4)]


def train(*stages, kind=FusedPPO, **options):
    network = policy_options([4], "relu")
    env = stages[0].course.training_env(1, 0)
    model = kind(
        "MlpPolicy", env, n_steps=64, n_epochs=2, policy_kwargs=network, seed=0, device="cpu", **options
    )
    return train_curriculum(model, stages, evaluate_every=2)


def summary(history):
    kept = [each for each in history.checkpoints if each.kind != "recovery"]
    return [(each.name, each.evaluation.training_step // INTERVAL) for each in kept]


def test_a_count_has_a_checkpoint_when_first_reached_in_training_and_never_if_skipped():
    history = train(Stage(Scripted(2, 0, 2, 1, 2, 4, 4), 100 * INTERVAL))
    expected = [("stage1-initial", 0), ("stage1-solved-2", 2), ("stage1-solved-4", 5), ("stage1-end", 5)]
    assert summary(history) == expected
    biases = [each.weights["action_net.bias"] for each in history.checkpoints]
    assert not biases[0].any()
    assert not biases[1].equal(biases[2])
    assert biases[2].equal(biases[3])


def test_an_unsolved_task_stops_at_the_first_rollout_past_the_cap():
    history = train(Stage(Scripted(4, 0, 0, 0), 2 * INTERVAL + 1))
    assert [each.kind for each in history.checkpoints] == ["initial", "end"]
    assert history.evaluations[-1].training_step == 2 * INTERVAL + 64


def test_a_curriculum_moves_on_at_its_thresholds_or_its_cap():
    history = train(
        Stage(Scripted(0, 1, 3), 9 * INTERVAL, stop_at=2.5),
        Stage(Scripted(4, 4, 4), 3 * INTERVAL, stop_at="cap"),
        Stage(Scripted(1, 4), 9 * INTERVAL),
    )
    assert summary(history) == [
        ("stage1-initial", 0),
        ("stage1-threshold", 2),
        ("stage2-adaptation", 3),
        ("stage2-cap", 5),
        ("stage3-adaptation", 6),
        ("stage3-end", 7),
    ]


@pytest.mark.parametrize(("last_test", "kind"), [(2, "cap"), (3, "threshold")])
def test_a_stage_that_uses_all_its_steps_is_marked_by_its_last_test(last_test, kind):
    history = train(Stage(Scripted(0, 1, last_test), 2 * INTERVAL, stop_at=2.5), Stage(Scripted(4), INTERVAL))
    assert summary(history)[1] == (f"stage1-{kind}", 2)


@pytest.mark.parametrize(
    ("rewards", "expected"),
    [
        ([2, 1, 2, 3.6, 3.8, 3, 4], [4]),
        ([3.9, 0, np.nan, 1, 2, 1.5], [4]),
        ([1, 4, 4, 3], [1]),
        ([3, 2, 1], []),
        ([3], []),
    ],
)
def test_recovery_is_nine_tenths_of_the_way_from_the_trough_to_the_later_peak(rewards, expected):
    recovery = Recovery()
    for step, reward in enumerate(rewards):
        recovery.watch(Checkpoint("recovery", Evaluation(2, step, step, 0, 0.0, reward, 1.0), {}))
    assert [each.evaluation.stage_step for each in recovery.found()] == expected


@pytest.mark.parametrize("kind", [FusedPPO, PPO])
def test_divergence_is_the_same_clear_error_on_either_trainer(kind):
    with pytest.raises(DivergenceError, match="Lower the learning rate"):
        train(Stage(ArenaCourse("xor2"), 10 * INTERVAL, "cap"), kind=kind, learning_rate=1e30)


@pytest.mark.parametrize(
    ("stops", "evaluate_every", "message"),
    [([], 1, "one stage"), (["cap"], 0, "evaluate_every"), (["cap", "Solved"], 1, "stop_at is 'Solved'")],
)
def test_a_plan_that_cannot_work_is_refused_before_training(stops, evaluate_every, message):
    with pytest.raises(InputError, match=message):
        train_curriculum(None, [Stage(None, INTERVAL, stop) for stop in stops], evaluate_every)


def test_training_leaves_no_temporary_folders_behind(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    course = ArenaCourse("unq2")
    model = FusedPPO("MlpPolicy", course.training_env(1, 0), n_steps=64, device="cpu")
    train_curriculum(model, [Stage(course, 256, "cap")], evaluate_every=1)
    assert list(tmp_path.glob("SB3*")) == []
