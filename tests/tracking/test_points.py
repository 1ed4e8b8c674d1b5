from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from mlflow.utils.validation import _validate_metric_name

from infoatoms.experiment.tables import metrics_table
from infoatoms.studies.agents.settings import AgentStudy
from infoatoms.tracking.points import MOST_COMMON_STEPS, TITLE_LENGTH, mean_curves, metric_points, study_means


def mean_of(*curves):
    rows = [(seed, "x", *point) for seed, curve in enumerate(curves) for point in curve.items()]
    means = mean_curves(pd.DataFrame(rows, columns=["seed", "name", "training_step", "value"]))
    return dict(zip(means["training_step"], means["value"], strict=True))


@pytest.mark.parametrize(
    ("curves", "mean"),
    [
        pytest.param([{0: 1, 10: 1, 40: 1}, {0: 0, 40: 0}], {0: 0.5, 10: 0.5, 40: 0.5}, id="other steps"),
        pytest.param([{0: 0, 10: 1}, {0: 0, 40: 0.4}], {0: 0, 10: 0.55, 40: 0.7}, id="one stops early"),
        pytest.param([{10: 1}, {40: 0}], {40: 0.5}, id="measured at the end alone"),
        pytest.param([{0: 1, 10: np.nan, 40: 1}, {0: 0, 10: 0}], {0: 0.5, 10: 0.5, 40: 0.5}, id="a gap"),
        pytest.param([{0: 1, 40: np.nan}, {0: 0, 40: 0.2}], {0: 0, 40: 0.2}, id="no last value"),
        pytest.param([{0: np.nan}], {}, id="no value"),
    ],
)
def test_a_mean_is_over_the_same_seeds_at_every_step(curves, mean):
    assert mean_of(*curves) == pytest.approx(mean)


def test_the_mean_of_rising_curves_never_dips():
    rng = np.random.default_rng(0)
    steps = [np.unique(rng.integers(rng.integers(100, 10_000), size=20)) for _ in range(30)]
    curves = [dict(zip(own, rng.normal() + np.sort(rng.random(len(own))), strict=True)) for own in steps]
    mean = list(mean_of(*curves).values())
    assert len(mean) == MOST_COMMON_STEPS
    assert mean == sorted(mean)
    assert mean[-1] == pytest.approx(np.mean([max(curve.values()) for curve in curves]))


def points_of(**levels):
    levels = {"seed": [0], "quantity": ["synergy", "redundancy"], "order": ["2"], "value": [0.5], **levels}
    metrics = metrics_table(pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False))
    return metric_points(SimpleNamespace(metrics=metrics, study=AgentStudy(), has_table=lambda _: False))


@pytest.mark.parametrize(
    "levels",
    [
        {
            "source": ["ray-ray", "ray-position", "layer1", "layer2"],
            "measure": ["imin", "mmi"],
            "sample": ["greedy", "balanced", "gates", "bits", "lengths"],
            "estimator": ["plugin", "corrected"],
        },
        {"source": [f"model.encoder.layers.{n}.{part}" for n in (1, 11) for part in ("mlp", "self_attn")]},
    ],
)
def test_names_differ_within_a_charts_title(levels):
    names = points_of(target=["output"], **levels)["name"]
    assert names.str[:TITLE_LENGTH].nunique() == 2 * np.prod([len(each) for each in levels.values()])


def test_any_conditions_make_names_that_mlflow_takes_and_that_differ():
    conditions = ["data=../a//b", "rate=0.5", "x" * 300 + "1", "x" * 300 + "2"]
    names = study_means(points_of(condition=conditions, source=["hidden"]))["name"]
    assert names.nunique() == 8
    for name in names:
        _validate_metric_name(name)
