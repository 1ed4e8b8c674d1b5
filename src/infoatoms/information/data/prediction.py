"""What several real-valued confounds predict of the target, as one or two columns.

Rows that are near in each of several columns are rare. But a test only needs rows whose target is distributed
alike, and those are near in its prediction.
"""

from collections.abc import Iterator

import numpy as np

from infoatoms.information.data.copula import normal_scores

_MOST_CLASSES = 8
_MOST_CENTRES, _SAMPLES_PER_FEATURE = 100, 10
_RIDGE = 1e-3
# The share of the error that a richer model must remove, and the least strength of a second column.
_LEAST_GAIN, _LEAST_SECOND = 0.02, 0.3


def predicted_target(scores: np.ndarray, classes: np.ndarray, is_ordered: bool) -> np.ndarray:
    """(Columns, samples) normal scores of predictions from `scores`; none if nothing is predicted.

    No row's own class has a part in its prediction. Of linear, quadratic and local models, the one whose
    neighbours are most alike in the target is taken.
    """
    commonest = np.argsort(-np.bincount(classes))[:_MOST_CLASSES]
    response = (classes[:, None] == commonest).astype(float)
    if is_ordered:
        response = np.column_stack((response, classes / max(classes.std(), 1e-12)))
    response -= response.mean(axis=0)
    best, least = np.empty((0, len(classes))), np.sum(response**2)
    for features in _models(scores.T):
        columns, strengths, _ = np.linalg.svd(_left_out(features, response), full_matrices=False)
        if (error := _error_of_neighbours(response[columns[:, 0].argsort()])) < (1 - _LEAST_GAIN) * least:
            n_columns = 1 + int(strengths[1:2].sum() > _LEAST_SECOND * strengths[0])
            best, least = normal_scores(columns[:, :n_columns]), error
    return best


def _error_of_neighbours(response: np.ndarray) -> float:
    """The squared error when each row is predicted by those beside it."""
    from scipy.ndimage import uniform_filter1d

    size = int(np.sqrt(len(response))) | 1
    return float(np.sum((response - uniform_filter1d(response, size, axis=0)) ** 2)) * size / (size - 1)


def _models(values: np.ndarray) -> Iterator[np.ndarray]:
    from scipy.spatial.distance import cdist
    from scipy.special import ndtr

    (n_samples, width), ranks = values.shape, np.sqrt(12) * (ndtr(values) - 0.5)
    most = n_samples // _SAMPLES_PER_FEATURE
    linear = np.hstack((values, ranks))
    yield from (values, ranks)
    first, second = np.triu_indices(width)
    if len(first) <= min(most, _MOST_CENTRES):
        yield np.hstack((linear, values[:, first] * values[:, second], ranks[:, first] * ranks[:, second]))
    centres = ranks[:: -(-n_samples // min(most, _MOST_CENTRES))]
    yield np.hstack((linear, np.exp(-cdist(ranks, centres, "sqeuclidean") / (width / 2))))


def _left_out(features: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Ridge regression's prediction of each row from all the others."""
    features = features - features.mean(axis=0)
    gram = features.T @ features + _RIDGE * np.sqrt(len(features)) * np.eye(features.shape[1])
    weights = np.linalg.solve(gram, features.T)
    leverage = np.einsum("ij,ji->i", features, weights)[:, None]
    return (features @ (weights @ response) - leverage * response) / (1 - leverage)
