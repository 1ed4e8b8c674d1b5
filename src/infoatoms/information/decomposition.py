"""Partial information decomposition of the empirical distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from infoatoms.errors import InputError
from infoatoms.information.engine import COUNTED_MEASURES, counted_atoms
from infoatoms.information.results import NEGLIGIBLE_BITS, Decomposition
from infoatoms.information.subsets import Groups, choose_subsets, resolve_groups
from infoatoms.information.symbols import as_symbols
from infoatoms.information.tables import column_names, require_same_length


def decompose(
    sources: Any, target: Any, order: int | None = 2, measure: str = "imin", **options: Any
) -> Decomposition:
    """Split what each subset of `order` sources tells about the target."""
    return decompose_measures(sources, target, order, (measure,), **options)[measure]


def decompose_measures(
    sources: Any,
    target: Any,
    order: int | None = 2,
    measures: Sequence[str] = COUNTED_MEASURES,
    *,
    groups: Groups | None = None,
    subsets: Any = None,
    sample_subsets: int | None = None,
    seed: int = 0,
) -> dict[str, Decomposition]:
    """`decompose` under several measures, by name; I_min and MMI share one counting pass."""
    if unknown := set(measures) - set(COUNTED_MEASURES):
        raise InputError(f"Unknown measure {unknown.pop()!r}.")
    symbols = as_symbols(sources, "sources")
    classes, n_classes = as_symbols(target, "target").joint()
    require_same_length(sources=len(symbols.codes), target=len(classes))
    columns, names = resolve_groups(groups, len(symbols.sizes), column_names(sources))
    if columns is not None:
        symbols = symbols.grouped(columns)
    chosen = choose_subsets(len(symbols.sizes), order, subsets, sample_subsets, seed)
    atoms = counted_atoms(symbols, classes, n_classes, chosen)
    atoms[np.abs(atoms) < NEGLIGIBLE_BITS] = 0.0
    return {
        measure: Decomposition(
            measure, chosen, atoms[:, COUNTED_MEASURES.index(measure)], len(symbols.sizes), names
        )
        for measure in measures
    }
