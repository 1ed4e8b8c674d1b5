"""From a claim's rows to one number per seed and term, and from those to its effect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from infoatoms.experiment.claims.evidence import Evidence, NotEstimableError, as_numbers
from infoatoms.experiment.claims.settings import BEYOND, Claim, Selection, Swap
from infoatoms.experiment.claims.statistics import (
    MIN_SEEDS,
    NEGLIGIBLE,
    RESAMPLES,
    Effect,
    Hypothesis,
    contrast,
    correlation,
    rank_correlation,
)

MIN_CELLS = 3  # for a correlation within a seed
SPARSE = "too sparse a sample"
Rows = dict[str, np.ndarray]


@dataclass(frozen=True)
class Rules:
    """How strictly an effect is estimated. A sweep takes fewer seeds and resamples than a run."""

    level: float
    min_seeds: int = MIN_SEEDS
    resamples: int = RESAMPLES


def estimate(
    claim: Claim,
    evidence: Evidence,
    rules: Rules,
    control: Selection | None = None,
    method: Selection | None = None,
) -> Effect:
    """The claim's effect, or NotEstimableError.

    `control` overrides what the terms select, and `method` fills in what they leave open.
    """
    if reason := evidence.lacking(claim.studies):
        raise NotEstimableError(reason)
    control, method = dict(control or {}), method or {}
    earlier = control.pop(BEYOND, None)

    def completed(selection: Selection, control: Selection) -> Selection:
        return {**evidence.applicable(method, selection), **_under_control(selection, control)}

    cells = [*claim.within, *claim.strata]
    columns = [*cells, claim.slope_over] if claim.slope_over else cells
    shared: dict[str, str] = {}
    terms = [evidence.rows(completed(term, control), columns, shared) for term in claim.terms]
    signs = claim.signs
    if earlier is not None:
        if claim.partner:
            raise NotEstimableError(f"a correlation cannot be taken `{BEYOND}` a checkpoint")
        terms += [
            evidence.rows(at_checkpoint(completed(term, control), earlier), columns) for term in claim.terms
        ]
        signs = [*signs, *(-sign for sign in signs)]
    if claim.partner:
        partner = completed(claim.partner, evidence.applicable(control, claim.partner))
        terms.append(evidence.rows(partner, cells))
    _require_signal(terms, in_each=claim.expect == "same" or bool(claim.partner))
    return _effect(claim, terms, signs, rules)


def hypothesis_of(claim: Claim) -> Hypothesis:
    return Hypothesis(claim.expect, claim.baseline, claim.margin)


def _effect(claim: Claim, terms: Sequence[Rows], signs: Sequence[int], rules: Rules) -> Effect:
    if claim.within:
        by_term, cause = [_correlations(terms[0], terms[1], claim.within)], "no variation to rank"
    elif claim.partner:
        seeds, x, y = _across_seeds(claim, terms)
        effect = correlation(x, y, hypothesis_of(claim), rules.level, rules.resamples)
        return replace(effect, seeds=tuple(seeds.tolist()))
    else:
        by_term = [_reduced(rows, claim.slope_over) for rows in terms]
        cause = f"{SPARSE}, or a single value of {claim.slope_over}," if claim.slope_over else SPARSE
    seeds, values = _by_seed(by_term, cause, rules.min_seeds)
    effect = contrast(values, signs, hypothesis_of(claim), rules.level, rules.resamples)
    partial = seeds[np.isnan(values).any(axis=1)]
    return replace(effect, seeds=tuple(seeds.tolist()), partial_seeds=tuple(partial.tolist()))


def at_checkpoint(selection: Selection, checkpoint: str) -> Selection:
    return {
        **{key: match for key, match in selection.items() if key != "training_step"},
        "checkpoint": checkpoint,
    }


def _under_control(selection: Selection, control: Selection) -> Selection:
    result = dict(selection)
    for column, match in control.items():
        if not isinstance(match, Swap):
            result[column] = match
        elif selection.get(column) == match.replace:
            result[column] = match.by
    return result


def _across_seeds(claim: Claim, terms: Sequence[Rows]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The seeds that can be used, and the contrast and its partner (the last term) as (strata, seeds)."""
    keys = [list(zip(rows["seed"], *(rows[name] for name in claim.strata), strict=True)) for rows in terms]
    strata = list(dict.fromkeys(key[1:] for key in keys[0]))
    columns = []
    for stratum in strata:
        for at, rows in enumerate(terms):
            inside = np.array([key[1:] == stratum for key in keys[at]])
            part = {name: column[inside] for name, column in rows.items()}
            columns.append(_reduced(part, claim.slope_over if at < len(claim.signs) else None))
    seeds, values = _by_seed(columns, SPARSE, MIN_SEEDS)
    is_whole = ~np.isnan(values).any(axis=1)
    seeds, values = seeds[is_whole], values[is_whole]
    _require_seeds(len(values), MIN_SEEDS)
    values = values.reshape(len(values), len(strata), len(terms)).swapaxes(0, 1)
    x, y = values[..., :-1] @ claim.signs, values[..., -1]
    if not (varies := ~np.isnan(rank_correlation(x, y))).any():
        raise NotEstimableError("one of the two quantities is the same in every seed")
    return seeds, x[varies], y[varies]


