"""From a clean scan to discs, the only form in which a policy sees what stands around it."""

import math

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel
from motorcade.world.contact import body, point_gap
from motorcade.world.geometry import norm, pose_of
from motorcade.world.lidar import BEAM_STEP, BEAMS, beam_directions, beams_towards
from motorcade.world.vehicle import Vehicle

FENCE_RADIUS = 0.05
FENCE_SPACING = 0.2
SIGHT = 2.5
"""Metres beyond which nothing is made into a disc."""

_PEER_HALO = 0.07  # covers a peer's pose error, and its travel since it last spoke
_LARGEST_DISC = 0.3
_ROUNDNESS = 0.02  # RMS metres off the circle


@kernel
def without_peers(ranges: Floats, sensor: Pose, peers: Floats, vehicle: Vehicle) -> Floats:
    """A copy of `ranges` (BEAMS,), NaN wherever the return is from one of `peers` (n, >= 3)."""
    remaining = ranges.copy()
    directions = beam_directions(sensor[2])
    for peer in range(len(peers)):
        box = body(pose_of(peers[peer]), vehicle)
        first, last = beams_towards(sensor, box[0], box[1], norm(box[4], box[5]) + _PEER_HALO)
        for index in range(first, last):
            beam = index % BEAMS
            x = sensor[0] + ranges[beam] * directions[0, beam]
            y = sensor[1] + ranges[beam] * directions[1, beam]
            if math.isfinite(ranges[beam]) and point_gap(box, x, y) < _PEER_HALO:
                remaining[beam] = math.nan
    return remaining


@kernel
def _as_round(points: Floats, discs: Floats, count: int) -> int:
    """Append the disc that a run of points (n, 3) outlines, if it is round; return the count."""
    last = len(points) - 1
    if norm(points[last, 0] - points[0, 0], points[last, 1] - points[0, 1]) > 2 * _LARGEST_DISC:
        return count
    # The outer beams are tangents, which gives the radius with far less noise than a fit.
    dx = points[0, 0] / points[0, 2] + points[last, 0] / points[last, 2]
    dy = points[0, 1] / points[0, 2] + points[last, 1] / points[last, 2]
    cos = min(0.5 * norm(dx, dy), 1.0)
    sin = math.sqrt(1 - cos * cos) + 0.5 * BEAM_STEP * cos
    front = points[last // 3 : last - last // 3 + 1, 2].mean()
    distance = front / (1 - 0.97 * sin)  # the middle third lies a little behind the nearest point
    x, y, radius = distance * dx / (2 * cos), distance * dy / (2 * cos), distance * sin
    if not 0.0 < radius <= _LARGEST_DISC:
        return count
    error = 0.0
    for point in range(len(points)):
        error += (norm(points[point, 0] - x, points[point, 1] - y) - radius) ** 2
    if error > len(points) * _ROUNDNESS**2:
        return count
    discs[count, 0], discs[count, 1], discs[count, 2] = x, y, radius
    return count + 1


@kernel
def _as_fence(points: Floats, discs: Floats, count: int) -> int:
    """Append fence discs along a run of points, both ends included; return the count."""
    last = len(points) - 1
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        needed = 0.25 * FENCE_SPACING if point == last else 0.95 * FENCE_SPACING
        if point == 0 or norm(x - discs[count - 1, 0], y - discs[count - 1, 1]) >= needed:
            discs[count, 0], discs[count, 1], discs[count, 2] = x, y, FENCE_RADIUS
            count += 1
    return count


@kernel
def _is_break(points: Floats, before: int, after: int) -> bool:
    gap = norm(points[after, 0] - points[before, 0], points[after, 1] - points[before, 1])
    return gap > 0.06 + 0.05 * points[after, 2]


@kernel
def scan_to_discs(ranges: Floats, sensor: Pose) -> Floats:
    """Discs (n, 3) in the frame of the `sensor` pose: round things whole, the rest as fence."""
    directions = beam_directions(sensor[2])
    points = np.empty((2 * BEAMS, 3))  # x and y from the sensor, and range; the turn, twice over
    total = 0
    for beam in range(BEAMS):
        if 0.0 < ranges[beam] < SIGHT:
            points[total, 0] = ranges[beam] * directions[0, beam]
            points[total, 1] = ranges[beam] * directions[1, beam]
            points[total, 2] = ranges[beam]
            total += 1
    # Begin at a break, so that nothing behind the car is cut in two.
    start = 0
    while start < total and not _is_break(points, (start - 1) % total, start):
        start += 1
    for point in range(start):
        for column in range(3):
            points[total + point, column] = points[point, column]

    discs = np.empty((BEAMS, 3))
    count, first = 0, start
    for end in range(start + 1, start + total + 1):
        if end == start + total or _is_break(points, end - 1, end):
            grown = _as_round(points[first:end], discs, count)
            count = grown if grown > count else _as_fence(points[first:end], discs, count)
            first = end
    for disc in range(count):
        discs[disc, 0] += sensor[0]
        discs[disc, 1] += sensor[1]
    return discs[:count]


@kernel
def with_fence(discs: Floats, length: float, width: float) -> Floats:
    """True discs (n, 3) and an arena's walls as fence: what perfect sensing would give."""
    along, across = round(length / FENCE_SPACING), round(width / FENCE_SPACING)
    everything = np.full((2 * (along + across) + len(discs), 3), FENCE_RADIUS)
    for post in range(along):
        x = length * post / along
        everything[2 * post, 0], everything[2 * post, 1] = x, 0.0
        everything[2 * post + 1, 0], everything[2 * post + 1, 1] = length - x, width
    for post in range(across):
        row, y = 2 * (along + post), width * post / across
        everything[row, 0], everything[row, 1] = length, y
        everything[row + 1, 0], everything[row + 1, 1] = 0.0, width - y
    for disc in range(len(discs)):
        for column in range(3):
            everything[2 * (along + across) + disc, column] = discs[disc, column]
    return everything
