"""`analyze`'s estimates as rows of a metrics table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from infoatoms import information

ESTIMATORS = {"corrected": "value", "plugin": "plugin", "chance": "chance", "p_value": "p_value"}


def estimate_rows(
    sources: np.ndarray, target: np.ndarray, measures: Sequence[str] = ("imin",), **options: Any
) -> Iterator[dict[str, Any]]:
    """From symbols, at order 2, the corrected estimate first. NaN where the sample is too small."""
    try:
        results = information.analyze_measures(sources, target, measures=measures, discrete=True, **options)
    except information.TooFewSamplesError:
        results = {}
    for measure, quantity, estimator in product(measures, information.QUANTITIES, ESTIMATORS):
        value = results[measure].to_dict()[quantity][ESTIMATORS[estimator]] if results else np.nan
        yield {"order": "2", "measure": measure, "estimator": estimator, "quantity": quantity, "value": value}
