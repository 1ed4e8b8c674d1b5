import socket
import sys
import threading

import gymnasium
import mlflow
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from infoatoms import InputError, Monitor, MonitorCallback
from infoatoms.tracking import outbox
from infoatoms.tracking.store import open_tracker

X = torch.tensor(np.random.default_rng(0).normal(size=(400, 2)), dtype=torch.float32)
Y = (X[:, 0] > 0).long()
QUICK = {"n_surrogates": 20}


@pytest.fixture(autouse=True)
def client(empty_store, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)
    empty_store(tmp_path)
    return open_tracker(tmp_path).client


def new_model():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(2, 4), nn.ReLU(), nn.Dropout(), nn.Linear(4, 2))


def observed_as_dict():
    class AsDict(gymnasium.ObservationWrapper):  # TransformObservation takes no space in gymnasium 0.29
        def observation(self, state):
            return {"state": state, "side": int(state[2] > 0)}

    env = AsDict(gymnasium.make("CartPole-v1"))
    spaces = {"state": env.observation_space, "side": gymnasium.spaces.Discrete(2)}
    env.observation_space = gymnasium.spaces.Dict(spaces)
    return env


def train(model, after_epoch):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    for epoch in range(5):
        for inputs, labels in DataLoader(TensorDataset(X, Y), 200, shuffle=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
        after_epoch(epoch)
    return nn.utils.parameters_to_vector(model.parameters())


def test_a_monitor_logs_its_history_and_leaves_training_unchanged(client):
    model = new_model()
    with Monitor(model, iter([(X, Y)]), ["1#1", "3:input"], every=2, **QUICK) as monitor:
        weights = train(model, lambda epoch: monitor.log(epoch, loss=1 / (epoch + 1)))
    assert torch.equal(weights, train(new_model(), lambda epoch: None))
    rows = monitor.history.query("layer == '3:input' and quantity == 'redundancy'")
    logged = client.get_metric_history(monitor.run_id, "redundancy/3-input")
    assert sorted((point.step, point.value) for point in logged) == list(
        zip([0, 2, 4], rows["value"], strict=True)
    )
    run = client.get_run(monitor.run_id)
    assert (run.info.status, run.data.metrics["loss"]) == ("FINISHED", 0.2)
    assert "synergy_chance/1-call-1" in run.data.metrics
    settings = {"measure": "imin", "every": "2", **{name: str(value) for name, value in QUICK.items()}}
    assert {f"analysis.{name}": value for name, value in settings.items()}.items() <= run.data.params.items()


def test_a_monitor_writes_into_the_users_active_run_and_leaves_it_open(client, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", client.tracking_uri)
    with mlflow.start_run(experiment_id="0") as run:
        with Monitor(new_model(), (X, Y), **QUICK) as monitor:
            monitor.log(0)
        logged = client.get_run(run.info.run_id)
    assert logged.info.status == "RUNNING"
    assert "synergy/1" in logged.data.metrics
    assert client.get_experiment_by_name("monitors") is None


def test_without_mlflow_a_monitor_says_so_and_keeps_its_history(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    with pytest.warns(UserWarning, match="pip install mlflow"):
        monitor = Monitor(new_model(), (X, Y), **QUICK)
    with monitor:
        monitor.log(3, loss=0.5)
    assert (monitor.run_id, set(monitor.history["step"])) == (None, {3})


def test_a_crash_marks_the_run_as_failed(client):
    with pytest.raises(ZeroDivisionError), Monitor(new_model(), (X, Y), **QUICK) as monitor:
        monitor.log(0)
        raise ZeroDivisionError
    assert client.get_run(monitor.run_id).info.status == "FAILED"


def test_an_outage_of_mlflow_loses_neither_the_training_nor_a_profile(client, monkeypatch):
    def refuse(*_, **__):
        raise mlflow.MlflowException("down")

    with Monitor(new_model(), (X, Y), **QUICK) as monitor:
        monitor.log(0)
        with monkeypatch.context() as patch, pytest.warns(UserWarning, match="tries again"):
            patch.setattr(mlflow.MlflowClient, "log_batch", refuse)
            monitor.log(1)
    assert sorted(point.step for point in client.get_metric_history(monitor.run_id, "synergy/1")) == [0, 1]


@pytest.mark.parametrize("is_users_run", [True, False])
def test_a_server_that_never_answers_holds_up_no_profile(client, monkeypatch, is_users_run):
    monkeypatch.setattr(outbox, "SERVER_SECONDS", 0.1)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setattr(mlflow, "active_run", lambda: client.create_run("0") if is_users_run else None)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.warns(UserWarning) as warned:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with Monitor(new_model(), (X, Y), **QUICK) as monitor:
            for step in range(3):
                monitor.log(step)
    assert monitor.history["step"].unique().tolist() == [0, 1, 2]
    assert [str(each.message).endswith("It does not answer.") for each in warned] == [True, True]


def test_closing_delivers_what_a_stuck_request_holds(client, monkeypatch):
    released = threading.Event()
    with Monitor(new_model(), (X, Y), **QUICK) as monitor:
        monitor.log(0)
        with monkeypatch.context() as patch, pytest.warns(UserWarning, match="does not answer"):
            patch.setattr(outbox, "LOCAL_SECONDS", 0.1)
            patch.setattr(mlflow.MlflowClient, "log_batch", lambda *_, **__: released.wait())
            monitor.log(1)
            monitor.log(2)
    released.set()
    assert sorted(point.step for point in client.get_metric_history(monitor.run_id, "synergy/1")) == [0, 1, 2]


def test_a_store_that_cannot_be_opened_costs_a_warning(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.warns(UserWarning, match="Not a directory"),
        Monitor(new_model(), (X, Y), root=tmp_path / "file", **QUICK) as monitor,
    ):
        assert monitor.log(0) is not None


def test_learning_ends_well_although_the_callbacks_run_was_deleted(client):
    model = PPO("MlpPolicy", "CartPole-v1", n_steps=256, n_epochs=1, policy_kwargs={"net_arch": [4]}, seed=0)
    callback = MonitorCallback(n_samples=256, **QUICK)
    model.train = lambda: client.delete_run(callback.run_id)
    with pytest.warns(UserWarning, match="must be in the 'active' state"):
        assert model.learn(256, callback) is model
    assert callback.history["step"].unique().tolist() == [0, 256]


def test_a_sample_too_small_for_a_profile_is_a_warning():
    with (
        Monitor(new_model(), (X[:5], Y[:5])) as monitor,
        pytest.warns(UserWarning, match="No profile at step 0"),
    ):
        assert monitor.log(0) is None


@pytest.mark.parametrize(
    "make",
    [
        lambda: PPO("MlpPolicy", make_vec_env("CartPole-v1", 2, seed=0), n_steps=64, n_epochs=1, seed=0),
        lambda: PPO("MultiInputPolicy", observed_as_dict(), n_steps=128, n_epochs=1, seed=0),
        lambda: PPO("MlpPolicy", "FrozenLake-v1", n_steps=128, n_epochs=1, seed=0),
        lambda: DQN("MlpPolicy", "CartPole-v1", buffer_size=1000, learning_starts=500, seed=0),
    ],
)
def test_the_callback_profiles_at_intervals_and_leaves_training_unchanged(client, make):
    def learn(callback):
        return make().learn(640, callback).policy.parameters_to_vector()

    callback = MonitorCallback(every=256, n_samples=256, sample_subsets=10, **QUICK)
    np.testing.assert_array_equal(learn(callback), learn(None))
    first, second, last = callback.history["step"].unique()
    assert first < 256
    assert (second, last) == (first + 256, 640)
    run = client.get_run(callback.run_id)
    assert run.info.status == "FINISHED"
    assert {"episode_reward", f"synergy/{callback.history['layer'][0]}"} <= run.data.metrics.keys()


def test_the_callback_rejects_a_wrong_layer_before_any_step():
    model = PPO("MlpPolicy", "CartPole-v1")
    with pytest.raises(InputError, match=r"mlp_extractor\.policy_net"):
        model.learn(10_000, MonitorCallback("policy_net"))
    assert model.num_timesteps == 0
