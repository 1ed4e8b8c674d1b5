"""The entries of claims.json in plain words."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from infoatoms.experiment.claims.settings import CONTRADICTED, INCONCLUSIVE, MAIN, NOT_ESTIMABLE, SUPPORTED
from infoatoms.information.display import count_of

Entry = Mapping[str, Any]
VERDICT_MEANINGS = {
    SUPPORTED: "the effect is shown to be as claimed",
    CONTRADICTED: "it is shown to be otherwise",
    INCONCLUSIVE: "neither is shown",
    NOT_ESTIMABLE: "the data cannot speak to it",
}
METHODS = {"": "Main method", "controlled_": "With controls"}  # each prefixes the keys of an entry
RESULT_KEYS = ("verdict", "reason", "effect", "interval", "p_value", "n_seeds")
NOT_REFUTED = "Nor is it ruled out, once the test allows for all the controls and claims."


def result_of(entry: Entry, prefix: str) -> Entry:
    """By one of the METHODS, in the form of a single control's result."""
    return {key: entry[prefix + key] for key in RESULT_KEYS}


def predicted_range(
    expect: str, baseline: float, margin: float | None, far: float = math.inf
) -> tuple[float, float]:
    """An open end lies `far` from the baseline."""
    reach = margin or far
    return baseline - (0 if expect == "above" else reach), baseline + (0 if expect == "below" else reach)


