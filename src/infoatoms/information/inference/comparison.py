"""Whether one result is above another: by their samples' noise, or over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.display import Tabular
from infoatoms.information.inference.analysis import Analysis, binned_alike
from infoatoms.information.inference.dynamics.result import Dynamics
from infoatoms.information.inference.estimates import Estimate, Estimates
from infoatoms.information.inference.search.result import Group
from infoatoms.information.inference.seeds import over_seeds
from infoatoms.information.inference.significance import Bracket, check_confidence

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Difference:
    """The first side's `value` less the second's, in bits, with its interval and two-sided p-value."""

    value: float
    interval: tuple[float, float]
    p_value: float

    def to_dict(self) -> dict[str, Any]:
        """The value, interval and p-value, as plain numbers."""
        return {"value": self.value, "interval": list(self.interval), "p_value": self.p_value}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabular):
    """The result of `compare`: each quantity's difference, as `comparison.synergy` or `comparison["s->s"]`.

    Attributes
    ----------
    differences
        For each quantity's name, the `value` of the first side less the second in bits, its `interval`,
        and its two-sided `p_value`.
    method
        In words, which noise the test went by, and whether a side was binned again.
    confidence
        The level of the intervals.

    Examples
    --------
    >>> from infoatoms import analyze
    >>> x = np.random.default_rng(0).integers(2, size=(1000, 2))
    >>> comparison = compare(analyze(x, x[:, 0]), analyze(x, x[:, 0] ^ x[:, 1]))
    >>> round(comparison.unique.value, 1), round(comparison.synergy.value, 1)
    (1.0, -1.0)
    """

    differences: dict[str, Difference]
    method: str
    confidence: float

    def __getitem__(self, quantity: str) -> Difference:
        if quantity not in self.differences:
            raise InputError(f"Unknown quantity {quantity!r}; choose from {', '.join(self.differences)}.")
        return self.differences[quantity]

    def __getattr__(self, quantity: str) -> Difference:
        if quantity not in vars(self).get("differences", ()):
            raise AttributeError(quantity)
        return self.differences[quantity]

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each quantity's numbers, ready for JSON."""
        return {quantity: difference.to_dict() for quantity, difference in self.differences.items()}

    def to_frame(self) -> "pd.DataFrame":
        """A row per quantity, with its interval as `low` and `high`."""
        import pandas as pd

        rows = [(name, each.value, *each.interval, each.p_value) for name, each in self.differences.items()]
        return pd.DataFrame(rows, columns=["quantity", "value", "low", "high", "p_value"])

    def plot(self, axes: Any = None) -> "Figure":
        """Draw each difference with its interval.

        Parameters
        ----------
        axes
            Matplotlib axes to draw on. By default there is a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that holds the axes.
        """
        from infoatoms.drawing import COLOURS, make_panels, title_of

        rows = self.to_frame()[::-1]
        figure, (ax,) = make_panels(axes, 1, (5.0, 1.2 + 0.35 * len(rows)))
        names = [title_of(name) for name in rows["quantity"]]
        ax.hlines(names, rows["low"], rows["high"], color=COLOURS[0])
        ax.plot(rows["value"], names, "o", color=COLOURS[0])
        ax.axvline(0, color="0.5", linewidth=0.6)
        ax.set(xlabel=f"First less second (bits), with {100 * self.confidence:g}% interval", ymargin=0.15)
        ax.locator_params("x", nbins=6)
        return figure

    def _heading(self) -> list[str]:
        return [f"The first less the second, in bits, with {100 * self.confidence:g}% intervals", self.method]


