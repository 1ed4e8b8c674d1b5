"""Tied normal scores. A ReLU's zeros, a clipped value or a count is a point mass, which no Gaussian fits."""

import zlib
from functools import lru_cache

import numpy as np

from infoatoms.information.data.copula import normal_scores, untied_scores
from infoatoms.information.kernels.states import loop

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
    if n_pieces == 1:
        return scores, levels
    pieces, within = _pieces_on_grid(scores.shape[1], n_pieces)
    out = np.empty(scores.shape, np.float32), np.empty(scores.shape, np.uint8)
    _look_up(scores, levels, pieces, within, n_pieces, *out)
    return out


@lru_cache(maxsize=2)
def _pieces_on_grid(n_samples: int, n_pieces: int) -> tuple[np.ndarray, np.ndarray]:
    """The piece, and the score within it, for scores in steps of 1 / N, which is finer than the ranks."""
    from scipy.special import ndtr, ndtri

    reach = int(-ndtri(1 / (n_samples + 1)) * n_samples) + 1
    places, pieces = np.modf(ndtr(np.arange(-reach, reach + 1) / n_samples) * n_pieces)
    half_a_rank = n_pieces / n_samples / 2
    return pieces.astype(np.uint8), ndtri(places.clip(half_a_rank, 1 - half_a_rank)).astype(np.float32)


@loop
def _look_up(
    scores: np.ndarray,
    levels: np.ndarray,
    pieces: np.ndarray,
    within: np.ndarray,
    n_pieces: int,
    new_scores: np.ndarray,
    new_levels: np.ndarray,
) -> None:
    """A point mass comes after the pieces. Its score is a constant, and zero keeps the sums exact."""
    n_samples, reach = scores.shape[1], len(pieces) // 2
    for row in range(len(scores)):
        for i in range(n_samples):
            place = np.uint64(min(max(int(np.rint(scores[row, i] * n_samples)), -reach), reach) + reach)
            is_free = levels[row, i] == 0
            new_scores[row, i] = within[place] * is_free
            new_levels[row, i] = pieces[place] * is_free + (levels[row, i] + n_pieces - 1) * (1 - is_free)
