"""The `measure` section of a study whose recordings go through the measure step."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from infoatoms.experiment.binning import MAIN_BINNING, Binning
from infoatoms.experiment.sections import LOCATION, Name, Section, distinct

# The catalogue's own list would load numba along with every params.yaml.
MEASURES = ("imin", "mmi", "broja", "ccs", "sx", "gaussian")


def _is_measure(name: str) -> str:
    if name not in MEASURES and not LOCATION.fullmatch(name):
        raise ValueError(f"give one of {', '.join(MEASURES)}, or a Measure of your own as module:name")
    return name


def _leave_main_free(binnings: dict[str, Binning]) -> dict[str, Binning]:
    if MAIN_BINNING in binnings:
        raise ValueError(f"`{MAIN_BINNING}` is taken; give the control binning another name")
    return binnings


MeasureName = Annotated[str, AfterValidator(_is_measure)]
Measures = Annotated[list[MeasureName], distinct, Field(min_length=1)]
Order = Annotated[int, Field(ge=2)] | Literal["full"]
Orders = Annotated[list[Order], distinct, Field(min_length=1)]
ControlBinnings = Annotated[dict[Name, Binning], AfterValidator(_leave_main_free)]
# Beyond this many subsets of an order, a seeded sample of them stands for all.
MaxSubsets = Annotated[int, Field(ge=1, le=1_000_000)]


class LayerLink(Section):
    """An entry of `measure.links`: which layers are decomposed, and about what.

    Attributes
    ----------
    source
        A layer, or a glob. By default, each recorded layer.
    target
        A layer or a label. By default, the recording's targets.
    lag
        The target is taken this many rows later, within an episode. `{source: rnn, target: rnn, lag: 1}` is a
        layer about its next step, and the tables call that target `rnn+1`.
    given
        A label or a layer to condition on. With `{given: cue}`, the tables call the target `target | cue`.
    """

    source: str = "*"
    target: str | None = None
    lag: int = Field(0, ge=0)
    given: str | None = None


class Analysis(Section):
    """The `measure` section of a study of your own: what is asked of each recording.

    Attributes
    ----------
    links
        A list of `LayerLink`. By default, each layer about the targets.
    binning
        A `Binning`. By default `{method: auto}`, which bins as `analyze` would.
    control_binnings
        Further binnings by name, measured at the first and last checkpoints only. By default `uniform`, with
        four bins, and `quantile`, with three.
    measures
        Any of "imin" (the default), "mmi", "broja", "ccs", "sx" and "gaussian", which bins nothing; or a
        `Measure` of your own as `module:name`.
    orders
        The sizes of the subsets of units, or "full"; `[2]` by default. An order is skipped where the layer is
        too narrow, or the measure is not defined for it.
    max_subsets
        Beyond this many subsets of an order (5000), a seeded sample of that size stands for all.
    exact
        Whether the rows are the whole distribution, and no sample of it. Only `plugin` values are then taken.
    surrogates
        How many surrogates (99) give the `corrected` value, `chance` and `p_value`. Those are NaN where the
        sample is too small.
    surrogate_kind
        The `surrogates` of `analyze`. "permutation" declares the rows independent, and "episode" the
        episodes; "shift", "circular" and "blocks" declare a time series. The default, "auto", takes rows that
        resemble their neighbours as a time series.
    lesions
        Layers, or globs, whose units are silenced at the last checkpoint, ranked by synergy, by redundancy
        and at random.
    dynamics
        Layers, or globs, that also get `analyze_dynamics`. Its atoms are quantities, with the further
        estimator `excess`.
    interactions
        Layers, or globs, that also get `analyze_interactions` of their triplets.
    search
        Sizes of group. Each link without a `given` gets the held-out `best_synergy` of a `search`.
    """

    links: list[LayerLink] = Field([LayerLink()], min_length=1)
    binning: Binning = Binning(method="auto")
    control_binnings: ControlBinnings = Field(
        {"uniform": Binning(method="uniform", bins=4), "quantile": Binning(method="quantile", bins=3)}
    )
    measures: Measures = Field(["imin"])
    orders: Orders = Field([2])
    max_subsets: MaxSubsets = 5000
    exact: bool = False
    surrogates: int = Field(99, ge=1, le=100_000)
    surrogate_kind: Literal["auto", "permutation", "episode", "shift", "circular", "blocks"] = "auto"
    lesions: Annotated[list[str], distinct] = Field(default_factory=list)
    dynamics: Annotated[list[str], distinct] = Field(default_factory=list)
    interactions: Annotated[list[str], distinct] = Field(default_factory=list)
    search: Annotated[list[Annotated[int, Field(ge=2)]], distinct] = Field(default_factory=list)

    @model_validator(mode="after")
    def _needs_a_sample(self) -> Analysis:
        is_conditional = any(link.given for link in self.links)
        if self.exact and (is_conditional or self.dynamics or self.interactions or self.search):
            raise ValueError("`given`, `dynamics`, `interactions` and `search` need a sample; drop `exact`")
        return self

    @property
    def has_bins(self) -> bool:
        return self.measures != ["gaussian"]

    @property
    def declared_kind(self) -> str | None:
        return None if self.surrogate_kind == "auto" else self.surrogate_kind

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        if self.exact:
            yield from ((key, "exact values need no surrogates") for key in ("surrogates", "surrogate_kind"))
        if not self.has_bins:
            yield from ((key, "the copula bins nothing") for key in ("binning", "control_binnings"))

    def preferred_methods(self) -> dict[str, list[str]]:
        orders, estimators = list(map(str, self.orders)), ["corrected", "plugin"]
        return {"binning": [MAIN_BINNING], "order": orders, "measure": self.measures, "estimator": estimators}

    def controls(self) -> dict[str, dict[str, Any]]:
        binnings = {name: {"binning": name} for name in self.control_binnings if self.has_bins}
        return {"untrained": {"beyond": "initial"}, **binnings}

    def usual(self) -> dict[str, Any]:
        """The nearest of a sweep's analyses to this one."""
        binning = self.binning
        usual = {
            "measure": self.measures[0],
            "order": self.orders[0],
            "method": "quantile",
            "bins": binning.bins,
            "range": (0.0, 5.0),
            "per": binning.per,
        }
        if binning.method == "edges" and len(binning.edges) > 1:
            ends = binning.edges[0], binning.edges[-1]
            return {**usual, "method": "edges", "bins": len(binning.edges) + 1, "range": ends}
        return {**usual, "method": "uniform"} if binning.method == "uniform" else usual
