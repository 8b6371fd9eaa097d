"""Exact rays against walls, discs and cars, in the fixed layout of a clean scan."""

import math

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel
from motorcade.world.contact import Box, body
from motorcade.world.geometry import norm, pose_of
from motorcade.world.vehicle import Vehicle

BEAMS = 360
BEAM_STEP = math.tau / BEAMS
BEARINGS = -math.pi + BEAM_STEP * np.arange(BEAMS)
"""Radians, counter-clockwise from straight behind."""
_COS, _SIN = np.cos(BEARINGS), np.sin(BEARINGS)


@kernel
def beam_directions(yaw: float) -> Floats:
    """(2, BEAMS): x and y of each beam's unit vector, for a sensor with this heading."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    directions = np.empty((2, BEAMS))
    for beam in range(BEAMS):
        directions[0, beam] = cos * _COS[beam] - sin * _SIN[beam]
        directions[1, beam] = sin * _COS[beam] + cos * _SIN[beam]
    return directions


@kernel
def beam_at(bearing: float) -> int:
    """The beam nearest to a bearing in the sensor's frame."""
    return math.floor((bearing + math.pi) / BEAM_STEP + 0.5) % BEAMS


@kernel
def beams_towards(sensor: Pose, x: float, y: float, radius: float) -> tuple[int, int]:
    """The beams that can meet a circle, as a range to be taken modulo BEAMS."""
    distance = norm(x - sensor[0], y - sensor[1])
    if distance <= radius:
        return 0, BEAMS
    middle = beam_at(math.atan2(y - sensor[1], x - sensor[0]) - sensor[2])
    spread = int(math.asin(radius / distance) / BEAM_STEP) + 1
    return middle - spread, middle + spread + 1


@kernel
def _ray_to_box(box: Box, x: float, y: float, dx: float, dy: float) -> float:
    enter, leave = 0.0, math.inf
    for cos, sin, half in ((box[2], box[3], box[4]), (-box[3], box[2], box[5])):
        offset = cos * (box[0] - x) + sin * (box[1] - y)
        rate = cos * dx + sin * dy
        near, far = (offset - half) / rate, (offset + half) / rate
        enter, leave = max(enter, min(near, far)), min(leave, max(near, far))
    return enter if enter <= leave else math.inf


@kernel
def cast(
    sensor: Pose, size: Floats, discs: Floats, states: Floats, own: int, vehicle: Vehicle
) -> Floats:
    """Ranges (BEAMS,) in metres from a sensor on car `own`; infinite where nothing is met.

    `size` (2,) is the arena's length and width, infinite for no walls; `discs` is (n, 3) and
    `states` (cars, 5), in the map frame.
    """
    x, y = sensor[0], sensor[1]
    directions = beam_directions(sensor[2])
    ranges = np.full(BEAMS, math.inf)
    length, width = size[0], size[1]
    if math.isfinite(length):
        for beam in range(BEAMS):
            dx, dy = directions[0, beam], directions[1, beam]
            along = (length - x if dx > 0 else x) / abs(dx)
            ranges[beam] = min(along, (width - y if dy > 0 else y) / abs(dy))

    for disc in range(len(discs)):
        to_x, to_y, radius = discs[disc, 0] - x, discs[disc, 1] - y, discs[disc, 2]
        first, last = beams_towards(sensor, discs[disc, 0], discs[disc, 1], radius)
        for index in range(first, last):
            beam = index % BEAMS
            ahead = to_x * directions[0, beam] + to_y * directions[1, beam]
            inside = radius**2 - to_x**2 - to_y**2 + ahead**2
            if inside >= 0.0 and ahead > 0.0:
                ranges[beam] = min(ranges[beam], max(ahead - math.sqrt(inside), 0.0))

    for car in range(len(states)):
        if car != own:
            box = body(pose_of(states[car]), vehicle)
            first, last = beams_towards(sensor, box[0], box[1], norm(box[4], box[5]))
            for index in range(first, last):
                beam = index % BEAMS
                hit = _ray_to_box(box, x, y, directions[0, beam], directions[1, beam])
                ranges[beam] = min(ranges[beam], hit)
    return ranges
