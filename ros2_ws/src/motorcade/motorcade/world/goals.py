"""When a car has arrived."""

import math
from typing import Literal

from motorcade.arrays import Floats
from motorcade.jit import kernel
from motorcade.world.geometry import norm, wrap
from motorcade.world.vehicle import SPEED, YAW, X, Y

Task = Literal["navigation", "parking"]

STOPPED_SPEED = 0.05
NAVIGATION_TOLERANCE = 0.10
PARKING_TOLERANCE = 0.05
PARKING_YAW_TOLERANCE = math.radians(10)
BAY_WIDTH, BAY_DEPTH = 0.32, 0.40


@kernel
def goal_error(state: Floats, goal: Floats, parking: bool) -> float:
    """How far a state (5,) is from a goal (3,), in tolerances: at most 1 is on the goal."""
    distance = norm(state[X] - goal[X], state[Y] - goal[Y])
    if not parking:
        return distance / NAVIGATION_TOLERANCE
    turn = abs(wrap(state[YAW] - goal[YAW]))
    return max(distance / PARKING_TOLERANCE, turn / PARKING_YAW_TOLERANCE)


@kernel
def has_arrived(state: Floats, goal: Floats, parking: bool) -> bool:
    return abs(state[SPEED]) < STOPPED_SPEED and goal_error(state, goal, parking) <= 1.0
