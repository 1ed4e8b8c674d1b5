"""What an analysis keeps of its data, so that `compare` can give two of them the same bins."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from infoatoms.errors import InputError
from infoatoms.information.data.given import Given
from infoatoms.information.data.labels import FEW_VALUES
from infoatoms.information.data.preparation import Binned
from infoatoms.information.data.subsets import Selection
from infoatoms.information.inference.dependence import Rows
from infoatoms.information.inference.samples import BinnedSample, Sample, sample_of_bins


class Resolution(NamedTuple):
    """The number of bins of the sources and of the target (0: none), and whether the user chose them."""

    sources: int
    target: int
    is_own: bool


class Recipe(NamedTuple):
    """A binned sample, in which fine bins stand for the values, and what else `analyze` went by.

    `causes` is None if nothing was binned. `largest` is the most numbers that a source kept as its symbols.
    """

    causes: Binned | None
    effects: Binned
    selection: Selection
    given: Given | None
    has_own_bins: bool
    largest: int
    rows: Rows
    surrogates: str | None
    block_length: int | None
    seed: int

    @property
    def resolution(self) -> Resolution:
        bins = 0 if self.causes is None else self.causes.n_bins
        return Resolution(bins, self.effects.n_bins, self.has_own_bins and bins > 0)

    def sample(self, resolution: Resolution, measure: str) -> BinnedSample | None:
        """The sample at a resolution, or None if it is there already."""
        own = self.resolution
        wanted = Resolution(own.sources and resolution.sources, own.target and resolution.target, False)
        if self.causes is None or own == wanted._replace(is_own=resolution.is_own and own.sources > 0):
            return None
        causes, effects = self.causes.rebinned(wanted.sources), self.effects.rebinned(wanted.target)
        return sample_of_bins(causes, effects, self.selection, (measure,), resolution.is_own, self.given)


def keep_recipe(
    sample: Sample, rows: Rows, surrogates: Any, block_length: int | None, seed: int
) -> Recipe | None:
    """None under the copula. Of a user's own surrogates, which may not pickle, nothing is kept."""
    if not isinstance(sample, BinnedSample):
        return None
    causes, effects = sample.causes, sample.effects
    return Recipe(
        causes.condensed(sample.fine or causes.symbols) if causes.has_bins or effects.has_bins else None,
        effects.condensed(effects.refined(FEW_VALUES) if effects.has_bins else effects.symbols),
        sample.problem.selection,
        sample.given,
        sample.has_own_bins,
        causes.most_numbers_kept,
        rows,
        surrogates if isinstance(surrogates, str) else None,
        block_length,
        seed,
    )


def common_resolution(recipes: Sequence[Recipe]) -> Resolution:
    """The fewest bins that any has."""
    for name, side in ("sources", [r.causes for r in recipes]), ("targets", [r.effects for r in recipes]):
        options = [each.options for each in side if each is not None and each.has_bins]
        if not all(each.are_quantiles for each in options) and len({each.key for each in options}) > 1:
            raise InputError(
                f"The {name} were binned in different ways, which alone changes the values. Analyze each "
                "with the same edges, bins and method."
            )
    sources, targets, are_own = zip(*(recipe.resolution for recipe in recipes), strict=True)
    common = Resolution(
        min(filter(None, sources), default=0), min(filter(None, targets), default=0), any(are_own)
    )
    kept = [recipe.largest for recipe in recipes]
    if common.sources and max(kept) > FEW_VALUES >= min(kept):
        raise InputError(
            f"One side's sources kept up to {max(kept)} different numbers as symbols, while the other's were "
            f"binned, which alone changes the values. Analyze each with bins={common.sources}."
        )
    return common
