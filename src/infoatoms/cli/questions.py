"""Which function of the `analyze` family `infoatoms pid` calls, and with what."""

import inspect
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from infoatoms.errors import InputError

if TYPE_CHECKING:
    from infoatoms.recordings.tables import Table

# Each question's flag, its function, and whether it takes a target (None: either way).
QUESTIONS = {
    "": ("analyze", True),
    "--compare-with": ("analyze", True),
    "--over-time": ("analyze_over_time", True),
    "--dynamics": ("analyze_dynamics", False),
    "--interactions": ("analyze_interactions", False),
    "--search": ("search", None),
}


def choose_question(flags: dict[str, Any], has_target: bool) -> str:
    """The one flag that is set, or "" for none."""
    question, *others = [flag for flag, value in flags.items() if value] or [""]
    if others:
        raise InputError(f"{question} and {others[0]} ask different questions. Run the command for each.")
    takes_target = QUESTIONS[question][1]
    if takes_target and not has_target:
        raise InputError("Name the --target. Only --dynamics, --interactions and --search do without one.")
    if takes_target is False and has_target:
        raise InputError(f"{question} is about the sources alone. Leave out --target.")
    return question


def answer(question: str, table: "Table", settings: dict[str, Any]) -> Any:
    """The result, from those settings that the user gave."""
    from infoatoms import information

    function = getattr(information, QUESTIONS[question][0])
    pairs_rows = question == "--dynamics" or bool(settings.get("lag"))
    options = settings | {"episodes": table.stretches if pairs_rows else table.episodes}
    options |= {name: part for name in ("target", "given") if len((part := getattr(table, name)).columns)}
    if unknown := [name for name in options if name not in inspect.signature(function).parameters]:
        raise InputError(f"--{unknown[0].replace('_', '-')} does not apply to {question or 'this question'}.")
    if question == "--over-time":
        return _called(function, *_as_trials(table, options))
    result = _called(function, table.sources, options)
    if question == "--compare-with":
        rival = _called(function, table.rivals, options)
        return information.compare(result, rival, interval=settings.get("interval", 0.95))
    return result


def _as_trials(table: "Table", options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Each episode is a trial, and its rows are the times."""
    import numpy as np

    from infoatoms.information.data.trials import Trials

    lengths = np.bincount(table.episodes) if table.episodes is not None else np.zeros(1)
    if table.episodes is None or lengths.min() < lengths.max():
        raise InputError("--over-time needs --episodes to name trials that are all equally long.")
    rows = np.argsort(table.episodes, kind="stable").reshape(len(lengths), -1)
    for name in {"target", "given"} & set(options):
        values = options[name].to_numpy()[rows]
        if (values == values[:, :1]).all():
            options[name] = options[name].iloc[rows[:, 0]]
        elif name == "target":
            options[name] = values.swapaxes(1, 2)
        else:
            raise InputError("With --over-time, --given must have one value in each trial.")
    values = table.sources.to_numpy()[rows].swapaxes(1, 2)
    return Trials(values, list(table.sources), np.arange(rows.shape[1])), options | {"episodes": None}


def _called(function: Callable[..., Any], sources: Any, options: dict[str, Any]) -> Any:
    try:
        return function(sources, **options)
    except InputError as error:  # its advice names keyword arguments; here they are options
        names = list(inspect.signature(function).parameters)
        advice = str(error).replace("order=None", "order=all").replace("discrete=True", "--discrete")
        advice = re.sub(rf"\b({'|'.join(names)})=", r"--\1 ", advice).replace("--size ", "--search ")
        for name in (name for name in names if "_" in name):
            advice = re.sub(rf"(--)?\b{name}\b", f"--{name.replace('_', '-')}", advice)
        raise InputError(advice) from error
