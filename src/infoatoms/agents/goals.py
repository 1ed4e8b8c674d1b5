"""What ends a stage of training before its cap."""

from typing import Literal

# A mean greedy reward; "solved" for success in every arena; or "cap" to use every step.
Goal = float | Literal["solved", "cap"]


def is_met(goal: Goal, test_reward: float, all_solved: bool) -> bool:
    if isinstance(goal, str):
        return goal == "solved" and all_solved
    return test_reward >= goal
