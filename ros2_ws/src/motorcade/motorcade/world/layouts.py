"""Random episodes of the navigation and parking tasks. docs/tasks.md states the definitions."""

import math

import numpy as np

from motorcade.arrays import Floats
from motorcade.errors import InputError
from motorcade.jit import kernel
from motorcade.world.arena import MAX_DISCS, Arena
from motorcade.world.geometry import norm, wrap
from motorcade.world.goals import BAY_DEPTH, BAY_WIDTH
from motorcade.world.vehicle import YAW, Vehicle, X, Y

ROUTE_WIDTH = 0.4
GATE_WIDTH = 0.5
GATE_SHARE = 0.25
TURNING_ROOM = 0.3
"""Metres between a start or goal and the nearest wall or disc."""
STANDARD_LENGTH, STANDARD_WIDTH = 4.0, 2.3

_ATTEMPTS = 2000
_NO_DISCS = np.zeros((0, 3))


@kernel
def _uniform(low: float, high: float) -> float:
    return low + (high - low) * np.random.random()


@kernel
def _scatter(
    poses: Floats, box: tuple[float, float, float, float], spacing: float, discs: Floats
) -> bool:
    """Place `poses` (n, >= 2) in a box (x from, x to, y from, y to), apart and off the discs."""
    placed = 0
    for _ in range(30 * len(poses)):
        x, y = _uniform(box[0], box[1]), _uniform(box[2], box[3])
        fits = True
        for other in range(placed):
            fits &= norm(x - poses[other, X], y - poses[other, Y]) >= spacing
        for disc in range(len(discs)):
            fits &= norm(x - discs[disc, X], y - discs[disc, Y]) >= discs[disc, 2] + TURNING_ROOM
        if fits:
            poses[placed, X], poses[placed, Y] = x, y
            placed += 1
            if placed == len(poses):
                return True
    return False


@kernel
def _line_up(poses: Floats, x_from: float, width: float) -> bool:
    """Place poses in the standard strip, 0.4 m apart; too many for that take a deeper strip."""
    crowd = len(poses) / (1.0 + (width - 0.6) / 0.4)
    extra = 0.0 if crowd <= 0.8 else 0.4
    x_from -= extra if x_from > 0.3 else 0.0
    return _scatter(poses, (x_from, x_from + 0.4 + extra, 0.3, width - 0.3), 0.4, _NO_DISCS)


@kernel
def _scatter_discs(
    discs: Floats, box: tuple[float, float, float, float], smallest: float, largest: float
) -> None:
    for disc in range(len(discs)):
        discs[disc, X], discs[disc, Y] = _uniform(box[0], box[1]), _uniform(box[2], box[3])
        discs[disc, 2] = _uniform(smallest, largest)


@kernel
def _gated_wall(discs: Floats, length: float, width: float) -> int:
    """A wall of touching discs across the arena, with one gate. Returns how many it took."""
    x, radius = _uniform(1.4, length - 1.4), _uniform(0.08, 0.12)
    gate = _uniform(0.5 * GATE_WIDTH, width - 0.5 * GATE_WIDTH)
    count = 0
    for side in (-1.0, 1.0):
        y = gate + side * (0.5 * GATE_WIDTH + radius)
        while -radius < y < width + radius:
            discs[count, X], discs[count, Y], discs[count, 2] = x, y, radius
            count += 1
            y += side * 2 * radius
    return count


@kernel
def _has_routes(starts: Floats, goals: Floats, discs: Floats, length: float, width: float) -> bool:
    """Whether a corridor of ROUTE_WIDTH joins each start to its goal, by flooding a grid."""
    cell, half = 0.05, 0.5 * ROUTE_WIDTH
    columns, rows = int(length / cell) + 1, int(width / cell) + 1
    region = np.full((columns, rows), -1, np.int32)  # -1 is too narrow and 0 is not yet flooded
    edge = round(half / cell)
    region[edge : columns - edge, edge : rows - edge] = 0
    for disc in range(len(discs)):
        x, y, reach = discs[disc, X], discs[disc, Y], discs[disc, 2] + half
        for i in range(max(int((x - reach) / cell), 0), min(int((x + reach) / cell) + 1, columns)):
            for j in range(max(int((y - reach) / cell), 0), min(int((y + reach) / cell) + 1, rows)):
                if norm(i * cell - x, j * cell - y) < reach:
                    region[i, j] = -1

    for car in range(len(starts)):
        start = round(starts[car, X] / cell), round(starts[car, Y] / cell)
        pending = [start]
        while pending:
            i, j = pending.pop()
            if region[i, j] == 0:
                region[i, j] = car + 1
                for neighbour in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)):
                    if region[neighbour] == 0:
                        pending.append(neighbour)  # noqa: PERF401 (generators compile slowly)
        goal = round(goals[car, X] / cell), round(goals[car, Y] / cell)
        if region[start] < 0 or region[start] != region[goal]:
            return False
    return True


