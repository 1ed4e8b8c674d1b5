"""The one measure step: from a study's links, under its binnings and measures, to rows of `metrics`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from infoatoms import information
from infoatoms.experiment.binning import Binning
from infoatoms.information.measures.catalogue import GAUSSIAN, check_measures, measure_named

# Each estimator's name in a metrics table, and in an `Estimate`.
ESTIMATORS = {"plugin": "plugin", "corrected": "value", "chance": "chance", "p_value": "p_value"}
AT_ANY_ORDER = ("imin", "mmi", GAUSSIAN)  # the other measures need the whole lattice
INDEPENDENT = "independent"  # the episodes, or else the rows, are known to be
Row = dict[str, Any]


class Link(NamedTuple):
    """What some sources tell about a target, and `decompose`'s arguments that choose subsets of them."""

    source: str
    target: str
    order: int | str
    sources: np.ndarray
    targets: np.ndarray
    selection: Mapping[str, Any]
    episodes: np.ndarray | None = None
    given: np.ndarray | None = None

    @property
    def subset_size(self) -> int:
        if "subsets" in self.selection:
            return len(self.selection["subsets"][0])
        return self.selection.get("order", 2) or len(self.selection.get("groups", self.sources.T))


class Sampling(NamedTuple):
    """For rows that are a sample, whose estimates are corrected and tested against surrogates."""

    surrogates: int
    seed: int
    kind: str | None = INDEPENDENT  # or the `surrogates` of `analyze`; rows then name the kind that it took


# A study's links: as symbols under a binning or, given None, as the values that were recorded.
Links = Callable[[Binning | None], Iterable[Link]]


def binned(values: np.ndarray, binning: Binning | None) -> np.ndarray:
    return values if binning is None else binning.symbols(values)


def of_order(order: int | str, max_subsets: int) -> dict[str, Any]:
    """The selection of all subsets of an order or, beyond `max_subsets`, of a seeded sample of them."""
    return {"order": None if order == "full" else order, "sample_subsets": max_subsets}


def measure_links(
    links: Links,
    binnings: Mapping[str, Binning],
    measures: Sequence[str],
    sampling: Sampling | None = None,
    normalised: bool = False,
) -> Iterator[Row]:
    """Without `sampling` the rows are the whole distribution, and values are exact.

    The copula bins nothing, so it is taken once, under the first binning's name.
    """
    discrete = [measure for measure in measures if measure != GAUSSIAN]
    passes: list[tuple[str, Binning | None, list[str]]] = [
        (name, None if sampling and binning.method == "auto" else binning, discrete)
        for name, binning in binnings.items()
        if discrete
    ]
    if GAUSSIAN in measures:
        passes.append((next(iter(binnings)), None, [GAUSSIAN]))
    for name, binning, asked in passes:
        for link in links(binning):
            if not (defined := [each for each in asked if _is_defined(each, link.subset_size)]):
                continue
            place = {"binning": name, "source": link.source, "target": link.target, "order": str(link.order)}
            if sampling:
                rows = _estimated(link, defined, sampling, are_symbols=binning is not None)
            else:
                rows = _exact(link, defined, normalised)
            yield from (place | row for row in rows)


def _is_defined(measure: str, n_sources: int) -> bool:
    return measure in AT_ANY_ORDER or n_sources <= measure_named(*check_measures(measure)).most_sources


def _exact(link: Link, measures: Sequence[str], normalised: bool) -> Iterator[Row]:
    found = _decomposed(link, measures)
    for measure, quantity in product(measures, information.QUANTITIES):
        method, result = {"measure": measure, "estimator": "plugin"}, found.get(measure)
        yield {**method, "quantity": quantity, "value": result.to_dict()[quantity] if result else np.nan}
        if normalised and result and quantity != "mutual_information":
            share = result.normalised.to_dict()[quantity]
            yield {**method, "quantity": f"normalised_{quantity}", "value": share}


def _decomposed(link: Link, measures: Sequence[str]) -> dict[str, information.Decomposition]:
    try:
        return information.decompose_measures(link.sources, link.targets, measures=measures, **link.selection)
    except information.TooFewSamplesError:  # for the copula's covariances
        return {}


def _estimated(link: Link, measures: Sequence[str], sampling: Sampling, are_symbols: bool) -> Iterator[Row]:
    """Too small a sample leaves only the plug-in value of symbols."""
    options = {"measures": measures, "discrete": are_symbols, "episodes": link.episodes, **link.selection}
    options["given"] = link.given
    options["surrogates"], taken = sampling.kind, {}
    if sampling.kind == INDEPENDENT:
        options["surrogates"] = "permutation" if link.episodes is None else "episode"
    try:
        analyses = information.analyze_measures(
            link.sources, link.targets, n_surrogates=sampling.surrogates, seed=sampling.seed, **options
        )
        found = {measure: analysis.to_dict() for measure, analysis in analyses.items()}
        if sampling.kind != INDEPENDENT:
            taken = {"surrogate_kind": analyses[measures[0]].surrogates}
    except information.TooFewSamplesError:
        exact = _decomposed(link, measures) if are_symbols and link.given is None else {}
        found = {
            measure: {quantity: {"plugin": value} for quantity, value in result.to_dict().items()}
            for measure, result in exact.items()
        }
    for measure, quantity, estimator in product(measures, information.QUANTITIES, ESTIMATORS):
        value = found.get(measure, {}).get(quantity, {}).get(ESTIMATORS[estimator], np.nan)
        yield {"measure": measure, "estimator": estimator, "quantity": quantity, "value": value, **taken}
