"""`analyze`'s estimates as rows of a metrics table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from infoatoms import information

# Each estimator's name in a metrics table, and in an `Estimate`.
ESTIMATORS = {"plugin": "plugin", "corrected": "value", "chance": "chance", "p_value": "p_value"}


def estimates(
    sources: np.ndarray,
    target: np.ndarray,
    measures: Sequence[str],
    n_surrogates: int,
    seed: int,
    episodes: np.ndarray | None = None,
    **selection: Any,
) -> Iterator[dict[str, Any]]:
    """From symbols, with `decompose`'s `selection` of subsets. Too small a sample leaves only the plug-in.

    The `episodes`, or else the rows, are independent, in whatever order a study recorded them.
    """
    options = {"measures": measures, **selection}
    rows: dict[str, Any] = {
        "episodes": episodes,
        "surrogates": "permutation" if episodes is None else "episode",
    }
    try:
        analyses = information.analyze_measures(
            sources, target, discrete=True, n_surrogates=n_surrogates, seed=seed, **rows, **options
        )
        found = {measure: analysis.to_dict() for measure, analysis in analyses.items()}
    except information.TooFewSamplesError:
        found = {
            measure: {quantity: {"plugin": value} for quantity, value in exact.to_dict().items()}
            for measure, exact in information.decompose_measures(sources, target, **options).items()
        }
    for measure, quantity, estimator in product(measures, information.QUANTITIES, ESTIMATORS):
        value = found[measure][quantity].get(ESTIMATORS[estimator], np.nan)
        yield {"measure": measure, "estimator": estimator, "quantity": quantity, "value": value}
