"""Shannon's quantities for the empirical distribution of symbols, in bits.

Each argument has a row per sample, and its columns form one joint variable. On a sample, entropies come out
too low and informations too high.
"""

from functools import partial
from math import prod
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.labels import is_text
from infoatoms.information.data.sparsity import require_distribution
from infoatoms.information.data.symbols import Symbols, as_sources_and_classes, as_symbols
from infoatoms.information.data.tables import as_blocks, as_numbers, require_same_index, require_same_length
from infoatoms.information.kernels.logarithms import count_logs
from infoatoms.information.kernels.sparse import code_shares
from infoatoms.information.kernels.states import sort_by_class
from infoatoms.information.measures.outcomes import joined


def entropy(variable: Any) -> float:
    """The entropy H(X) of the rows given.

    Parameters
    ----------
    variable
        Symbols with a row for each sample. Several columns are one joint variable.

    Returns
    -------
    float
        Bits, exact for these rows. On a sample, that is below the entropy of its source.

    Examples
    --------
    >>> from infoatoms import entropy
    >>> entropy(["a", "b", "c", "d"])
    2.0
    """
    return entropy_of(as_symbols(variable, "variable").joint()[0])


def joint_entropy(first: Any, *others: Any) -> float:
    """The entropy H(X, Y, ...) of variables that are given apart.

    Parameters
    ----------
    first, *others
        As for `entropy`, all with the same number of rows.

    Returns
    -------
    float
        Bits, exact for these rows.

    Examples
    --------
    >>> from infoatoms import joint_entropy
    >>> joint_entropy([0, 0, 1, 1], ["a", "b", "a", "b"])
    2.0
    """
    require_same_index(first=first, **{f"others[{number}]": other for number, other in enumerate(others)})
    joint, _ = as_symbols(first, "first").joint()
    for other in others:
        joint = _join(joint, as_symbols(other, "another variable").joint()[0])
    return entropy_of(joint)


def conditional_entropy(variable: Any, given: Any) -> float:
    """What is left of one variable's entropy once another is known: H(X, Y) - H(Y).

    Parameters
    ----------
    variable, given
        X and Y, each as for `entropy`, with the same number of rows.

    Returns
    -------
    float
        Bits, exact for these rows.

    Examples
    --------
    >>> from infoatoms import conditional_entropy
    >>> conditional_entropy(["a", "b", "c", "d"], given=[0, 0, 1, 1])
    1.0
    """
    require_same_index(variable=variable, given=given)
    own, condition = as_symbols(variable, "variable").joint()[0], as_symbols(given, "given").joint()[0]
    return max(0.0, entropy_of(_join(own, condition)) - entropy_of(condition))


def mutual_information(sources: Any, target: Any, *, whole_distribution: bool = False) -> float:
    """The mutual information I(X; T) = H(X) + H(T) - H(X, T) of the rows given.

    Parameters
    ----------
    sources, target
        Symbols with a row for each sample. The columns of each are one joint variable.
    whole_distribution
        True says that the rows are no sample, so that they are taken however sparse they are.

    Returns
    -------
    float
        Bits, exact for these rows. On a sample that is too high, and `analyze` corrects it.

    Raises
    ------
    TooFewSamplesError
        If there are under ten rows for each state, and shuffled columns would give over 0.35 bits and over
        a quarter of the value. Truth tables pass, being short or listing every case of their inputs.

    Examples
    --------
    >>> from infoatoms import mutual_information
    >>> mutual_information([0, 0, 1, 1], ["a", "a", "b", "b"])
    1.0
    """
    require_same_index(sources=sources, target=target)
    symbols, classes, n_classes = as_sources_and_classes(sources, target)
    both, n_sources = symbols.beside(classes, n_classes), len(symbols.sizes)
    statistic = partial(information_between, n_first=n_sources)
    if not whole_distribution and not _is_full_grid(as_blocks(sources, "sources"), symbols):
        remedy = "analyze(sources, target, order=None) estimates it from a sample."
        require_distribution(both, [slice(n_sources), slice(n_sources, None)], statistic, remedy)
    return statistic(both)


def specific_information(sources: Any, target: Any) -> dict[Any, float]:
    """What the sources tell about each state of the target.

    For a state t, I(t; X) is the mean of log2 p(t given x) / p(t) over the rows that have it.

    Parameters
    ----------
    sources, target
        As for `mutual_information`.

    Returns
    -------
    dict
        Bits for each state of the target, exact for these rows. A state of several columns is a tuple.

    Examples
    --------
    >>> from infoatoms import specific_information
    >>> specific_information([0, 0, 1, 1], ["a", "a", "b", "b"])
    {'a': 1.0, 'b': 1.0}
    """
    require_same_index(sources=sources, target=target)
    symbols, classes, n_classes = as_sources_and_classes(sources, target)
    states, n_states = symbols.joint()
    rows, starts = sort_by_class(classes, n_classes)
    shares = np.empty(n_classes)
    code_shares(states[rows], n_states, starts, count_logs(len(rows)), shares)
    examples = rows[starts[:-1]]
    columns = [column.tolist() for block in as_blocks(target, "target") for column in block[examples].T]
    keys = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
    return dict(zip(keys, (shares / np.diff(starts)).tolist(), strict=True))


