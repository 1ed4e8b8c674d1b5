"""The first half of `search`: setting rows aside, and choosing a group on the others."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.data.copula import normal_scores
from infoatoms.information.data.labels import is_text
from infoatoms.information.data.preparation import BinOptions, as_given, bin_sources, bin_target
from infoatoms.information.data.sparsity import TooFewSamplesError, require_repeats
from infoatoms.information.data.subsets import Selection
from infoatoms.information.data.symbols import Symbols
from infoatoms.information.data.tables import require_same_length
from infoatoms.information.inference.dependence import Rows, find_rows
from infoatoms.information.inference.inputs import refuse_unused_binning
from infoatoms.information.inference.interactions.independence import rows_without_target
from infoatoms.information.inference.samples import ordered_classes
from infoatoms.information.inference.search.annealing import Found, Objective, best_group
from infoatoms.information.inference.search.holdout import split_rows
from infoatoms.information.inference.search.objectives import COUNTED, of_copula, of_counts, of_interactions
from infoatoms.information.measures.catalogue import GAUSSIAN
from infoatoms.information.measures.gaussian_setup import gaussian_problem
from infoatoms.information.measures.interactions import (
    GaussianVariables,
    as_variables,
    is_gaussian,
    side_by_side,
)
from infoatoms.progress import steps

_SAMPLES_PER_CELL = 2  # with which two bins of real values are worth a search


class Choice(NamedTuple):
    """What was found, and with which `sources` and `options` the held-out rows are to be analysed."""

    found: Found
    rows: Rows
    is_held: np.ndarray
    sources: list[np.ndarray]
    options: dict[str, Any]
    description: str = ""


@dataclass(frozen=True)
class Request:
    """The arguments of `search`, with data as checked blocks. `selection` has a few groups of the size."""

    sources: list[np.ndarray]
    target: list[np.ndarray] | None
    selection: Selection
    by: str
    measure: str | None
    binning: BinOptions
    target_binning: BinOptions
    discrete: bool
    episodes: Any
    surrogates: str | None

    def __post_init__(self) -> None:
        if self.by not in ("synergy", "redundancy"):
            raise InputError(f"by is 'synergy' or 'redundancy', not {self.by!r}.")
        if self.target is None:
            if not self.target_binning._replace(method=None).are_default:
                raise InputError("target_edges and target_bins need a target.")
            return
        require_same_length(sources=len(self.sources[0]), target=len(self.target[0]))
        if self.measure not in (None, GAUSSIAN, *COUNTED):
            raise InputError(
                f"search takes the measure 'imin', 'mmi' or 'gaussian', not {self.measure!r}. For another, "
                "pass the group's held_out rows to analyze()."
            )
        refuse_unused_binning(self.discrete or self.measure == GAUSSIAN, self.target_binning)

    def choose(self, rng: np.random.Generator) -> Choice:
        return self._without_target(rng) if self.target is None else self._with_target(self.target, rng)

    def _without_target(self, rng: np.random.Generator) -> Choice:
        """The very symbols or scores are judged, as the members alone might be taken for the other kind."""
        variables = as_variables(self.sources, self.selection, self.measure, self.binning, self.discrete)
        rows = rows_without_target(variables, self.episodes, self.surrogates)
        is_searched, is_held = split_rows(rows, np.zeros(rows.n_samples, np.int64), rng)
        found = self._best(of_interactions(variables, is_searched, self.by, rng), rng)
        options = {"measure": GAUSSIAN} if isinstance(variables, GaussianVariables) else {"discrete": True}
        return Choice(found, rows, is_held, [variables.values.T], options, variables.description)

    def _with_target(self, target: list[np.ndarray], rng: np.random.Generator) -> Choice:
        """Where both the copula and bins apply, the one whose group stands further above its noise wins."""
        size, options = self.selection.width, self.target_binning
        is_real = (
            is_gaussian(self.sources, size, self.measure, self.binning, self.discrete) and options.are_default
        )
        effects = as_given(target, "target") if self.discrete else bin_target(target, options)
        states, n_states = effects.symbols.joint()
        classes = ordered_classes(effects.symbols, states)
        values = (
            normal_scores(side_by_side(self.sources)).T if is_real else self._symbols(self.sources, 1).codes
        )
        rows = find_rows(values, classes, effects.has_bins, self.episodes, self.surrogates)
        is_searched, is_held = split_rows(rows, classes, rng)

        own, objectives = [block[is_searched] for block in self.sources], {}
        are_counts = not is_real and self._may_add_up(int(values.max()) + 1, len(own[0]) / n_states)
        if is_real or are_counts:
            with suppress(*[TooFewSamplesError] if are_counts else []):
                searched = [block[is_searched] for block in target]
                objectives[GAUSSIAN] = of_copula(
                    gaussian_problem(side_by_side(own), searched, self.selection), self.by
                )
        can_bin = _SAMPLES_PER_CELL * 2**size * n_states <= len(own[0])
        if self.measure != GAUSSIAN and (can_bin or not is_real):
            symbols, name = self._symbols(own, n_states), self.measure or "imin"
            with suppress(*[TooFewSamplesError] if objectives else []):
                require_repeats(symbols, states[is_searched], self.selection)
                objectives[name] = of_counts(symbols, states[is_searched], name, self.by, size, rng)
        found = {name: self._best(objectives[name], rng) for name in steps(objectives, len(objectives))}
        best = max(found, key=lambda name: found[name].score - objectives[name].score_by_chance)
        return Choice(found[best], rows, is_held, self.sources, self._options(best, found[best].members))

    def _may_add_up(self, n_values: int, rows_per_class: float) -> bool:
        """Whether the sources are counts in groups too large for a table, whose sums the copula would see."""
        is_open = self.measure is None and self.binning.are_default and self.target_binning.are_default
        is_thin = n_values > 2 and _SAMPLES_PER_CELL * n_values**self.selection.width > rows_per_class
        return is_open and is_thin and not self.discrete and not any(map(is_text, self.sources))

    def _best(self, objective: Objective, rng: np.random.Generator) -> Found:
        return best_group(objective, self.selection.n_sources, self.selection.width, rng)

    def _symbols(self, blocks: list[np.ndarray], n_classes: int) -> Symbols:
        if self.discrete:
            return as_given(blocks, "sources").symbols
        return bin_sources(blocks, self.binning, self.selection.width, n_classes).symbols

    def _options(self, measure: str, members: np.ndarray) -> dict[str, Any]:
        """For `analyze`, of these members alone."""
        edges, target = self.binning.edges, self.target_binning
        if edges is not None and np.ndim(edges[0]) and len(edges) > 1:
            edges = [edges[member] for member in members]
        binning = self.binning._replace(edges=edges)._asdict()
        return binning | {
            "measure": measure,
            "discrete": self.discrete,
            "target_edges": target.edges,
            "target_bins": target.bins,
        }
