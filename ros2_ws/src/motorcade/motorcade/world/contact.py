"""Exact distances from rectangular bodies. A gap of zero or less is contact."""

import math

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel
from motorcade.world.geometry import norm
from motorcade.world.vehicle import Vehicle

Box = tuple[float, float, float, float, float, float]
"""Centre x and y, cosine and sine of the heading, half length and half width."""

_CORNERS = ((1.0, 1.0), (1.0, -1.0), (-1.0, -1.0), (-1.0, 1.0))


@kernel
def body(pose: Pose, vehicle: Vehicle) -> Box:
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    offset = 0.5 * vehicle.length - vehicle.rear_overhang
    x, y = pose[0] + offset * cos, pose[1] + offset * sin
    return x, y, cos, sin, 0.5 * vehicle.length, 0.5 * vehicle.width


@kernel
def point_gap(box: Box, x: float, y: float) -> float:
    """Distance from the box to a point; negative inside."""
    dx, dy = x - box[0], y - box[1]
    along = abs(box[2] * dx + box[3] * dy) - box[4]
    across = abs(box[2] * dy - box[3] * dx) - box[5]
    return norm(max(along, 0.0), max(across, 0.0)) + min(max(along, across), 0.0)


@kernel
def half_extent(box: Box, cos: float, sin: float) -> float:
    """How far the box reaches from its centre along a unit direction."""
    return box[4] * abs(box[2] * cos + box[3] * sin) + box[5] * abs(box[2] * sin - box[3] * cos)


@kernel
def _separation(box: Box, other: Box) -> float:
    """The wider of the gaps along the two axes of `box`."""
    dx, dy = other[0] - box[0], other[1] - box[1]
    along = abs(box[2] * dx + box[3] * dy) - box[4] - half_extent(other, box[2], box[3])
    across = abs(box[2] * dy - box[3] * dx) - box[5] - half_extent(other, -box[3], box[2])
    return max(along, across)


@kernel
def _nearest_corner(box: Box, other: Box) -> float:
    nearest = math.inf
    for along, across in _CORNERS:
        dx, dy = along * other[4], across * other[5]
        x, y = other[0] + other[2] * dx - other[3] * dy, other[1] + other[3] * dx + other[2] * dy
        nearest = min(nearest, point_gap(box, x, y))
    return nearest


@kernel
def box_gap(first: Box, second: Box) -> float:
    """Distance between two boxes; where they overlap, minus the depth."""
    separation = max(_separation(first, second), _separation(second, first))
    if separation <= 0.0:
        return separation
    return min(_nearest_corner(first, second), _nearest_corner(second, first))


@kernel
def wall_gap(box: Box, length: float, width: float) -> float:
    """Distance to the nearest wall of an arena whose inner corner is the origin."""
    along = min(box[0], length - box[0]) - half_extent(box, 1.0, 0.0)
    across = min(box[1], width - box[1]) - half_extent(box, 0.0, 1.0)
    return min(along, across)


@kernel
def disc_gap(box: Box, discs: Floats) -> float:
    """Distance to the nearest of `discs` (n, 3): x, y, radius."""
    nearest = math.inf
    for disc in range(len(discs)):
        nearest = min(nearest, point_gap(box, discs[disc, 0], discs[disc, 1]) - discs[disc, 2])
    return nearest
