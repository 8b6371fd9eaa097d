"""Platoons on a Manhattan grid of three by three blocks, with two lanes each way.

Positions are in metres from the grid's south-west corner.
"""

import numpy as np

from motorcade.arrays import Flags, Floats, Integers
from motorcade.jit import kernel
from motorcade.radio.draws import next_key, streams, uniform

BLOCK = (125.0, 216.5)
EXTENT = (3 * BLOCK[0], 3 * BLOCK[1])
LANE_WIDTH = 1.75
TURN_CHANCE = 0.4
"""At each lane that a leader crosses."""

SOUTH, NORTH, WEST, EAST = range(4)
HEADINGS = np.array([[0.0, -1.0], [0.0, 1.0], [-1.0, 0.0], [1.0, 0.0]])


def _lanes(block: float, side: int) -> list[float]:
    """Lane centres on the near (1) or far (-1) side of each block, in ascending order."""
    edges = [block * (number + (side < 0)) for number in range(3)]
    return sorted(edge + side * LANE_WIDTH * lane for edge in edges for lane in (0.5, 1.5))


LANES = np.array(
    [_lanes(BLOCK[0], -1), _lanes(BLOCK[0], 1), _lanes(BLOCK[1], 1), _lanes(BLOCK[1], -1)]
)
"""(heading, lane): x of the lanes that run south and north, y of those that run west and east."""

_STARTING_LANES = (2, 4, 3, 1, 5, 0)
_RING_HEADING = (WEST, EAST, NORTH, SOUTH)  # at the border, traffic turns right into the ring road
_RING_LANE = (0, 5, 0, 5)
_STREAM = 0


class Traffic:
    """Rigid platoons in a batch of worlds. Followers stand in a straight line behind a leader."""

    def __init__(self, seeds: Integers, platoons: int) -> None:
        self._keys = streams(seeds, _STREAM)
        shape = (len(seeds), platoons)
        self.leaders = np.zeros((*shape, 2))
        self.headings = np.zeros(shape, np.int64)
        self.speeds = np.zeros(shape)
        """m/s."""
        _start(self._keys, self.leaders, self.headings, self.speeds)

    def drive(self, seconds: float, worlds: Flags) -> None:
        _drive(self._keys, self.leaders, self.headings, self.speeds * seconds, worlds)

    def positions(self, size: int, gaps: Floats) -> Floats:
        """(worlds, platoons, size, 2), leaders first, for `gaps` (worlds,) in metres."""
        return _line_up(self.leaders, self.headings, size, gaps)


@kernel
def _axis(heading: int) -> int:
    """The coordinate that changes along a heading."""
    return 1 if heading < WEST else 0


@kernel
def _start(keys: Integers, leaders: Floats, headings: Integers, speeds: Floats) -> None:
    for world in range(len(keys)):
        for platoon in range(headings.shape[1]):
            key, heading = next_key(keys, world), platoon % 4
            along, lane = _axis(heading), _STARTING_LANES[platoon // 4 % len(_STARTING_LANES)]
            leaders[world, platoon, along] = int(uniform(key, 0) * int(EXTENT[along]))
            leaders[world, platoon, 1 - along] = LANES[heading, lane]
            headings[world, platoon] = heading
            speeds[world, platoon] = 10 + int(5 * uniform(key, 1))


@kernel
def _next_crossing(position: float, heading: int) -> tuple[float, int]:
    """Where the next lane crosses, and its heading; or where the border is, and -1."""
    along = _axis(heading)
    sign = HEADINGS[heading, along]
    nearest, crossing = EXTENT[along] if sign > 0 else 0.0, -1
    first = WEST if along else SOUTH
    for other in range(first, first + 2):
        for index in range(LANES.shape[1]):
            lane = LANES[other, index]
            if sign * position < sign * lane < sign * nearest:
                nearest, crossing = lane, other
    return nearest, crossing


@kernel
def _drive(
    keys: Integers, leaders: Floats, headings: Integers, metres: Floats, worlds: Flags
) -> None:
    for world in range(len(worlds)):
        if not worlds[world]:
            continue
        for platoon in range(headings.shape[1]):
            leader, heading = leaders[world, platoon], headings[world, platoon]
            left = metres[world, platoon]
            while True:
                along = _axis(heading)
                stop, crossing = _next_crossing(leader[along], heading)
                if abs(stop - leader[along]) > left:
                    leader[along] += HEADINGS[heading, along] * left
                    break
                left -= abs(stop - leader[along])
                leader[along] = stop
                if crossing < 0:
                    leader[along] = LANES[_RING_HEADING[heading], _RING_LANE[heading]]
                    heading = _RING_HEADING[heading]
                elif uniform(next_key(keys, world), 0) < TURN_CHANCE:
                    heading = crossing
            headings[world, platoon] = heading


@kernel
def _line_up(leaders: Floats, headings: Integers, size: int, gaps: Floats) -> Floats:
    worlds, platoons = headings.shape
    positions = np.empty((worlds, platoons, size, 2))
    for world, platoon, place, axis in np.ndindex(positions.shape):
        behind = place * gaps[world] * HEADINGS[headings[world, platoon], axis]
        positions[world, platoon, place, axis] = leaders[world, platoon, axis] - behind
    return positions
