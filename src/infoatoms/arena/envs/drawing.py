"""Figures and animations of tasks, from what their environments render."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from infoatoms.arena.envs.env import ArenaEnv
from infoatoms.arena.envs.rendering import COLOURS, RAY
from infoatoms.arena.files.description import ARENA_SIZE, check_index
from infoatoms.arena.files.tasks import TaskSpec
from infoatoms.errors import InputError
from infoatoms.files import atomic_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FRAMES = 2000
MAX_PANELS = 64
FRAME_MILLISECONDS = 60


def draw_arena(ax: Axes, task: TaskSpec | ArenaEnv, arena: int = 0, seed: int = 0) -> None:
    """Draw the start of an episode from above, with the agent's rays.

    Parameters
    ----------
    ax
        The Matplotlib axes to draw on. They span the arena's 0 to 40 units.
    task
        Anything that `load_task` takes, or an `ArenaEnv`, which is reset.
    arena
        The arena's number, from 0.
    seed
        For random items.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = Figure().add_subplot()
    >>> draw_arena(ax, "xor2", arena=1)
    >>> ax.get_title()
    'xor2/10'
    """
    env = task if isinstance(task, ArenaEnv) else ArenaEnv(task)
    env.reset(seed=seed, options={"arena": arena})
    ax.imshow(env.render(), extent=(0, ARENA_SIZE, 0, ARENA_SIZE))
    ax.set(title=env.task.arenas[arena].name.replace("$", r"\$"), xticks=[], yticks=[])
    ax.grid(False)


def save_picture(env: ArenaEnv, path: Path, arena: int | None = None, seed: int = 0) -> None:
    """Save one arena, or all of the task's side by side, with a legend."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    shown = range(len(env.task.arenas)) if arena is None else [check_index(env.task, arena)]
    if len(shown) > MAX_PANELS:
        raise InputError(f"{len(shown)} arenas are more than one picture holds ({MAX_PANELS}). Choose one.")
    columns = min(len(shown), 4)
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(2.6 * columns + 1.7, 2.9 * rows), layout="constrained")
    for place, index in enumerate(shown, start=1):
        draw_arena(figure.add_subplot(rows, columns, place), env, index, seed)
    names = {item.name for index in shown for item in env.simulator.items[index]}
    legend = {name: colour for name, colour in COLOURS.items() if name in names} | {"Rays": RAY}
    handles = [Patch(color=colour, label=name) for name, colour in legend.items()]
    figure.legend(handles=handles, loc="outside right center", frameon=False)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=130)


def save_animation(
    env: ArenaEnv, path: Path, actions: Iterable[int], arena: int = 0, seed: int = 0
) -> dict[str, Any]:
    """Save an episode as a GIF in real time. Returns its `steps`, `reward` and `outcome`."""
    env.reset(seed=seed, options={"arena": arena})
    summary: dict[str, Any] = {"steps": 0, "reward": 0.0, "outcome": "still running"}
    first = Image.fromarray(env.render()).quantize()

    def later_frames() -> Iterator[Image.Image]:
        for action in islice(actions, MAX_FRAMES):
            _, reward, terminated, _, info = env.step(action)
            summary.update(info, steps=summary["steps"] + 1, reward=summary["reward"] + reward)
            yield Image.fromarray(env.render()).quantize(palette=first, dither=Image.Dither.NONE)
            if terminated:
                return

    with atomic_path(path) as scratch:
        first.save(
            scratch, "GIF", save_all=True, append_images=later_frames(), duration=FRAME_MILLISECONDS, loop=0
        )
    return summary
