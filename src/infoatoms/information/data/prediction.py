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
# A fit to real values must leave at most this share of the steps between neighbours.
_MOST_VARIATION = 0.8
_FITS_PER_MODEL, _MOST_KNOTS = 2, 200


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


def sharpened(predictions: np.ndarray, quantities: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The predictions, or one from the (samples, columns) raw values if that orders a real target far better.

    Ranks and classes blur a tight dependence, and the blur would pass for information. Each fit is repeated
    on its own mean at each value of the target, which undoes any curve between the two.
    """
    from scipy.ndimage import uniform_filter1d

    by_target, fits = target.argsort(), []
    for features in _raw_models((quantities - quantities.mean(axis=0)) / quantities.std(axis=0)):
        response = (target - target.mean())[:, None]
        for _ in range(_FITS_PER_MODEL):
            fits.append(_left_out(features, response)[:, 0])
            response[by_target, 0] = uniform_filter1d(fits[-1][by_target], _window(len(target)))
    scores = normal_scores(target[:, None])[0]

    def variation(prediction: np.ndarray) -> float:
        return float(np.abs(np.diff(scores[prediction.argsort()])).sum())

    best = min(fits, key=variation)
    is_better = len(predictions) and variation(best) < _MOST_VARIATION * variation(predictions[0])
    return normal_scores(best[:, None]) if is_better else predictions


def _raw_models(values: np.ndarray) -> Iterator[np.ndarray]:
    """Linear and quadratic features, and a cubic spline whose knots are some of the rows."""
    from scipy.spatial.distance import cdist

    yield values
    (first, second), most = np.triu_indices(values.shape[1]), len(values) // _SAMPLES_PER_FEATURE
    if len(first) <= min(most, _MOST_CENTRES):
        quadratic = np.hstack((values, values[:, first] * values[:, second]))
        yield quadratic
        knots = values[:: -(-len(values) // min(most, _MOST_KNOTS))]
        yield np.hstack((quadratic, cdist(values, knots) ** 3))


def _window(n_samples: int) -> int:
    return int(np.sqrt(n_samples)) | 1


def _error_of_neighbours(response: np.ndarray) -> float:
    """The squared error when each row is predicted by those beside it."""
    from scipy.ndimage import uniform_filter1d

    size = _window(len(response))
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
