"""A polygon that cars must stay within. Corners are (n, 2), map frame, in either direction."""

import math

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel
from motorcade.world.lidar import BEAMS, beam_directions


@kernel
def is_inside(corners: Floats, x: float, y: float) -> bool:
    """No corners are no fence."""
    inside = len(corners) == 0
    for corner in range(len(corners)):
        ax, ay = corners[corner - 1, 0], corners[corner - 1, 1]
        bx, by = corners[corner, 0], corners[corner, 1]
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
    return inside


@kernel
def cast_at_fence(corners: Floats, sensor: Pose) -> Floats:
    """Ranges (BEAMS,) that a wall along the fence would give."""
    directions = beam_directions(sensor[2])
    ranges = np.full(BEAMS, math.inf)
    for corner in range(len(corners)):
        x, y = corners[corner - 1, 0] - sensor[0], corners[corner - 1, 1] - sensor[1]
        run, rise = corners[corner, 0] - sensor[0] - x, corners[corner, 1] - sensor[1] - y
        for beam in range(BEAMS):
            dx, dy = directions[0, beam], directions[1, beam]
            crossing = dx * rise - dy * run
            distance, share = (x * rise - y * run) / crossing, (x * dy - y * dx) / crossing
            if distance >= 0.0 and 0.0 <= share <= 1.0:
                ranges[beam] = min(ranges[beam], distance)
    return ranges