def compare(
    a: Estimates | Sequence[Estimates],
    b: Estimates | Sequence[Estimates],
    *,
    paired: bool | None = None,
    interval: float = 0.95,
) -> Comparison:
    """Estimate each quantity of `a` less that of `b`, in bits, and test whether they differ.

    Parameters
    ----------
    a, b
        Two results of `analyze`, `analyze_dynamics`, `analyze_interactions` or `search`, from the same
        samples or from separate ones. Or two lists of them, with a result for each seed or subject.
    paired
        Whether the lists have the same seeds in the same order. By default they do if equally long.
    interval
        The confidence level.

    Returns
    -------
    Comparison
        For each quantity, the `value`, `interval` and `p_value` of the difference.

    Raises
    ------
    InputError
        If the results have different quantities, or were binned in ways that cannot be made alike.

    Notes
    -----
    Two results are compared by the noise of their samples. Where those are the same samples, analysed with
    the same `seed` and `episodes`, the noise that they share cancels. Two lists are compared by the spread
    between their results, with Student's t-test.

    More bins hold more information, so results of `analyze` that have different numbers of quantile bins are
    first analysed again with the fewest. For that a result keeps a byte for each binned value. Results of
    `analyze_dynamics` are compared by each atom's excess over chance.

    Examples
    --------
    >>> from infoatoms import analyze
    >>> x = np.random.default_rng(0).integers(2, size=(1000, 4))
    >>> y = x[:, 0] ^ x[:, 1]
    >>> difference = compare(analyze(x[:, :2], y), analyze(x[:, 2:], y)).synergy
    >>> round(difference.value, 1), difference.p_value < 0.01
    (1.0, True)
    """
    confidence = check_confidence(interval) or 0.95
    first, second = _as_list(a), _as_list(b)
    results, notes = [*first, *second], []
    if len({tuple(result.estimates) for result in results}) > 1:
        raise InputError("These results have different quantities. Compare results of the same function.")
    if (len(first) == 1) != (len(second) == 1):
        raise InputError("One side has one result and the other several. Give two results, or two lists.")
    if analyses := [result for result in results if isinstance(result, Analysis)]:
        alike = binned_alike(analyses)
        results, notes = [*alike], [each.binning for each in alike if each not in analyses]
    elif len(kinds := {getattr(result, "binning", "").split(",")[0] for result in results}) > 1:
        raise InputError(
            f"These results took their values in different ways ({'; '.join(sorted(kinds))}), which alone "
            "changes them. Analyze each with the same measure and bins."
        )
    quantities = {name: [result[name] for result in results] for name in results[0].estimates}
    if len(first) == 1:
        differences = {name: _of_samples(one, other, confidence) for name, (one, other) in quantities.items()}
        method = "tested against the noise of the samples"
    else:
        is_paired = _is_paired(paired, len(first), len(second))
        differences = {
            name: _of_seeds([each.compared for each in estimates], len(first), is_paired, confidence)
            for name, estimates in quantities.items()
        }
        method = f"tested over {len(first)} {'pairs' if is_paired else f'and {len(second)} separate results'}"
    if isinstance(results[0], Dynamics):
        method = f"the excess over chance, {method}"
    return Comparison(differences, "; binned alike as ".join([method, *notes[:1]]), confidence)


def _as_list(side: Any) -> list[Estimates]:
    results = list(side) if isinstance(side, list | tuple) else [side]
    if not results or not all(isinstance(result, Estimates) for result in results):
        raise InputError(
            "compare takes results of analyze, analyze_dynamics or analyze_interactions, or lists of them. "
            'Of a profile, pass one layer, as profile["name"].'
        )
    return [result.analysis if isinstance(result, Group) else result for result in results]


def _is_paired(paired: bool | None, n_first: int, n_second: int) -> bool:
    if paired and n_first != n_second:
        raise InputError(
            f"Paired lists must be equally long, but these have {n_first} and {n_second} results."
        )
    return n_first == n_second if paired is None else paired


def _of_samples(a: Estimate, b: Estimate, confidence: float) -> Difference:
    """Halves of the same samples share their noise, which cancels. That of separate samples adds up."""
    first, second = a.bracket, b.bracket
    if first is None or second is None:
        raise InputError("These results do not know their noise. Compare lists of them, one for each seed.")
    if len(first.differences) == len(second.differences):
        noise = first.differences - second.differences
    else:
        degrees = min(len(first.differences), len(second.differences))
        noise = np.full(degrees, np.hypot(first.standard_error, second.standard_error))
    value = a.compared - b.compared
    bracket = Bracket(*_open_bias(value, first, second), noise)
    unseen = max(first.unseen, second.unseen)
    return Difference(value, bracket.interval(unseen, confidence), bracket.p_value(unseen, True))


def _open_bias(value: float, first: Bracket, second: Bracket) -> tuple[float, float]:
    """Both sides err by the same estimator, so their doubts cancel as far as they are equally large."""
    likeness = _ratio(first.high - first.low, second.high - second.low) * _ratio(first.unseen, second.unseen)
    alike = value, first.low - second.low, first.high - second.high
    opposed = first.low - second.high, first.high - second.low
    low, high = likeness * np.array([min(alike), max(alike)]) + (1 - likeness) * np.array(opposed)
    return float(low), float(high)


def _ratio(one: float, other: float) -> float:
    return min(one, other) / max(one, other) if max(one, other) > 0 else 1.0


def _of_seeds(values: list[float], n_first: int, is_paired: bool, confidence: float) -> Difference:
    table = np.full((n_first if is_paired else len(values), 2), np.nan)
    table[:n_first, 0], table[n_first - len(values) :, 1] = values[:n_first], values[n_first:]
    contrast = over_seeds(table, [1, -1])
    return Difference(contrast.value, contrast.interval(confidence), contrast.p_value())
