"""What successive scans show together: steadier ranges, blind spots filled in, and what moves."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel
from motorcade.world.geometry import norm, relative
from motorcade.world.lidar import BEAMS, beam_at, beam_directions
from motorcade.world.vehicle import Vehicle

_COMPARED_SECONDS = 0.3
_SAME_SURFACE = 0.035  # metres between two ranges
_REMEMBERED = 0.8  # metres
_INSIDE_BODY = 0.035  # a return this far within the outline is from the car itself


class Sweep(NamedTuple):
    """Each array is (BEAMS,), in the layout of a clean scan."""

    ranges: Floats  # as measured, where the lidar sees; finite, +inf or NaN
    steady: Floats  # the same with less noise
    approach: Floats  # m/s at which the return has entered empty space; 0 if it was there; NaN if
    # its place was hidden


class Surroundings:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._points = np.full((BEAMS, 2), math.nan)  # near returns, odom frame
        self._earlier: deque[tuple[float, Floats, Pose]] = deque(maxlen=64)

    def update(
        self, ranges: Floats, range_min: float, mount: Pose, sensor: Pose, now: float
    ) -> Sweep:
        """`mount` is the scan's origin on the base, and `sensor` its pose in the odom frame."""
        filled = _fill_blind(ranges, range_min, mount, sensor, self._points, self._vehicle)
        steady = _steady(filled)
        while len(self._earlier) > 1 and now - self._earlier[1][0] > 0.95 * _COMPARED_SECONDS:
            self._earlier.popleft()
        self._earlier.append((now, steady, sensor))
        then, old_ranges, old_sensor = self._earlier[0]
        seconds = max(now - then, 0.1)
        approach = _approach(steady, relative(old_sensor, sensor), old_ranges, seconds)
        return Sweep(filled, steady, approach)


@kernel
def _to_outline(mount: Pose, dx: float, dy: float, vehicle: Vehicle) -> float:
    along = vehicle.length - vehicle.rear_overhang - mount[0]
    along = along if dx > 0 else vehicle.length - along
    across = 0.5 * vehicle.width + (-mount[1] if dy > 0 else mount[1])
    return max(min(along / max(abs(dx), 1e-9), across / max(abs(dy), 1e-9)), 0.0)


@kernel
def _fill_blind(
    ranges: Floats, range_min: float, mount: Pose, sensor: Pose, points: Floats, vehicle: Vehicle
) -> Floats:
    """Ranges with remembered `points` wherever the lidar cannot see; `points` is updated."""
    filled, on_base = ranges.copy(), beam_directions(0.0)
    for beam in range(BEAMS):
        outline = _to_outline(mount, on_base[0, beam], on_base[1, beam], vehicle)
        if 0.0 < filled[beam] < outline - _INSIDE_BODY:
            filled[beam] = math.nan
    old_points, directions = points.copy(), beam_directions(sensor[2])
    points[:] = math.nan
    for beam in range(BEAMS):
        if 0.0 < filled[beam] < _REMEMBERED:
            points[beam, 0] = sensor[0] + filled[beam] * directions[0, beam]
            points[beam, 1] = sensor[1] + filled[beam] * directions[1, beam]

    for old in range(BEAMS):
        dx, dy = old_points[old, 0] - sensor[0], old_points[old, 1] - sensor[1]
        distance = norm(dx, dy)
        if not distance < _REMEMBERED:
            continue
        beam = beam_at(math.atan2(dy, dx) - sensor[2])
        # Some lidars call what is too close no return at all.
        blind = not ranges[beam] > 0.0 or (ranges[beam] == math.inf and distance < range_min + 0.02)
        if blind and not 0.0 < filled[beam] < distance:
            filled[beam] = distance
            points[beam, 0], points[beam, 1] = old_points[old, 0], old_points[old, 1]

    for beam in range(BEAMS):
        if ranges[beam] == -math.inf and not 0.0 < filled[beam] < range_min + 0.02:
            filled[beam] = _to_outline(mount, on_base[0, beam], on_base[1, beam], vehicle) + 0.002
    return filled


@kernel
def _steady(ranges: Floats) -> Floats:
    """Each range averaged with the pairs of neighbours that lie on the same surface."""
    steady = ranges.copy()
    for beam in range(BEAMS):
        total, count = ranges[beam], 1
        for offset in range(1, 3 if ranges[beam] > 0.3 else 4):
            left, right = ranges[beam - offset], ranges[(beam + offset) % BEAMS]
            if abs(left - ranges[beam]) < 0.05 and abs(right - ranges[beam]) < 0.05:
                total, count = total + left + right, count + 2
        steady[beam] = total / count
    return steady


@kernel
def _approach(ranges: Floats, sensor: Pose, old_ranges: Floats, seconds: float) -> Floats:
    """`sensor` is given in the frame of the old scan."""
    directions = beam_directions(sensor[2])
    approach = np.full(BEAMS, math.nan)
    for beam in range(BEAMS):
        if not ranges[beam] < 2.0:
            continue
        x = sensor[0] + ranges[beam] * directions[0, beam]
        y = sensor[1] + ranges[beam] * directions[1, beam]
        distance, old = norm(x, y), beam_at(math.atan2(y, x))
        spread = 2 + int(0.7 / max(distance, 0.1))  # the beams within an odometry error of it
        depth = math.inf
        for neighbour in range(old - spread, old + spread + 1):
            seen = old_ranges[neighbour % BEAMS]
            depth = 0.0 if math.isnan(seen) else min(depth, seen - distance)
        if depth > _SAME_SURFACE:
            approach[beam] = depth / seconds
        elif abs(old_ranges[old] - distance) < _SAME_SURFACE:
            approach[beam] = 0.0
    return approach