def _require_seeds(count: int, needed: int) -> None:
    if count < needed:
        raise NotEstimableError(f"too few seeds to judge: {count}, where {needed} are needed")


def _require_signal(terms: Sequence[Rows], in_each: bool) -> None:
    """Zero can be exceeded, but nothing is learned from matching it or from comparing it with itself."""
    known = [rows["value"][~np.isnan(rows["value"])] for rows in terms]
    if not all(map(len, known)):
        raise NotEstimableError(f"{SPARSE} in every seed")
    zero = [np.abs(values).max() < NEGLIGIBLE for values in known]
    if all(zero):
        raise NotEstimableError("the quantity is always zero")
    if in_each and any(zero):
        raise NotEstimableError("one of the quantities compared is always zero")


def _by_seed(terms: Sequence[dict[int, float]], cause: str, needed: int) -> tuple[np.ndarray, np.ndarray]:
    """The seeds, and their values as (seeds, terms), with NaN where a seed has no value."""
    for term in terms:
        lost = int(np.isnan(list(term.values())).sum())
        # The seeds that remain once most are lost are no fair sample.
        if 2 * lost > len(term) or len(term) - lost < needed <= len(term):
            raise NotEstimableError(f"{cause} in {lost} of {len(term)} seeds")
        _require_seeds(len(term) - lost, needed)
    seeds = sorted({seed for term in terms for seed in term})
    values = np.array([[term.get(seed, np.nan) for term in terms] for seed in seeds])
    has_any = ~np.isnan(values).all(axis=1)
    return np.array(seeds)[has_any], values[has_any]


def _reduced(rows: Rows, slope_over: str | None) -> dict[int, float]:
    return _slopes(rows, slope_over) if slope_over else _means(rows)


def _means(rows: Rows) -> dict[int, float]:
    """NaN if any of a seed's rows is: a mean over the others would be of something else."""
    seeds, index, counts = np.unique(rows["seed"], return_inverse=True, return_counts=True)
    return dict(zip(seeds.tolist(), np.bincount(index, rows["value"]) / counts, strict=True))


def _slopes(rows: Rows, over: str) -> dict[int, float]:
    """NaN if any of a seed's values is, as for a mean, or if `over` does not vary."""
    seeds, index = np.unique(rows["seed"], return_inverse=True)
    x = as_numbers(rows[over], over)
    known = ~np.isnan(x)
    index, x, y = index[known], x[known], rows["value"][known]

    def sums(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(index, values, len(seeds))

    x = x - (sums(x) / sums(None).clip(min=1))[index]
    spread = sums(x * x)
    varies = spread > NEGLIGIBLE * spread.max(initial=0)
    return dict(zip(seeds.tolist(), sums(x * y) / np.where(varies, spread, np.nan), strict=True))


def _correlations(first: Rows, second: Rows, cells: Sequence[str]) -> dict[int, float]:
    means = [pd.DataFrame(rows).groupby(["seed", *cells])["value"].mean() for rows in (first, second)]
    paired = pd.concat(means, axis=1).dropna()
    seeds, values = paired.index.get_level_values("seed").to_numpy(), paired.to_numpy()
    by_seed = {seed: values[seeds == seed] for seed in np.unique(first["seed"]).tolist()}
    return {
        seed: float(rank_correlation(*pairs.T)) if len(pairs) >= MIN_CELLS else np.nan
        for seed, pairs in by_seed.items()
    }
