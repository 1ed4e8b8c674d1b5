"""How the report explains an agent study."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from infoatoms.studies import thesis

TERMS = {
    **thesis.TERMS,
    "input synergy (of an agent)": "Synergy of pairs of the agent's rays about its first hidden layer.",
    "ray": "A sensor that tells what lies in one direction, and how far away.",
    "arena": "One layout of a task. Its barriers show the input bits, and a pit holds the reward.",
    "platform": "What the agent stands on. A longer one delays the reward.",
    "curriculum": "Training on one task after another. Each is a stage.",
    "threshold": "The reward at which a stage of a curriculum ends.",
    "step cap": "The most training steps that a stage may take.",
    "adaptation": "The first test after a change of task.",
    "recovery": "The first test at which reward has made up most of its fall after a change of task.",
    "greedy": "Always taking the likeliest action. The thesis measures one such episode per arena.",
    "balanced": "The same number of steps from every arena, with bias-corrected estimates.",
    "common-arenas": "Both kinds of agent are tested on the same arenas, in a balanced sample.",
}
GATE_TASK = re.compile(r"([a-z]+)(\d+)(?:-d([\d.]+))?")


def describe_tasks(tasks: Sequence[Any]) -> str:
    return f"The task is {', then '.join(map(_task_in_words, tasks))}."


def _task_in_words(task: Any) -> str:
    if gymnasium_id := getattr(task, "gymnasium", None):
        return gymnasium_id
    if not (isinstance(task, str) and (found := GATE_TASK.fullmatch(task))):
        return "one that the settings define"
    gate, bits, length = found.groups()
    return f"{bits}-bit {gate.upper()}" + (f" on a platform of length {length}" if length else "")
