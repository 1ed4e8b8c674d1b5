"""Orders in which to silence the units of one or more layers: a user's, and random ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from infoatoms.errors import InputError
from infoatoms.networks.curves import MATCHED, RANDOM
from infoatoms.networks.running import to_numpy
from infoatoms.recordings import Recording


class Units:
    """The units of some layers, numbered side by side from 0."""

    def __init__(self, recording: Recording, layers: Sequence[str]) -> None:
        self.layers = list(layers)
        self.places = [(layer, unit) for layer in layers for unit in range(recording[layer].shape[1])]
        self._depths = np.repeat(np.arange(len(layers)), [recording[layer].shape[1] for layer in layers])
        self._is_dead = np.concatenate([(recording[name] == recording[name][:1]).all(0) for name in layers])

    def __len__(self) -> int:
        return len(self.places)

    def by_layer(self, numbers: np.ndarray) -> dict[str, list[int]]:
        """As `silenced` takes them."""
        chosen: dict[str, list[int]] = {}
        for layer, unit in (self.places[number] for number in numbers):
            chosen.setdefault(layer, []).append(unit)
        return chosen

    def live_first(self, order: np.ndarray) -> np.ndarray:
        return order[np.argsort(self._is_dead[order], kind="stable")]

    def shuffled(self, rng: np.random.Generator, like: np.ndarray | None = None) -> np.ndarray:
        """A random order of the live units, then the dead. Each is from the same layer as in `like`."""
        order = self.live_first(rng.permutation(len(self)))
        if like is None:
            return order
        matched = np.empty_like(like)
        for depth in range(len(self.layers)):
            is_here = self._depths[like] == depth
            matched[is_here] = order[self._depths[order] == depth][: is_here.sum()]
        return matched

    def named_rankings(self, by: Any) -> dict[str, Any]:
        """The forms of `by`, as a quantity or a ranking under each curve's name."""
        if isinstance(by, pd.DataFrame) or (isinstance(by, Mapping) and not self._is_by_layer(by)):
            named = {str(name): ranking for name, ranking in by.items()}
        elif by is None or isinstance(by, str):
            named = {by: by} if by else {}
        elif isinstance(by, tuple | list) and all(
            isinstance(one, str) and not self._is_unit(one) for one in by
        ):
            named = {quantity: quantity for quantity in by}
        else:
            named = {str(getattr(by, "name", None) or "ranking"): by}
        if taken := [name for name in named if name == RANDOM or name.startswith(MATCHED)]:
            raise InputError(f"The name {taken[0]!r} is kept for the random orders. Rename that ranking.")
        return named

    def _is_by_layer(self, ranking: Mapping[Any, Any]) -> bool:
        return len(self.layers) > 1 and set(ranking) == set(self.layers)

    def _is_unit(self, text: str) -> bool:
        return text.rpartition("_")[0] in self.layers

    def order(self, name: str, ranking: Any) -> np.ndarray:
        """The numbers of the ranked units, first to last."""
        if isinstance(ranking, Mapping) and self._is_by_layer(ranking):
            parts = {k: v if isinstance(v, pd.Series) else pd.Series(to_numpy(v)) for k, v in ranking.items()}
            ranking = pd.concat(parts)
        elif isinstance(ranking, Mapping):
            ranking = pd.Series(ranking)
        if isinstance(ranking, pd.Series):
            return self._by_score(name, self._numbers(name, ranking.index), ranking)
        if isinstance(ranking, pd.Index) or (
            isinstance(ranking, tuple | list) and any(isinstance(unit, str | tuple) for unit in ranking)
        ):
            return self._numbers(name, ranking)
        values = to_numpy(ranking)
        if values.ndim == 1 and values.dtype.kind in "iuUO":
            return self._numbers(name, values.tolist())
        if values.dtype.kind == "f" and values.shape in self._shapes_of_scores():
            return self._by_score(name, np.arange(len(self)), pd.Series(values.ravel()))
        raise InputError(
            f"The ranking {name!r} is {values.dtype} of shape {values.shape}. Give a float score for each of "
            f"the {len(self)} units, a pandas Series of scores by unit, or a list of units in order."
        )

    def _shapes_of_scores(self) -> list[tuple[int, ...]]:
        widths = set(np.bincount(self._depths).tolist())
        return [(len(self),), *([(len(self.layers), *widths)] if len(widths) == 1 else [])]

    def _by_score(self, name: str, numbers: np.ndarray, scores: pd.Series) -> np.ndarray:
        if not pd.api.types.is_numeric_dtype(scores) or scores.isna().all():
            raise InputError(f"The ranking {name!r} holds no scores. For units in order, give a list.")
        return numbers[np.argsort(-scores.to_numpy(float, na_value=np.nan), kind="stable")]

    def _numbers(self, name: str, units: Any) -> np.ndarray:
        known: dict[Any, int] = {}
        for number, (layer, unit) in enumerate(self.places):
            known |= dict.fromkeys([number, str(number), (layer, unit), f"{layer}_{unit}"], number)
        if unknown := [unit for unit in units if unit not in known]:
            layer, unit = self.places[-1]
            raise InputError(
                f"The ranking {name!r} has the unit {unknown[0]!r}, which is not in these layers. Name a "
                f"unit as in '{layer}_{unit}' or {(layer, unit)}, or by its number up to {len(self) - 1}. "
                "Whole numbers are units in order; give scores as floats."
            )
        numbers = np.array([known[unit] for unit in units], dtype=np.intp)
        if len(set(numbers)) < len(numbers):
            raise InputError(
                f"The ranking {name!r} has a unit twice. Whole numbers are units in order; "
                "give scores as floats."
            )
        return numbers
