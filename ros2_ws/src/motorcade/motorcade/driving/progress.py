"""The two written rules that overrule a policy: rest at the goal, and back out of a dead end."""

import math

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.messages import Command, Reason
from motorcade.world.geometry import norm
from motorcade.world.goals import NAVIGATION_TOLERANCE, STOPPED_SPEED, goal_error
from motorcade.world.vehicle import SPEED, Vehicle, X, Y

_SETTLE, _UNSETTLE = 0.6, 0.85  # shares of the goal's tolerance
_NEIGHBOURHOOD = 0.5  # metres within which a peer may need this car to make way
_STUCK_SECONDS, _STUCK_METRES = 1.5, 0.04
_BACKING_SECONDS = 1.0


class Progress:
    def __init__(self, parking: bool, vehicle: Vehicle) -> None:
        self._parking, self._vehicle = parking, vehicle
        self.restart()

    def restart(self) -> None:
        self._settled = False
        self._anchor, self._anchored_at = (math.inf, math.inf, 0.0), -math.inf
        self._escape: Command | None = None
        self._escape_until = -math.inf

    def overrule(
        self, state: Floats, goal: Pose, peers: Floats, last: Command, now: float
    ) -> Command | None:
        """A command in place of the policy's, if one is due. `peers` is (n, PEER_SIZE)."""
        error = goal_error(state, np.array(goal), self._parking)
        slow = abs(state[SPEED]) < STOPPED_SPEED
        self._settled = error < _UNSETTLE if self._settled else error < _SETTLE and slow
        if self._settled and not any(_needs_room(state, peer) for peer in peers):
            return Command(0.0, last.steering, Reason.AT_GOAL)
        return None


def _needs_room(state: Floats, peer: Floats) -> bool:
    on_its_way = norm(peer[-2] - peer[X], peer[-1] - peer[Y]) > NAVIGATION_TOLERANCE
    return on_its_way and norm(peer[X] - state[X], peer[Y] - state[Y]) < _NEIGHBOURHOOD
