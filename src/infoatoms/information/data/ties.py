"""Tied normal scores. A ReLU's zeros, a clipped value or a count is a point mass, which no Gaussian fits."""

import zlib

import numpy as np

from infoatoms.information.data.copula import normal_scores, untied_scores

# Lesser ties are close enough to a continuum to keep their ranks.
_LEAST_MASS = 0.08
_FEWEST_IN_MASS = 4


def tied_rows(scores: np.ndarray) -> np.ndarray:
    """The variables that vary, and whose ties are more than stray ones. Ties lower the scores' squares."""
    untied = untied_scores(scores.shape[1])
    squares = np.einsum("ij,ij->i", scores, scores)
    return np.flatnonzero((squares > 0) & (squares < (1 - 1e-6) * (untied @ untied)))


def point_masses(scores: np.ndarray) -> np.ndarray:
    """For (variables, samples) scores, which of its variable's point masses each is, from 1; else 0."""
    levels = np.zeros(scores.shape, np.uint8)
    for row in tied_rows(scores):
        values, counts = np.unique(scores[row], return_counts=True)
        masses = values[counts >= max(_LEAST_MASS * scores.shape[1], _FEWEST_IN_MASS)]
        for level, mass in enumerate(masses, start=1):
            levels[row, scores[row] == mass] = level
    return levels


def spread_ties(scores: np.ndarray, levels: np.ndarray) -> None:
    """Make what lies outside the point masses `levels` normal, in place, by ranking its ties at random.

    Otherwise a class that sits on one tie would have no variance, and seem perfectly predictable. Equal
    variables get the same ranks, so that a duplicate still adds nothing.
    """
    for row in tied_rows(scores):
        rng = np.random.default_rng(zlib.crc32(scores[row].tobytes()))
        rest = np.flatnonzero(levels[row] == 0)
        if len(rest):
            values = scores[row, rest]
            noise = rng.random(len(rest)) / scores.shape[1]  # neighbouring scores are further apart than this
            scores[row, rest] = normal_scores((values + noise)[:, None])[0]


def cut_into_pieces(scores: np.ndarray, levels: np.ndarray, n_pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """Scores and levels after the normal scores of level 0 are cut at quantiles, each piece made normal."""
    from scipy.special import ndtr, ndtri

    if n_pieces == 1:
        return scores, levels
    places, pieces = np.modf(ndtr(scores) * n_pieces)
    half_a_rank = n_pieces / scores.shape[1] / 2
    within = ndtri(places.clip(half_a_rank, 1 - half_a_rank))
    return np.where(levels, scores, within), np.where(levels, levels + n_pieces - 1, pieces.astype(np.uint8))
