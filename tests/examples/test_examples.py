"""Each example runs as a user runs it, and shows what it is there to show."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
import torch

import infoatoms as ia
from infoatoms.tracking.store import open_tracker

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(tmp_path)
    yield lambda name: runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    plt.close("all")


def test_the_digit_classifier_gains_information_as_it_learns(run, tmp_path):
    found = run("digits_classifier.py")
    assert found["accuracy"](found["model"]) > 0.9
    assert {analysis.surrogates for analysis in found["profile"].values()} == {"permutation"}
    client = open_tracker(tmp_path).client
    logged = client.get_metric_history(found["monitor"].run_id, "mutual_information/logits")
    course = [point.value for point in sorted(logged, key=lambda point: point.step)]
    assert len(course) == 11
    assert course[-1] > course[0] + 0.3
    assert len(list(tmp_path.glob("digits-*.png"))) == 4


@pytest.mark.system
def test_ppo_learns_cartpole_under_the_callback(run, tmp_path):
    found = run("cartpole_ppo.py")
    assert found["recording"].episodes.max() < 50  # over 100 steps an episode; random play lasts about 22
    assert found["monitor"].history["step"].nunique() >= 7
    assert len(list(tmp_path.glob("cartpole-*.png"))) == 2


@pytest.mark.system
def test_distilgpt2_is_recorded_at_each_phrases_last_token(run):
    found = run("transformer_layers.py")
    assert list(found["blocks"]) == [f"h.{block}" for block in range(6)]
    assert found["blocks"]["h.5"].mutual_information.p_value < 0.05 < found["blocks"]["h.0"].synergy.p_value
    model, tokenizer, phrases = found["model"], found["tokenizer"], ["Two words", "A rather longer phrase"]
    padded = ia.record(model, tokenizer(phrases, padding=True, return_tensors="pt"), steps="last")
    alone = model(**tokenizer(phrases[0], return_tensors="pt"), output_hidden_states=True).hidden_states
    torch.testing.assert_close(torch.tensor(padded["h.2"][0]), alone[3][0, -1], atol=1e-3, rtol=1e-3)
