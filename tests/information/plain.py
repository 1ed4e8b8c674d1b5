"""The definitions, written as directly as possible, to test the kernels against."""

from collections import Counter
from math import log2

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import norm, rankdata


def rows_of(array):
    return [tuple(row) for row in np.reshape(array, (len(array), -1)).tolist()]


def shares(sources, target):
    """p(t) I(t; A) for each target state, in sorted order."""
    states, classes = rows_of(sources), rows_of(target)
    n, state_counts, class_counts = len(states), Counter(states), Counter(classes)
    found = dict.fromkeys(sorted(class_counts), 0.0)
    for (a, t), count in Counter(zip(states, classes, strict=True)).items():
        found[t] += count / n * log2(count * n / (state_counts[a] * class_counts[t]))
    return np.array(list(found.values()))


def atoms(sources, target, measure):
    """The four quantities of all the sources at once."""
    summarise = {"imin": lambda values: values, "mmi": lambda values: values.sum(keepdims=True)}[measure]
    alone = np.array([summarise(shares(column, target)) for column in sources.T])
    without = np.array([summarise(shares(np.delete(sources, i, 1), target)) for i in range(sources.shape[1])])
    mutual = shares(sources, target).sum()
    return {
        "synergy": mutual - without.max(axis=0).sum(),
        "redundancy": alone.min(axis=0).sum(),
        "unique": (alone - np.minimum(alone, without)).sum(),
        "mutual_information": mutual,
    }


def copula_entropy(values, rows=slice(None)):
    """The Gaussian entropy of some rows' normal scores, up to a constant for each column."""
    scores = norm.ppf(rankdata(values, axis=0) / (len(values) + 1)).reshape(len(values), -1)
    return np.log2(np.linalg.det(np.atleast_2d(np.cov(scores[rows].T)))) / 2


def copula_information(sources, target):
    return (
        copula_entropy(sources) + copula_entropy(target) - copula_entropy(np.column_stack((sources, target)))
    )


@st.composite
def samples(draw, most_sources=4):
    """Small (sources, target) tables of symbols."""
    n_rows, n_sources = draw(st.integers(1, 40)), draw(st.integers(2, most_sources))
    table = draw(arrays(np.int64, (n_rows, n_sources + 1), elements=st.integers(0, 2), fill=st.nothing()))
    return table[:, :-1], table[:, -1]
