"""P-values that allow for the number of times tested, by the greatest score or the heaviest cluster."""

from collections.abc import Sequence

import numpy as np

from infoatoms.information.inference.analysis import Analysis
from infoatoms.information.inference.evidence import Evidence
from infoatoms.information.inference.multiplicity import adjusted
from infoatoms.information.measures.decomposition import NEGLIGIBLE_BITS

CORRECTIONS = ("maximum", "cluster")
_CLUSTER_LEVEL = 0.05
_ROTATIONS = 1999
_SHARE_FOR_SUBSETS = 0.05


def corrected_p_values(
    course: Sequence[Evidence], quantity: str, is_signed: bool, correction: str, rng: np.random.Generator
) -> np.ndarray:
    """As at one time, an atom must pass the test of the mutual information and its own."""
    of_information = np.maximum(_of_information(course, correction), course[0].least_p_value)
    if not course[0].needs_own_test(quantity):
        return of_information
    return np.maximum(of_information, _of_atom(course, quantity, is_signed, correction, rng))


def with_best_subsets(p_values: np.ndarray, results: Sequence[Analysis], quantity: str) -> np.ndarray:
    """One subset can stand out where the mean does not. Those of all times get a small share of the level."""
    best = np.array([adjusted(result._tests(quantity).p_values, "fdr").min() for result in results])
    least = 1 / (1 + results[0].n_surrogates)
    return np.minimum(p_values, np.maximum(best * len(results) / _SHARE_FOR_SUBSETS, least))


def _of_information(course: Sequence[Evidence], correction: str) -> np.ndarray:
    """Each surrogate reorders the trials in the same way at all times, so it keeps the times' dependence."""
    values = np.column_stack([np.append(*evidence.information(0)) for evidence in course])
    scores = (values - values.mean(axis=0)) / values.std(axis=0).clip(NEGLIGIBLE_BITS**0.75)
    return _adjusted(scores[0], scores[1:], np.quantile(scores, 1 - _CLUSTER_LEVEL, axis=0), correction)


def _of_atom(
    course: Sequence[Evidence], quantity: str, is_signed: bool, correction: str, rng: np.random.Generator
) -> np.ndarray:
    """The halves' differences are alike noise at all times, so turning them gives a course of Student's t."""
    from scipy.special import stdtrit

    brackets = [evidence.tested(0, quantity) for evidence in course]
    noise = np.column_stack([bracket.differences for bracket in brackets])
    directions, degrees = rng.normal(size=(_ROTATIONS, len(noise))), len(noise) - 1
    cosines = directions @ noise / np.outer(np.linalg.norm(directions, axis=1), _lengths(noise))
    null = np.abs(cosines) * np.sqrt(degrees / (1 - cosines**2).clip(NEGLIGIBLE_BITS))
    scores = np.array([bracket.score(bracket.unseen, is_signed) for bracket in brackets])
    # Times without any noise take no part in the null, which still is no narrower than one t.
    threshold = stdtrit(degrees, 1 - _CLUSTER_LEVEL / 2)
    alone = [bracket.p_value(bracket.unseen, is_signed) for bracket in brackets]
    return np.maximum(_adjusted(scores, null, threshold, correction), alone)


def _lengths(noise: np.ndarray) -> np.ndarray:
    return np.linalg.norm(noise, axis=0).clip(NEGLIGIBLE_BITS)


def _adjusted(
    scores: np.ndarray, null: np.ndarray, threshold: np.ndarray | float, correction: str
) -> np.ndarray:
    """For each time, the share of the null's (draw, time) courses that reach its score anywhere."""
    if correction == "cluster":
        scores, null = _cluster_masses(scores[None], threshold)[0], _cluster_masses(null, threshold)
    greatest = np.sort(null.max(axis=1))
    return (1 + len(null) - np.searchsorted(greatest, scores - 1e-9)) / (1 + len(null))


def _cluster_masses(scores: np.ndarray, threshold: np.ndarray | float) -> np.ndarray:
    """Each time gets the sum of the run of times above the threshold that it is in, or else zero."""
    from scipy.ndimage import label

    clusters = label(scores > threshold, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])[0]
    return np.bincount(clusters.ravel(), scores.ravel())[clusters] * (clusters > 0)
