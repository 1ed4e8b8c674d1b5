"""Arenas from above: +z is up the page and +x is to the right."""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from infoatoms.arena.envs.simulator import Simulator
from infoatoms.arena.files.catalogue import BAD_GOAL, BALL, WEDGE
from infoatoms.arena.files.description import ARENA_SIZE, Item
from infoatoms.arena.physics.geometry import RADIUS
from infoatoms.arena.physics.sensing import RAY_LENGTH, observe
from infoatoms.arena.physics.state import Record

PIXELS = 400
OVERSAMPLING = 2  # Pillow does not smooth edges
SCALE = PIXELS * OVERSAMPLING / ARENA_SIZE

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
    "GoodGoalBounce": "#6cc785",
    "GoodGoalMultiBounce": "#f3df7a",
    "BadGoalBounce": "#7d0e12",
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
