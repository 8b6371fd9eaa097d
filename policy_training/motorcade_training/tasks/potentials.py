"""Cost-to-go in metres. Rewards and critics use it; a policy never sees it."""

import math
from functools import cache

import numpy as np

from motorcade.arrays import Floats, Pose, Singles
from motorcade.jit import kernel
from motorcade.world.geometry import clamp, compose, norm, relative

ROUTE_CELL = 0.05
_ROOMY = 0.22  # metres of clearance beyond which a route costs only its length
_UNREACHED = 1e3

# The table of poses in a bay's frame, in which x points into the bay. It is mirrored in y.
_BAY_CELL, _HEADINGS = 0.04, 48
_BEHIND, _AHEAD, _BESIDE = 2.4, 0.12, 2.4
_ARC, _REVERSE_COST = 0.08, 2.25


@kernel
def route_slowness(length: float, width: float, discs: Floats) -> Singles:
    """(columns, rows): the cost of a cell of travel, which grows near walls and discs."""
    columns, rows = int(length / ROUTE_CELL) + 2, int(width / ROUTE_CELL) + 2
    slowness = np.empty((columns, rows), np.float32)
    for i in range(columns):
        for j in range(rows):
            x, y = i * ROUTE_CELL, j * ROUTE_CELL
            room = min(x, length - x, y, width - y, _ROOMY)
            for disc in range(len(discs)):
                if abs(x - discs[disc, 0]) < discs[disc, 2] + _ROOMY:
                    room = min(room, norm(x - discs[disc, 0], y - discs[disc, 1]) - discs[disc, 2])
            penalty = 60.0 if room < -0.02 else min(12.0, ((_ROOMY - room) / 0.07) ** 2)
            slowness[i, j] = ROUTE_CELL * (1.0 + penalty)
    return slowness


@kernel
def fill_route_costs(costs: Singles, slowness: Singles, goal_x: float, goal_y: float) -> None:
    """Solve the eikonal equation from the goal by fast sweeping, into a corner of `costs`."""
    columns, rows = slowness.shape
    costs[:columns, :rows] = _UNREACHED
    goal_i, goal_j = int(goal_x / ROUTE_CELL), int(goal_y / ROUTE_CELL)
    for i in range(goal_i - 1, goal_i + 3):
        for j in range(goal_j - 1, goal_j + 3):
            costs[i, j] = norm(i * ROUTE_CELL - goal_x, j * ROUTE_CELL - goal_y)
    quiet, sweep = 0, 0
    while quiet < 3:
        quiet += 1
        for column in range(1, columns - 1):
            i = column if sweep & 1 else columns - 1 - column
            for row in range(1, rows - 1):
                j = row if sweep & 2 else rows - 1 - row
                a, b = min(costs[i - 1, j], costs[i + 1, j]), min(costs[i, j - 1], costs[i, j + 1])
                step = slowness[i, j]
                if abs(a - b) >= step:
                    cost = min(a, b) + step
                else:
                    cost = 0.5 * (a + b + math.sqrt(2 * step * step - (a - b) ** 2))
                if cost < costs[i, j] - 1e-3:
                    quiet = 0 if cost < costs[i, j] - 0.02 else quiet
                    costs[i, j] = cost
        sweep += 1
    costs[0, :rows], costs[columns - 1, :rows] = costs[1, :rows], costs[columns - 2, :rows]
    costs[:columns, 0], costs[:columns, rows - 1] = costs[:columns, 1], costs[:columns, rows - 2]


@kernel
def _blend(table: Singles, i: float, j: float) -> float:
    i, j = clamp(i, 0.0, table.shape[0] - 1.001), clamp(j, 0.0, table.shape[1] - 1.001)
    low_i, low_j = int(i), int(j)
    u, v = i - low_i, j - low_j
    near = (1 - v) * table[low_i, low_j] + v * table[low_i, low_j + 1]
    return (1 - u) * near + u * (
        (1 - v) * table[low_i + 1, low_j] + v * table[low_i + 1, low_j + 1]
    )


@kernel
def route_cost(costs: Singles, pose: Pose) -> float:
    return _blend(costs, pose[0] / ROUTE_CELL, pose[1] / ROUTE_CELL)


@kernel
def _pose_error(pose: Pose) -> float:
    return math.sqrt(pose[0] ** 2 + pose[1] ** 2 + 0.18 * (1 - math.cos(pose[2])))


@kernel
def _table_cost(table: Singles, pose: Pose) -> float:
    x, y, yaw = pose[0], abs(pose[1]), pose[2] if pose[1] >= 0 else -pose[2]
    heading = (yaw / math.tau * _HEADINGS) % _HEADINGS
    low, share = int(heading) % _HEADINGS, heading - int(heading)
    i, j = (x + _BEHIND) / _BAY_CELL, y / _BAY_CELL
    inside = (1 - share) * _blend(table[low], i, j) + share * _blend(
        table[(low + 1) % _HEADINGS], i, j
    )
    return inside + norm(max(-_BEHIND - x, 0.0), max(y - _BESIDE, 0.0)) + 9 * max(x - _AHEAD, 0.0)


@kernel
def _relax(table: Singles, curvature: float, sweeps: int) -> None:
    """Value iteration over short arcs, forward and back."""
    _, columns, rows = table.shape
    for sweep in range(sweeps):
        for i in range(columns - 1, -1, -1):
            for j in range(rows):
                for heading in range(_HEADINGS):
                    pose = (i * _BAY_CELL - _BEHIND, j * _BAY_CELL, heading * math.tau / _HEADINGS)
                    if sweep == 0:
                        table[heading, i, j] = 5 * _pose_error(pose)
                        continue
                    for arc, price in ((_ARC, _ARC), (-_ARC, _ARC * _REVERSE_COST)):
                        for turn in (-curvature * arc, 0.0, curvature * arc):
                            end = compose(pose, (arc, 0.5 * arc * turn, turn))
                            cost = price + _table_cost(table, end)
                            table[heading, i, j] = min(table[heading, i, j], cost)


@cache
def bay_cost_table(turning_radius: float) -> Singles:
    """(headings, columns, rows): the length of the cheapest manoeuvre into a bay."""
    shape = (_HEADINGS, round((_BEHIND + _AHEAD) / _BAY_CELL) + 1, round(_BESIDE / _BAY_CELL) + 1)
    table = np.empty(shape, np.float32)
    _relax(table, 0.9 / turning_radius, 25)
    return table


@kernel
def bay_cost(table: Singles, pose: Pose, bay: Pose) -> float:
    error = relative(bay, pose)
    return 0.8 * _table_cost(table, error) + 0.4 * _pose_error(error)
