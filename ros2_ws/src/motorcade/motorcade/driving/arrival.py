"""The one written rule that overrules a policy: a car that has arrived stands."""

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.world.geometry import norm
from motorcade.world.goals import NAVIGATION_TOLERANCE, STOPPED_SPEED, goal_error
from motorcade.world.vehicle import SPEED, X, Y

_SETTLE, _UNSETTLE = 0.6, 0.85  # shares of the goal's tolerance
_NEIGHBOURHOOD = 0.5  # metres within which a peer may need this car to make way


class Arrival:
    def __init__(self, parking: bool) -> None:
        self._parking, self._settled = parking, False

    def restart(self) -> None:
        self._settled = False

    def should_stand(self, state: Floats, goal: Pose, peers: Floats) -> bool:
        """`state` is (5,) and `peers` (n, PEER_SIZE), in the map frame."""
        error = goal_error(state, np.array(goal), self._parking)
        slow = abs(state[SPEED]) < STOPPED_SPEED
        self._settled = error < _UNSETTLE if self._settled else error < _SETTLE and slow
        return self._settled and not any(_needs_room(state, peer) for peer in peers)


def _needs_room(state: Floats, peer: Floats) -> bool:
    on_its_way = norm(peer[-2] - peer[X], peer[-1] - peer[Y]) > NAVIGATION_TOLERANCE
    return on_its_way and norm(peer[X] - state[X], peer[Y] - state[Y]) < _NEIGHBOURHOOD