def kl_divergence(p: Any, q: Any) -> float:
    """The Kullback-Leibler divergence of `p` from `q`: the sum of p log2 p / q.

    Parameters
    ----------
    p, q
        Probabilities or counts of the same outcomes, in the same shape. Each is divided by its sum.

    Returns
    -------
    float
        Bits, which are infinite if `q` lacks an outcome that `p` has.

    Examples
    --------
    >>> from infoatoms import kl_divergence
    >>> round(kl_divergence([1, 0], [0.5, 0.5]), 6)
    1.0
    """
    from scipy.special import rel_entr

    if np.shape(p) != np.shape(q):
        raise InputError(f"p has shape {np.shape(p)} and q {np.shape(q)}; both must cover the same outcomes.")
    tables = [as_numbers(np.ravel(table), name).astype(float) for name, table in (("p", p), ("q", q))]
    if any(table.min() < 0 or table.sum() == 0 for table in tables):
        raise InputError("p and q must be probabilities or counts: none negative, and not all zero.")
    return float(rel_entr(*(table / table.sum() for table in tables)).sum() / np.log(2))


def o_information(variables: Any, *, whole_distribution: bool = False) -> float:
    """Whether redundancy or synergy dominates a group of variables, for the rows given.

    Parameters
    ----------
    variables
        (samples, variables) symbols, in three or more columns.
    whole_distribution
        True says that the rows are no sample, so that they are taken however sparse they are.

    Returns
    -------
    float
        Bits: positive where redundancy dominates, and negative where synergy does.

    Raises
    ------
    TooFewSamplesError
        If the rows are too sparse, by the rule of `mutual_information`. `analyze_interactions` is for
        samples.

    Notes
    -----
    For n variables it is (n - 2) H(X), plus the sum over i of H(X_i) - H(X without i) (Rosas et al. 2019).

    Examples
    --------
    >>> from infoatoms import o_information
    >>> o_information([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
    -1.0
    """
    symbols = as_symbols(variables, "variables")
    if (n_columns := len(symbols.sizes)) < 3:
        raise InputError(f"O-information needs at least three variables as columns, not {n_columns}.")
    if not whole_distribution:
        remedy = "analyze_interactions() estimates it from a sample, for fewer columns at a time."
        require_distribution(symbols, [slice(j, j + 1) for j in range(n_columns)], _o_information, remedy)
    return _o_information(symbols)


def information_between(symbols: Symbols, n_first: int) -> float:
    """The mutual information of the first `n_first` columns with the rest."""
    first, rest = (symbols.joint(side)[0] for side in np.split(np.arange(len(symbols.sizes)), [n_first]))
    return max(0.0, entropy_of(first) + entropy_of(rest) - entropy_of(_join(first, rest)))


def entropy_of(states: np.ndarray) -> float:
    """The entropy of states that are numbered from 0 without gaps."""
    probabilities = np.bincount(states) / len(states)
    return float(probabilities @ np.log2(1 / probabilities))


def _is_full_grid(blocks: list[np.ndarray], symbols: Symbols) -> bool:
    """Whether the rows take every combination of values equally often, and numbers skip none."""
    counts = np.bincount(symbols.joint()[0])
    sizes = (
        len(set(column)) if is_text(column) else float(column.max()) - float(column.min()) + 1
        for block in blocks
        for column in block.T
    )
    return bool(counts.min() == counts.max()) and prod(sizes) == len(counts)


def _o_information(symbols: Symbols) -> float:
    columns = np.arange(len(symbols.sizes))
    own = sum(entropy_of(symbols.joint([column])[0]) for column in range(len(columns)))
    return (len(columns) - 2) * entropy_of(symbols.joint()[0]) + own - _entropy_without_each(symbols, columns)


def _entropy_without_each(symbols: Symbols, columns: np.ndarray, outside: np.ndarray | None = None) -> float:
    """The sum, over `columns`, of the entropy of all variables but that one; halving saves most joins."""
    outside = np.zeros(len(symbols.codes), np.int64) if outside is None else outside
    if len(columns) == 1:
        return entropy_of(outside)
    left, right = np.array_split(columns, 2)
    return sum(
        _entropy_without_each(symbols, inner, _join(outside, symbols.joint(outer)[0]))
        for inner, outer in ((left, right), (right, left))
    )


def _join(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    require_same_length(**{"one variable": len(first), "another": len(second)})
    return joined(first, second, len(second))
