"""A layer's response to a batch, laid out as samples, steps and units."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from infoatoms.networks.layers import RECURRENT, Layer
from infoatoms.networks.layout import Layout, arranged, unit_factors, unpacked
from infoatoms.networks.steps import Steps, lost_masks, real_steps
from infoatoms.networks.tracing.axes import Factor, Trace, significant

POOLS: dict[str, Callable[..., torch.Tensor]] = {"mean": torch.mean, "max": torch.amax}
STEP_CHOICES = ("auto", "all", "mean", "first", "last")


@dataclass
class Activity:
    """One layer's response to one batch: (samples, units), or (samples, steps, units)."""

    values: torch.Tensor
    layer: Layer
    steps: Steps | None = None
    is_real: torch.Tensor | None = None  # (samples, steps), if any step is padding
    is_backward: list[bool] | None = None  # for each unit, whether it runs from the last step to the first
    lost_masks: list[torch.Tensor] = field(default_factory=list)  # of padding that `is_real` cannot show

    @property
    def has_steps(self) -> bool:
        return self.values.ndim == 3

    def shares_steps(self, other: Activity) -> bool:
        if not self.has_steps or self.values.shape[:-1] != other.values.shape[:-1]:
            return False
        return not (self.steps and other.steps and self.steps.are_apart_from(other.steps.axes))

    def per_sequence(self, how: str) -> torch.Tensor:
        """(samples, units). `how` is one of `STEP_CHOICES` or, for the positions of a channel, of `POOLS`."""
        if not self.has_steps:
            return self.values
        if how == "auto":
            how = "last" if isinstance(self.layer.module, RECURRENT) else "mean"
        if how in POOLS and self.is_real is None:
            return POOLS[how](self.values, dim=1)
        mask = (
            torch.ones_like(self.values[..., 0], dtype=torch.bool) if self.is_real is None else self.is_real
        )
        if how == "max":
            return self.values.where(mask[..., None], self.values.min()).amax(1)
        if how == "mean":
            n_real = mask.sum(1, keepdim=True).clamp(min=1)
            return self.values.masked_fill(~mask[..., None], 0).sum(1) / n_real
        samples = torch.arange(len(mask), device=mask.device)
        first, last = (self.values[samples, at.argmax(1)] for at in (mask.byte(), mask.cumsum(1)))
        if how == "last" and self.is_backward:
            return first.where(mask.new_tensor(self.is_backward), last)
        return last if how == "last" else first


def laid_out(
    tensor: torch.Tensor,
    trace: Trace,
    layer: Layer,
    layout: Layout,
    pool: str,
    unit_axis: int | None,
    sample_axis: int | None,
) -> Activity:
    """One axis besides samples and units is steps, unless the units come before it, as channels do."""
    if tensor.ndim == 0:
        return Activity(tensor.reshape(1, 1), layer)
    tensor, trace = unpacked(tensor, trace)
    factors = trace.factors
    units = unit_factors(trace, layer.name, unit_axis)
    samples = layout.sample_factors(trace, units, layer.name, sample_axis)
    units = [place for place in units if place not in samples]
    others = [place for place in range(len(factors)) if place not in units + samples]
    values = arranged(tensor, trace, samples, others, units)
    step_dims = {factors[place][0] for place in others if factors[place][1].size > 1}
    if not step_dims and tensor.ndim > 2:
        step_dims = {factors[place][0] for place in others}
    if not step_dims:
        return Activity(values[:, 0], layer)
    dim = significant(tuple(factors[place][1] for place in others))
    steps = Steps(dim, is_flat=tensor.ndim == 2, come_first=others[-1] < samples[-1])
    activity = Activity(values, layer, steps, real_steps(steps, values, layout))
    if len(step_dims) > 1 or (units and factors[units[-1]][0] < max(step_dims)):
        return Activity(activity.per_sequence(pool), layer)
    activity.lost_masks = lost_masks(steps, layout)
    is_two_way = bool(units) and factors[units[-1]][1] in layout.ledger.two_way
    activity.is_backward = _backward_units(layer, dim[0], values.shape[-1], is_two_way)
    return activity


def _backward_units(layer: Layer, steps: Factor, width: int, is_two_way: bool) -> list[bool] | None:
    """The second half of a bidirectional layer, or all of one that the model feeds its steps in reverse."""
    is_flipped = isinstance(layer.module, RECURRENT) and steps.order == tuple(reversed(range(steps.size)))
    if not (is_flipped or is_two_way):
        return None
    return [is_flipped != (is_two_way and 2 * unit >= width) for unit in range(width)]
