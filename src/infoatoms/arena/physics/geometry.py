"""Distances and overlaps between upright boxes, wedges and balls.

A body's own z axis points along (sin, cos) in the world's (x, z), and its own x axis along (cos, -sin).
"""

from __future__ import annotations

import math

from infoatoms.arena.files.catalogue import BALL, WEDGE
from infoatoms.arena.physics.compiling import helper, inlined, rarely
from infoatoms.arena.physics.state import Record

RADIUS = 0.5  # of the agent, and of the sphere that a ray sweeps
FLOOR = -0.01
GRAVITY = 9.81
FAR = 1e30
TINY = 1e-9


@helper
def set_bounds(body: Record) -> None:
    reach_x, reach_z = extent(body, 1.0, 0.0), extent(body, 0.0, 1.0)
    body.min_x, body.max_x = body.x - reach_x, body.x + reach_x
    body.min_z, body.max_z = body.z - reach_z, body.z + reach_z
    body.top = body.bottom + 2 * body.half_y


@helper
def extent(body: Record, dx: float, dz: float) -> float:
    """How far the footprint reaches from its centre along a unit direction."""
    along_x, along_z = dx * body.cos - dz * body.sin, dx * body.sin + dz * body.cos
    return body.half_x * abs(along_x) + body.half_z * abs(along_z)


@inlined
def is_within(body: Record, x: float, y: float, z: float, reach: float) -> bool:
    """Whether a point is within `reach` of the body's bounds on every axis."""
    across = max(max(body.min_x - x, x - body.max_x), max(body.min_z - z, z - body.max_z))
    return max(across, max(body.bottom - y, y - body.top)) < reach


@inlined
def surface(body: Record, x: float, y: float, z: float) -> tuple[float, float, float, float]:
    """The distance from the body to a point (negative inside), and the outward normal there."""
    dx, dy, dz = x - body.x, y - body.bottom - body.half_y, z - body.z
    if body.shape_id == BALL:
        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
        if distance < TINY:
            return -body.half_x, 0.0, 1.0, 0.0
        return distance - body.half_x, dx / distance, dy / distance, dz / distance
    own_x, own_z = dx * body.cos - dz * body.sin, dx * body.sin + dz * body.cos
    if rarely(body.shape_id == WEDGE):
        section, ny, nz = _triangle(dy, own_z, body.half_y, body.half_z)
    else:
        out_y, out_z = abs(dy) - body.half_y, abs(own_z) - body.half_z
        section, share_y, share_z = _corner(out_y, out_z)
        ny, nz = math.copysign(share_y, dy), math.copysign(share_z, own_z)
    # Both shapes are a cross-section drawn out along their own x axis.
    distance, share_x, share_section = _corner(abs(own_x) - body.half_x, section)
    nx, ny, nz = math.copysign(share_x, own_x), ny * share_section, nz * share_section
    return distance, nx * body.cos + nz * body.sin, ny, nz * body.cos - nx * body.sin


@helper
def footprint_edge(body: Record, x: float, z: float) -> tuple[float, float, float]:
    """The level distance from the footprint to a point (negative inside), and the outward normal there."""
    dx, dz = x - body.x, z - body.z
    own_x, own_z = dx * body.cos - dz * body.sin, dx * body.sin + dz * body.cos
    distance, share_x, share_z = _corner(abs(own_x) - body.half_x, abs(own_z) - body.half_z)
    nx, nz = math.copysign(share_x, own_x), math.copysign(share_z, own_z)
    return distance, nx * body.cos + nz * body.sin, nz * body.cos - nx * body.sin


@inlined
def _corner(a: float, b: float) -> tuple[float, float, float]:
    """Combine signed distances to two faces at right angles; also give each one's share of the normal."""
    if a > TINY and b > TINY:
        distance = math.sqrt(a * a + b * b)
        return distance, a / distance, b / distance
    return (a, 1.0, 0.0) if a > b else (b, 0.0, 1.0)


@helper
def _triangle(y: float, z: float, half_y: float, half_z: float) -> tuple[float, float, float]:
    """Signed distance and normal for a ramp's cross-section, which rises towards -z."""
    half_slope = math.sqrt(half_y * half_y + half_z * half_z)
    ny, nz = half_z / half_slope, half_y / half_slope
    above, below, behind = y * ny + z * nz, -half_y - y, -half_z - z
    if max(above, below, behind) <= TINY:
        if above >= max(below, behind):
            return above, ny, nz
        return (below, -1.0, 0.0) if below > behind else (behind, 0.0, -1.0)
    if above > 0:
        downhill = min(max(z * ny - y * nz, -half_slope), half_slope)
        dy, dz = y + downhill * nz, z - downhill * ny
    else:  # under the slope's plane, the wedge is its bounding box
        dy, dz = y - min(max(y, -half_y), half_y), z - min(max(z, -half_z), half_z)
    distance = math.sqrt(dy * dy + dz * dz)
    return distance, dy / distance, dz / distance


@helper
def overlap_interval(mover: Record, other: Record, dx: float, dz: float) -> tuple[float, float, float, float]:
    """From and to what distance the footprints overlap as `mover` travels along (dx, dz); empty if never.

    Then the normal, pointing into `other`, of the face at which they meet.
    """
    enter, leave, nx, nz = -FAR, FAR, dx, dz
    for axis in range(4):  # the separating axes of two rectangles
        body = mover if axis < 2 else other
        ax, az = (body.sin, body.cos) if axis % 2 else (body.cos, -body.sin)
        apart = (other.x - mover.x) * ax + (other.z - mover.z) * az
        reach = extent(mover, ax, az) + extent(other, ax, az) - TINY
        rate = dx * ax + dz * az
        if abs(rate) > TINY:
            meeting = apart / rate - reach / abs(rate)
            if meeting > enter:
                enter, nx, nz = meeting, ax if rate > 0 else -ax, az if rate > 0 else -az
            leave = min(leave, apart / rate + reach / abs(rate))
        elif abs(apart) >= reach:
            return FAR, -FAR, nx, nz
    return enter, leave, nx, nz


@helper
def footprints_overlap(a: Record, b: Record) -> bool:
    if max(max(a.min_x - b.max_x, b.min_x - a.max_x), max(a.min_z - b.max_z, b.min_z - a.max_z)) >= 0:
        return False
    enter, leave, _, _ = overlap_interval(a, b, 0.0, 0.0)
    return enter < leave


@helper
def height_under(body: Record, support: Record) -> float:
    """The highest point of `support` beneath the footprint of `body`."""
    if support.shape_id != WEDGE:
        return support.top
    along = (body.x - support.x) * support.sin + (body.z - support.z) * support.cos
    uphill = min(max(along - extent(body, support.sin, support.cos), -support.half_z), support.half_z)
    return support.bottom + support.half_y * (1 - uphill / support.half_z)
