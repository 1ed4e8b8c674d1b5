"""Arenas from above: +z is up the page and +x is to the right."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw

from infoatoms.arena.catalogue import BAD_GOAL, BALL, WEDGE
from infoatoms.arena.description import ARENA_SIZE, Item
from infoatoms.arena.env import ArenaEnv
from infoatoms.arena.geometry import RADIUS
from infoatoms.arena.sensing import RAY_LENGTH, observe
from infoatoms.arena.simulator import Simulator
from infoatoms.arena.state import Record
from infoatoms.arena.tasks import TaskSpec
from infoatoms.errors import InputError
from infoatoms.files import atomic_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PIXELS = 400
OVERSAMPLING = 2  # Pillow does not smooth edges
SCALE = PIXELS * OVERSAMPLING / ARENA_SIZE
MAX_FRAMES = 2000
MAX_PANELS = 64
FRAME_MILLISECONDS = 60

GROUND, OUTLINE, RAY = "#f4efe6", "#3d3d3d", "#e66100"
COLOURS = {
    "Agent": "#1f5fd0",
    "Wall": "#999999",
    "WallTransparent": "#cfe8f3",
    "Ramp": "#d9a0d9",
    "Cardbox1": "#d2aa6e",
    "Cardbox2": "#a5763a",
    "LightBlock": "#d2aa6e",
    "HeavyBlock": "#a5763a",
    "GoodGoal": "#2e9e4f",
    "GoodGoalMulti": "#e6c229",
    "BadGoal": "#c4161c",
    "DeathZone": "#ee9b9b",
    "HotZone": "#fbcf9a",
}


def picture(simulator: Simulator, env: int) -> np.ndarray:
    """An environment as it stands, with the agent's rays: (PIXELS, PIXELS, 3) bytes."""
    image = Image.new("RGB", (PIXELS * OVERSAMPLING,) * 2, GROUND)
    pen = ImageDraw.Draw(image)
    agent = simulator.state.agents[env]
    bodies = simulator.state.bodies[env, : agent["n_bodies"]]
    for body in sorted(bodies[bodies["top"] > 0], key=lambda body: (body["role"] <= BAD_GOAL, body["top"])):
        _draw_body(pen, body, simulator.items[agent["arena"]][body["item"]])
    observation = np.empty(simulator.layout.size, np.float32)
    observe(simulator.state, env, observation)
    for ray, (cos, sin) in enumerate(simulator.state.rays):
        reach = observation[simulator.layout.ray_distance(ray)] * RAY_LENGTH + RADIUS
        pen.line(_points(agent, (0, 0), (reach * sin, reach * cos)), RAY, width=4)
    pen.circle(_points(agent, (0, 0))[0], RADIUS * SCALE, COLOURS["Agent"], "white", width=2)
    pen.polygon(_points(agent, (-0.4, 0.5), (0.4, 0.5), (0, 1.2)), COLOURS["Agent"])
    return np.array(image.reduce(OVERSAMPLING))


def _points(frame: Record, *offsets: tuple[float, float]) -> list[tuple[float, float]]:
    """Pixels, from offsets to the right and forward of a body or the agent."""
    x, z, cos, sin = (float(frame[name]) for name in ("x", "z", "cos", "sin"))
    return [
        ((x + right * cos + ahead * sin) * SCALE, (ARENA_SIZE - z + right * sin - ahead * cos) * SCALE)
        for right, ahead in offsets
    ]


def _draw_body(pen: ImageDraw.ImageDraw, body: Record, item: Item) -> None:
    colour: Any = COLOURS[item.name]
    if item.name in ("Wall", "Ramp") and item.colour and min(item.colour) >= 0:
        colour = tuple(min(int(channel), 255) for channel in item.colour)
    x, z = body["half_x"], body["half_z"]
    if body["shape_id"] == BALL:
        pen.circle(_points(body, (0, 0))[0], x * SCALE, colour, OUTLINE, width=2)
        return
    corners = _points(body, (-x, -z), (x, -z), (x, z), (-x, z))
    pen.polygon(corners, colour)
    if body["role"] <= BAD_GOAL:
        pen.line([*corners, corners[0]], OUTLINE, width=2)
    if body["shape_id"] == WEDGE:  # an arrowhead that points uphill
        pen.line(_points(body, (-x, z), (0, -z), (x, z)), OUTLINE, width=2)


def draw_arena(ax: Axes, task: TaskSpec | ArenaEnv, arena: int = 0, seed: int = 0) -> None:
    """Draw the start of an episode on Matplotlib axes, in arena units."""
    env = task if isinstance(task, ArenaEnv) else ArenaEnv(task)
    env.reset(seed=seed, options={"arena": arena})
    ax.imshow(env.render(), extent=(0, ARENA_SIZE, 0, ARENA_SIZE))
    ax.set(title=env.task.arenas[arena].name.replace("$", r"\$"), xticks=[], yticks=[])
    ax.grid(False)


def save_picture(env: ArenaEnv, path: Path, arena: int | None = None, seed: int = 0) -> None:
    """Save one arena, or all of the task's side by side, with a legend."""
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    shown = range(len(env.task.arenas)) if arena is None else [env.task.check_index(arena)]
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
