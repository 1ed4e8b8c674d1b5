"""Which of many subsets, or of their units, stand out, with the number of tests allowed for."""

from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

CONTROLS = ("fdr", "fwer")
_LEAST_BITS = 1e-12


class Tests(NamedTuple):
    """A value and an unadjusted p-value for each row of source numbers. `names` names the sources."""

    subsets: np.ndarray
    values: np.ndarray
    p_values: np.ndarray
    names: list[str] | None

    def per_unit(self, level: float = 1.0) -> "Tests":
        """Each source's mean over its subsets, and Simes's test that none of those has any.

        P-values above `level` are only known to be so, which spares sorting most of them.
        """
        order, members = self.subsets.shape[1], self.subsets.ravel()
        counts = np.bincount(members)
        units, totals = np.flatnonzero(counts), np.bincount(members, self.values.repeat(order))
        small = self.p_values <= level
        owners, p_values = self.subsets[small].ravel(), self.p_values[small].repeat(order)
        by_unit = np.lexsort((p_values, owners))
        owners, p_values = owners[by_unit], p_values[by_unit]
        ranks = 1 + np.arange(len(owners)) - np.searchsorted(owners, owners)
        combined = np.ones(len(counts))
        np.minimum.at(combined, owners, p_values * counts[owners] / ranks)
        return Tests(units[:, None], totals[units] / counts[units], combined[units], self.names)

    def significant(self, level: float, control: str) -> "pd.DataFrame":
        """Those whose adjusted p-value is within `level`, best first."""
        import pandas as pd

        candidates = np.flatnonzero(self.p_values <= level)
        p_values = adjusted(self.p_values[candidates], control, len(self.p_values))
        found, p_values = candidates[p_values <= level], p_values[p_values <= level]
        best = np.lexsort((-np.abs(self.values[found]), p_values))
        members = self.subsets[found[best]]
        members = members if self.names is None else np.array(self.names, object)[members]
        sources = pd.Series(list(zip(*members.T.tolist(), strict=True)), dtype=object)
        return pd.DataFrame(
            {"sources": sources, "value": self.values[found[best]], "p_value": p_values[best]}
        )


def adjusted(p_values: np.ndarray, control: str, n_tests: int | None = None) -> np.ndarray:
    """By Benjamini and Hochberg's rule ("fdr") or Holm's ("fwer"). They may be the least of `n_tests`.

    >>> adjusted(np.array([0.01, 0.04, 0.03]), "fwer").tolist()
    [0.03, 0.06, 0.06]
    """
    if control not in CONTROLS:
        raise InputError(f"control is 'fdr' (false discovery rate) or 'fwer' (family-wise), not {control!r}.")
    order, n_tests = np.argsort(p_values), n_tests or len(p_values)
    ranks, result = np.arange(1, len(order) + 1), np.empty(len(order))
    if control == "fdr":
        result[order] = np.minimum.accumulate((p_values[order] * n_tests / ranks)[::-1])[::-1]
    else:
        result[order] = np.maximum.accumulate(p_values[order] * (n_tests + 1 - ranks))
    return result.clip(max=1)


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or isinstance(level, bool) or not 0 < float(level) <= 1:
        raise InputError(f"level is a share above 0 and up to 1, such as 0.05, not {level!r}.")
    return float(level)


def gamma_scores(excess: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """As normal scores, how far out an `excess` over the mean lies in a gamma distribution.

    Information that is due to chance has about that shape, which reaches further than any number of
    surrogates. Wilson and Hilferty's cube root errs on the side of larger p-values far out.
    """
    mean = np.maximum(mean, _LEAST_BITS)
    spread = np.sqrt(np.maximum(variance, _LEAST_BITS**2)) / (3 * mean)
    # Below one degree of freedom the cube root fails, so there the mean is taken as larger.
    widened = np.maximum(spread * 3 / np.sqrt(2), 1)
    mean, spread = mean * widened, spread / widened
    return (np.cbrt(1 + excess / mean) - 1 + spread**2) / spread
