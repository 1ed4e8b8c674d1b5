"""Lesion curves for activations whose model is not at hand: the damage to a linear readout of the target."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GroupShuffleSplit
from sklearn.preprocessing import StandardScaler

from infoatoms.information.data.labels import holds_classes
from infoatoms.networks import lesion_curves
from infoatoms.recordings import Recording


def readout_lesions(
    units: np.ndarray, target: np.ndarray, episodes: np.ndarray | None, seed: int, **options: Any
) -> pd.DataFrame:
    """Half of the rows, or episodes, fit the readout and rank the units. The rest score it.

    The score is accuracy, or R squared for real values. A silenced unit is held at its mean.
    """
    groups = np.arange(len(units)) if episodes is None else episodes
    fit, test = next(GroupShuffleSplit(1, test_size=0.5, random_state=seed).split(units, groups=groups))
    is_classes = all(map(holds_classes, target.T))
    answers = np.unique(target, axis=0, return_inverse=True)[1].ravel() if is_classes else target
    scaled = StandardScaler().fit(units[fit]).transform(units)
    readout = (RidgeClassifier if is_classes else Ridge)().fit(scaled[fit], answers[fit])
    return lesion_curves(
        torch.nn.Sequential(OrderedDict(units=torch.nn.Identity())),
        Recording({"units": units[fit]}, episodes=None if episodes is None else episodes[fit]),
        "units",
        lambda model: readout.score(model(torch.from_numpy(scaled[test])).numpy(), answers[test]),
        target=answers[fit],
        seed=seed,
        **options,
    )