@kernel
def _assign_bays(starts: Floats, goals: Floats, first_x: float) -> None:
    """Give each car the bay that makes the summed distance least, over all subsets of bays."""
    cars = len(starts)
    cost = np.full(1 << cars, np.inf)
    last_bay = np.zeros(1 << cars, np.int64)
    cost[0] = 0.0
    for taken in range((1 << cars) - 1):
        car = 0
        for bay in range(cars):
            car += taken >> bay & 1
        for bay in range(cars):
            dx, dy = first_x + bay * BAY_WIDTH - starts[car, X], goals[car, Y] - starts[car, Y]
            if not taken >> bay & 1 and cost[taken] + norm(dx, dy) < cost[taken | 1 << bay]:
                cost[taken | 1 << bay] = cost[taken] + norm(dx, dy)
                last_bay[taken | 1 << bay] = bay
    taken = (1 << cars) - 1
    for car in range(cars - 1, -1, -1):
        goals[car, X] = first_x + last_bay[taken] * BAY_WIDTH
        taken ^= 1 << last_bay[taken]


@kernel
def _draw_navigation(
    starts: Floats, goals: Floats, discs: Floats, length: float, width: float, gated: bool
) -> int:
    if length < 2.8 or not (_line_up(starts, 0.3, width) and _line_up(goals, length - 0.7, width)):
        return -1
    for car in range(len(starts)):
        starts[car, YAW], goals[car, YAW] = _uniform(-0.5, 0.5), 0.0
    if gated:
        return _gated_wall(discs, length, width)
    count = min(round(np.random.randint(4, 8) * max(width / STANDARD_WIDTH, 1.0)), MAX_DISCS)
    _scatter_discs(discs[:count], (1.3, length - 1.3, 0.1, width - 0.1), 0.08, 0.12)
    return count


@kernel
def _draw_free(starts: Floats, goals: Floats, discs: Floats, length: float, width: float) -> int:
    count = np.random.randint(0, 7)
    _scatter_discs(discs[:count], (0.0, length, 0.0, width), 0.02, 0.25)
    inside = (TURNING_ROOM, length - TURNING_ROOM, TURNING_ROOM, width - TURNING_ROOM)
    for poses in (starts, goals):
        if not _scatter(poses, inside, 0.5, discs[:count]):
            return -1
        for car in range(len(poses)):
            poses[car, YAW] = _uniform(-math.pi, math.pi)
    return count


@kernel
def _draw_parking(
    starts: Floats,
    goals: Floats,
    discs: Floats,
    length: float,
    width: float,
    free: bool,
    vehicle: Vehicle,
) -> int:
    span = (len(starts) - 1) * BAY_WIDTH
    if width < 1.6 or length < span + 0.8:
        return -1
    count = np.random.randint(0, 4) if free else 0
    _scatter_discs(discs[:count], (0.0, length, 0.0, width - 1.2), 0.02, 0.2)
    top = width - 0.7 if free else width - 1.15
    if not _scatter(starts, (0.4, length - 0.4, 0.25, top), 0.5, discs[:count]):
        return -1
    for car in range(len(starts)):
        spread = 0.5 * math.pi if free else 0.5
        starts[car, YAW] = wrap(math.pi * np.random.randint(0, 2) + _uniform(-spread, spread))
        goals[car, Y] = width - 0.5 * BAY_DEPTH - (0.5 * vehicle.length - vehicle.rear_overhang)
        goals[car, YAW] = 0.5 * math.pi
    _assign_bays(starts, goals, _uniform(0.3, length - 0.3 - span))
    return count


@kernel
def draw_layout(
    arena: Arena, world: int, parking: bool, free: bool, vehicle: Vehicle, seed: int
) -> None:
    """Fill one world, whose size and car count are set, with the episode that `seed` names."""
    np.random.seed(seed)
    length, width = arena.size[world, 0], arena.size[world, 1]
    cars, discs = arena.car_count[world], arena.discs[world]
    arena.states[world] = 0.0
    starts, goals = arena.states[world, :cars], arena.goals[world, :cars]
    gated = np.random.random() < GATE_SHARE  # drawn once, or retries would favour the gate
    for _ in range(_ATTEMPTS):
        if parking:
            count = _draw_parking(starts, goals, discs, length, width, free, vehicle)
        elif free:
            count = _draw_free(starts, goals, discs, length, width)
        else:
            count = _draw_navigation(starts, goals, discs, length, width, gated)
        if count == 0 or (count > 0 and _has_routes(starts, goals, discs[:count], length, width)):
            arena.disc_count[world] = count
            return
    raise InputError("the arena is too small for this many cars in this layout")
