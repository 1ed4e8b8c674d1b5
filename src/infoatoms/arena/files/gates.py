"""The thesis's logic-gate arenas (Proca 2021, section 4.2.1), generated from a truth table.

The agent stands on a platform in a corridor. The barriers to its left, right and front are the gate's
inputs: a wall for 0, cardboxes for 1. The goal lies in the pit ahead when the output is 0 and in the pit
behind when it is 1; the other pit is a death zone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from numbers import Real

from infoatoms.arena.files.description import Arena, Item, Task
from infoatoms.errors import InputError

GATES: dict[str, Callable[[Sequence[int]], int]] = {
    "xor": lambda bits: sum(bits) % 2,
    "xnor": lambda bits: 1 - sum(bits) % 2,
    "unq": lambda bits: bits[0],
    "and": min,
    "nand": lambda bits: 1 - min(bits),
    "or": max,
    "nor": lambda bits: 1 - max(bits),
}
# Left, right and front bits, in the order in which the thesis's agents met them.
INPUTS = {
    2: ("00", "10", "01", "11"),
    3: ("000", "010", "001", "100", "011", "110", "101", "111"),
}
SHORTEST = 0.1
LONGEST = {2: 32, 3: 30}  # beyond these the pit is too short for the goal
TIME_LIMIT = 250.0
MIDDLE = 20.0
GOAL_SIZE = 4.0
GREY = (153.0, 153.0, 153.0)


def gate_task(gate: str | Sequence[int], bits: int | None = None, length: float = 1) -> Task:
    """A task with one arena per input of a named gate, or of a truth table.

    A table lists the outputs for inputs 00, 01, 10, 11 (or 000 to 111): left, right, then front.

    >>> [arena.name for arena in gate_task("xor", length=10).arenas]
    ['xor2-d10/00', 'xor2-d10/10', 'xor2-d10/01', 'xor2-d10/11']
    """
    table = _truth_table(gate, bits)
    bits = len(table).bit_length() - 1
    if not isinstance(length, Real) or not SHORTEST <= length <= LONGEST[bits]:
        raise InputError(
            f"A platform length of {length!r} cannot be built. With {bits} inputs, give a number from "
            f"{SHORTEST} to {LONGEST[bits]}, which leaves room for the goal."
        )
    name = f"{gate}{bits}" if isinstance(gate, str) and gate in GATES else "gate" + "".join(map(str, table))
    if length != 1:
        name += f"-d{length:g}"
    arenas = (
        Arena(_items(inputs, table[int(inputs, 2)], float(length)), TIME_LIMIT, name=f"{name}/{inputs}")
        for inputs in INPUTS[bits]
    )
    return Task(name, tuple(arenas))


def _truth_table(gate: str | Sequence[int], bits: int | None) -> list[int]:
    if bits not in (None, *INPUTS):
        raise InputError(f"A gate arena shows 2 or 3 input bits, not {bits!r}.")
    if isinstance(gate, str) and gate in GATES:
        return [GATES[gate](inputs) for inputs in product((0, 1), repeat=int(bits or 2))]
    outputs = [str(output) for output in gate] if isinstance(gate, Sequence) else []
    if len(outputs) not in ((4, 8) if bits is None else (2**bits,)) or not set(outputs) <= {"0", "1"}:
        raise InputError(
            f"{gate!r} is not a gate. Name one of {', '.join(GATES)}, or list the outputs of a truth table "
            "such as [0, 1, 1, 0]: four for 2 bits, eight for 3."
        )
    return [int(output) for output in outputs]


def _items(inputs: str, output: int, length: float) -> tuple[Item, ...]:
    towards_goal = -1 if output else 1
    reach = max(3.0, (length + GOAL_SIZE) / 2)
    # As in the thesis, a short platform has a second goal in the front pit, but none in the rear one.
    goals = [reach, reach + GOAL_SIZE] if reach == 3 and not output else [reach]
    items = [
        Item("Agent", (MIDDLE, 5.0, MIDDLE), rotation=0.0),
        _block("Wall", MIDDLE, MIDDLE, (5.0, 5.0, length)),
        *_side_barrier(inputs[0], side=-1),
        *_side_barrier(inputs[1], side=1),
        *(_block("GoodGoal", MIDDLE, MIDDLE + towards_goal * z, (GOAL_SIZE,) * 3) for z in goals),
        _block("DeathZone", MIDDLE, MIDDLE - towards_goal * 10.25, (5.0, 10.0, 19.5)),
    ]
    if len(inputs) == 3:
        z = max(39.0, MIDDLE + reach + GOAL_SIZE / 2 + 0.5)
        items.append(_block("Cardbox1" if inputs[2] == "1" else "Wall", MIDDLE, z, (5.0, 10.0, 1.0)))
    return tuple(items)


def _side_barrier(bit: str, side: int) -> list[Item]:
    if bit == "0":
        return [_block("Wall", MIDDLE + side * 11.25, MIDDLE, (17.5, 10.0, 40.0))]
    return [  # a cardbox is at most 10 wide, so eight fill the wall's place
        _block("Cardbox1", MIDDLE + side * offset, z, (width, 10.0, 10.0))
        for z in (5.0, 15.0, 25.0, 35.0)
        for offset, width in ((15.0, 10.0), (6.25, 7.5))
    ]


def _block(name: str, x: float, z: float, size: tuple[float, float, float]) -> Item:
    return Item(name, (x, 0.0, z), size, 0.0, GREY if name == "Wall" else None)