def joined(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def number(value: float) -> str:
    """Two decimals, or two significant digits where that shows more."""
    if not (value := round(value, 9)):
        return "0"
    return f"{value:.2f}" if abs(value) >= 0.0995 else f"{value:#.2g}"


def estimate(result: Entry) -> str:
    low, high = result["interval"]
    return f"{number(result['effect'])} [{number(low)}, {number(high)}], {_p_value(result)}"


def _p_value(result: Entry) -> str:
    return "p < 0.001" if result["p_value"] < 0.001 else f"p = {result['p_value']:.2g}"


def expectation(entry: Entry) -> str:
    if entry["margin"] is None:
        return f"{entry['expect']} {entry['baseline']:g}"
    return f"within {entry['margin']:g} of {entry['baseline']:g}"


def tally(entries: Sequence[Entry]) -> dict[str, dict[str, int]]:
    """For each of the METHODS, how many claims have each verdict."""
    counts = {prefix: Counter(entry[f"{prefix}verdict"] for entry in entries) for prefix in METHODS}
    return {prefix: {verdict: counts[prefix][verdict] for verdict in VERDICT_MEANINGS} for prefix in METHODS}


def answer(entries: Sequence[Entry]) -> str:
    """The verdicts in one sentence."""
    if len(entries) == 1:
        (only,) = entries
        second = f", and {only['controlled_verdict']} with controls" if only["controls"] else ""
        return f"The claim is {only['verdict']} by the main method{second}."
    supported = [entry for entry in entries if entry["verdict"] == SUPPORTED]
    robust = sum(entry["controlled_verdict"] == SUPPORTED for entry in supported)
    verb = "is" if len(supported) == 1 else "are"
    claims = count_of(len(entries), "claim")
    first = f"Of {claims}, {len(supported) or 'none'} {verb} supported by the main method"
    if not any(entry["controls"] for entry in supported):
        return f"{first}."
    return f"{first}, and {robust or 'none'} of those also with controls."


def holding(entries: Sequence[Entry]) -> str:
    count = sum(entry["verdict"] == entry["controlled_verdict"] == SUPPORTED for entry in entries)
    return f"{count} of {len(entries)} {'holds' if count == 1 else 'hold'}"


def outcome(entry: Entry) -> tuple[str, str]:
    """Both verdicts in a phrase, and the verdict whose colour it takes."""
    main, controlled = entry["verdict"], entry["controlled_verdict"]
    if (main, controlled) == (SUPPORTED, CONTRADICTED):
        return "Supported, but fails a control", CONTRADICTED
    if (main, controlled) == (CONTRADICTED, SUPPORTED):
        return "Fails, but holds with controls", CONTRADICTED
    if main == controlled and main in (SUPPORTED, CONTRADICTED):
        return ("Holds" if main == SUPPORTED else "Fails"), main
    if SUPPORTED in (main, controlled):
        return f"Holds only {'by the main method' if main == SUPPORTED else 'with controls'}", INCONCLUSIVE
    if CONTRADICTED in (main, controlled):
        return f"Fails {'by the main method' if main == CONTRADICTED else 'with controls'}", CONTRADICTED
    if INCONCLUSIVE in (main, controlled):
        return "Not settled", INCONCLUSIVE
    return "Cannot be judged", NOT_ESTIMABLE


def evidence(entry: Entry) -> str:
    """The numbers behind an outcome, in a line."""
    if entry["effect"] is None:
        return _obstacle(entry["reason"])
    text = f"Effect: {_size(entry, entry)}"
    if name := _deciding_control(entry):
        result = entry["controls"][name]
        text += f"; with the {name} control, {result['reason'] or number(result['effect'])}"
        if name in entry["by_construction"]:
            text += ", by construction"
    return f"{text}."


def by_construction(entry: Entry, prefix: str) -> list[tuple[str, str]]:
    """What settles a claim by construction under one of the METHODS: in a phrase, and why."""
    notes = []
    for name, why in entry["by_construction"].items():
        is_of_a_control = name != MAIN
        if is_of_a_control == bool(prefix):
            verdict = (entry["controls"][name] if prefix else entry)["verdict"]
            phrase = {SUPPORTED: "true", CONTRADICTED: "false"}.get(verdict, "fixed") + " by construction"
            notes.append((f"{name}: {phrase}" if prefix else phrase, why))
    return notes


def main_reason(entry: Entry, family_size: int) -> str:
    if entry["verdict"] == NOT_ESTIMABLE:
        return _obstacle(entry["reason"])
    seeds, (low, high) = count_of(entry["n_seeds"], "seed"), entry["interval"]
    if entry["verdict"] == SUPPORTED:
        return f"{_found_and_needed(entry, entry)} The {seeds} show that it is ({_p_value(entry)})."
    if entry["verdict"] == CONTRADICTED:
        return f"{_found_and_needed(entry, entry)} The {seeds} show that it is not ({_p_value(entry)})."
    text = f"{_found_and_needed(entry, entry)} The {seeds} cannot show whether it is ({_p_value(entry)})."
    ends = predicted_range(entry["expect"], entry["baseline"], entry["margin"])
    if family_size > 1 and not any(low <= end <= high for end in ends):
        text += (
            f" Unlike the interval, the test allows for the {family_size} claims that are judged together."
        )
    return text


def controlled_reason(entry: Entry) -> str:
    verdict, controls, name = entry["controlled_verdict"], entry["controls"], _deciding_control(entry)
    if not controls:
        return "No control applies, so this is the same test."
    if verdict == NOT_ESTIMABLE or name is None:
        return _obstacle(entry["controlled_reason"])
    p_value, size = _p_value(result_of(entry, "controlled_")), _size(entry, controls[name])
    if verdict == SUPPORTED and len(controls) > 1:
        return f"Every control supports it ({p_value}). The least favourable, {name}, leaves {size}."
    if verdict == SUPPORTED:
        return f"The {name} control supports it, with an effect of {size} ({p_value})."
    if verdict == CONTRADICTED:
        return f"The {name} control contradicts it ({p_value}). {_found_and_needed(entry, controls[name])}"
    if doubting := [key for key, result in controls.items() if result["verdict"] != SUPPORTED]:
        return f"Support needs every control, and it is not shown under {joined(doubting)}. {NOT_REFUTED}"
    return f"Each control alone supports it, but not once the test allows for the other claims ({p_value})."


def _deciding_control(entry: Entry) -> str | None:
    against = {name: each for name, each in entry["controls"].items() if each["verdict"] == CONTRADICTED}
    if entry["controlled_verdict"] == CONTRADICTED and against:
        return min(against, key=lambda name: against[name]["p_value"])
    return entry["least_favourable"]


def _size(entry: Entry, result: Entry) -> str:
    """A tie is told as one, since its mean only shows the few seeds that stray."""
    unit = entry["unit"]
    # "0.2 bits per layer", but "0.2 (rank correlation)".
    is_countable = not unit or unit.partition(" ")[0].endswith("s")
    mean = f"{number(result['effect'])} {unit if is_countable else f'({unit})'}".strip()
    if not result["reason"]:
        return mean
    is_constant = result["interval"][0] == result["interval"][1]
    return result["reason"] if is_constant else f"{result['reason']} (mean {number(result['effect'])})"


def _found_and_needed(entry: Entry, result: Entry) -> str:
    return f"The effect is {_size(entry, result)}, and the claim needs it {expectation(entry)}."


def _obstacle(text: str) -> str:
    return f"Not estimable: {text}."
