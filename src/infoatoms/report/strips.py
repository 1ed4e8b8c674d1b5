"""A claim's effect in every seed, under each analysis, laid out along one axis for the page."""

from __future__ import annotations

from typing import Any

import pandas as pd

from infoatoms.experiment.claims.settings import MAIN
from infoatoms.report.glossary import Glossary
from infoatoms.report.sections import data_address
from infoatoms.report.wording import METHODS, Entry, estimate, number, predicted_range

MAX_DOTS = 200  # in a strip; the CSV has every seed
PADDING = 3  # percent of the axis, at each end
LABEL_WIDTH = 16  # percent
GOLDEN = 0.618  # spreads the dots evenly from top to bottom, so that ties stay apart


def strips(entry: Entry, known: Glossary) -> dict[str, Any]:
    """Places are percentages of the axis."""
    analyses = [(MAIN, entry), *entry["controls"].items()]
    predicted = predicted_range(entry["expect"], entry["baseline"], entry["margin"])
    values = [entry["baseline"], *(predicted if entry["margin"] else ())]
    for _, result in analyses:
        values += [*result["seed_effects"].values(), *(result["interval"] or ())]
    low, high = min(values), max(values)
    if high - low < 1e-9:  # every seed is at the baseline
        low, high = low - 1, high + 1

    def place(value: float) -> float:
        return round(min(100, max(0, PADDING + (100 - 2 * PADDING) * (value - low) / (high - low))), 1)

    def row(name: str, result: Entry) -> dict[str, Any]:
        is_main, partial = result is entry, set(map(str, result["partial_seeds"]))
        seeds = list(result["seed_effects"].items())[:MAX_DOTS]
        return {
            "label": METHODS[""] if is_main else f"Control: {name}",
            "meaning": "" if is_main else _meaning(name, result["changes"], known),
            "verdict": result["verdict"],
            "reason": result["reason"],
            "is_least_favourable": len(analyses) > 2 and not is_main and name == entry["least_favourable"],
            "numbers": f"{estimate(result)}, n = {result['n_seeds']}" if seeds else "",
            "dots": [
                (place(x), round(at * GOLDEN % 1, 2), seed in partial) for at, (seed, x) in enumerate(seeds)
            ],
            "mean": [place(x) for x in [result["effect"], *result["interval"]]] if seeds else None,
        }

    baseline = entry["baseline"]
    ends = [end for end in (low, high) if abs(place(end) - place(baseline)) > LABEL_WIDTH]
    seeds = pd.DataFrame(
        [(name, seed, x) for name, result in analyses for seed, x in result["seed_effects"].items()],
        columns=["analysis", "seed", "effect"],
    )
    return {
        "rows": [row(name, result) for name, result in analyses],
        "baseline": place(baseline),
        "predicted": [place(end) for end in predicted],
        "ticks": [(place(baseline), f"{baseline:g}"), *((place(end), number(end)) for end in ends)],
        "has_partial_seeds": any(result["partial_seeds"] for _, result in analyses),
        "is_cut": any(len(result["seed_effects"]) > MAX_DOTS for _, result in analyses),
        "csv": data_address("text/csv", seeds.to_csv(index=False).encode()) if len(seeds) else None,
    }


def _meaning(name: str, changes: Entry, known: Glossary) -> str:
    if name.lower() in known:
        return known[name.lower()][1]
    described = (
        f"{column}: {to['by']} for {to['replace']}"
        if isinstance(to, dict) and "by" in to
        else f"{column}: {to}"
        for column, to in changes.items()
    )
    return f"With {', '.join(described)}."
