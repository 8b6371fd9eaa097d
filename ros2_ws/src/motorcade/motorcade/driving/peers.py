"""What a car knows of the others: their last messages, and where the silent ones may stand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motorcade.arrays import Flags, Floats, Pose
from motorcade.driving.observation import PEER_SIZE
from motorcade.driving.safety import path_steps, stopping_path
from motorcade.driving.settings import CONTROL_PERIOD, MAX_LATENCY, Safety
from motorcade.jit import kernel
from motorcade.messages import NANOSECOND, PeerState
from motorcade.world.bicycle import follow
from motorcade.world.geometry import clamp, compose, norm, pose_of
from motorcade.world.lidar import BEAMS, beams_towards
from motorcade.world.vehicle import SPEED, STATE_SIZE, SUBSTEP, Vehicle

PEER_TIMEOUT = 0.45
"""Seconds after which a peer is silent."""
_STALE_CLAIM = 0.27  # seconds
_DRIFT = 0.15  # m/s by which a peer may leave the path that it claimed
_GHOST_PLACES = 4


@dataclass
class _Heard:
    message: PeerState
    time: float
    transit: float = math.nan  # seconds on the way, once the stamp has been compared with ours


class Peers:
    """`names` are the other cars of the fleet. Anyone else's messages are ignored."""

    def __init__(self, names: Sequence[str], safety: Safety, vehicle: Vehicle) -> None:
        self._names, self._safety, self._vehicle = tuple(names), safety, vehicle
        self._steps = path_steps(safety, vehicle)
        self._last: dict[str, _Heard] = {}
        self._ghosts: dict[str, Floats] = {}  # boxes (n, 6) where a silent peer may stand
        self.heard: list[PeerState] = []
        self._rows = np.empty((0, PEER_SIZE + 5))  # then the claim, the lead and the age

    @property
    def all_heard(self) -> bool:
        return len(self.heard) == len(self._names)

    @property
    def punctual(self) -> Flags:
        """Of each heard peer, whether its claim is fresh enough to be believed over the lidar."""
        return self._rows[:, -1] < _STALE_CLAIM

    def receive(self, message: PeerState, now: float) -> None:
        numbers = (*message.state, *message.claim, *message.goal, message.lead)
        if message.name in self._names and math.isfinite(sum(numbers)):
            self._last[message.name] = _Heard(message, now)
            self._ghosts.pop(message.name, None)

    def update(self, now: float, stamp: int, ranges: Floats, sensor: Pose | None) -> None:
        """`stamp` is our clock's. `ranges` (BEAMS,) were seen from `sensor`, if that is known."""
        self.heard, rows = [], []
        for name in self._names:
            if (last := self._last.get(name)) is None:
                continue
            message = last.message
            if math.isnan(last.transit):
                transit = (stamp - message.stamp) * NANOSECOND - (now - last.time)
                # A longer one is taken for a difference between the clocks.
                last.transit = transit if 0 <= transit <= MAX_LATENCY + CONTROL_PERIOD else 0.0
            age, lead = now - last.time + last.transit, clamp(message.lead, 0.0, MAX_LATENCY)
            row = (*message.state, *message.goal, *message.claim, lead, age)
            if now - last.time <= PEER_TIMEOUT:
                self.heard.append(message)
                rows.append(row)
            else:
                del self._last[name]
                self._ghosts[name] = _ghost(np.array(row), self._safety, self._vehicle)
        self._rows = np.array(rows).reshape(-1, self._rows.shape[1])
        if sensor is not None:
            for name, boxes in self._ghosts.items():
                self._ghosts[name] = _not_seen_empty(boxes, ranges, sensor)

    def states(self, seconds_on: float) -> Floats:
        """The heard peers (n, PEER_SIZE), as they should be this long after the update."""
        return _extrapolate(self._rows, seconds_on, self._vehicle)

    def bodies(self, seconds_on: float) -> tuple[Floats, Floats]:
        """`Hazards.bodies` and `Hazards.margins`, from this long after the update."""
        ghosts = np.concatenate([np.empty((0, 6)), *self._ghosts.values()])
        return _bodies(self._rows, ghosts, seconds_on, self._safety, self._vehicle)


@kernel
def _claim(row: Floats) -> tuple[float, float, float]:
    return row[PEER_SIZE], row[PEER_SIZE + 1], row[PEER_SIZE + 2]


@kernel
def _extrapolate(rows: Floats, seconds_on: float, vehicle: Vehicle) -> Floats:
    states = np.empty((len(rows), PEER_SIZE))
    for peer in range(len(rows)):
        row, state = rows[peer], states[peer]
        for column in range(PEER_SIZE):
            state[column] = row[column]
        seconds = row[-1] - row[-2] + seconds_on
        steps = math.ceil(seconds / SUBSTEP - 1e-6)
        for _ in range(steps):
            follow(state, row[PEER_SIZE], row[PEER_SIZE + 1], seconds / steps, vehicle)
        if seconds < 0.0:
            state[0], state[1], _ = compose(pose_of(state), (seconds * state[SPEED], 0.0, 0.0))
    return states


@kernel
def _bodies(
    rows: Floats, ghosts: Floats, seconds_on: float, safety: Safety, vehicle: Vehicle
) -> tuple[Floats, Floats]:
    """A peer is anywhere from braking at once to keeping its claim: three bodies span that.

    One whose base straightens as it stops may also slow down along its arc, which takes three more.
    """
    steps, count = path_steps(safety, vehicle), 0
    bodies = np.empty((6 * len(rows) + len(ghosts), steps, 6))
    margins = np.full(len(bodies), safety.peer_margin)
    for peer in range(len(rows)):
        row = rows[peer]
        speed, steering, stop_steering = _claim(row)
        late = max(row[-1] - CONTROL_PERIOD, 0.0)
        skip = max(round((row[-1] - row[-2] + seconds_on) / SUBSTEP), 0)
        # One that was speeding up may have gone on doing so since it spoke.
        gain = speed - row[SPEED] if abs(speed) > abs(row[SPEED]) else 0.0
        for index in range(3 if stop_steering == steering else 6):
            reached = speed + 0.5 * (index % 3) * gain * row[-1] / CONTROL_PERIOD
            claim = (reached, steering, stop_steering if index < 3 else steering)
            hold = 0.5 * (index % 3) * (safety.hold + late)
            stopping_path(bodies[count], row[:STATE_SIZE], claim, hold, skip, vehicle)
            margins[count] += _DRIFT * late * min(0.3 + abs(row[SPEED]) / vehicle.max_speed, 1.0)
            count += 1
    for ghost in range(len(ghosts)):
        for step in range(steps):
            for column in range(6):
                bodies[count, step, column] = ghosts[ghost, column]
        count += 1
    return bodies[:count], margins[:count]


@kernel
def _ghost(row: Floats, safety: Safety, vehicle: Vehicle) -> Floats:
    """Boxes (n, 6) from where a peer last was to where it would have stopped."""
    path = np.empty((path_steps(safety, vehicle), 6))
    moving = stopping_path(path, row[:STATE_SIZE], _claim(row), safety.hold + 0.2, 0, vehicle)
    places = min(_GHOST_PLACES, moving)
    boxes = np.empty((places, 6))
    for place in range(places):
        share = place / max(places - 1, 1)
        step = round((moving - 1) * (1 - math.sqrt(1 - share)))  # about evenly, as it slows
        for column in range(6):
            boxes[place, column] = path[step, column]
    return boxes


@kernel
def _not_seen_empty(boxes: Floats, ranges: Floats, sensor: Pose) -> Floats:
    """The boxes through whose middle the lidar does not see."""
    kept, count = boxes.copy(), 0
    for box in range(len(boxes)):
        x, y, half_width = boxes[box, 0], boxes[box, 1], boxes[box, 5]
        distance = norm(x - sensor[0], y - sensor[1])
        first, last = beams_towards(sensor, x, y, 0.5 * half_width)
        empty = True
        for beam in range(first, last):
            empty &= ranges[beam % BEAMS] > distance + 0.5 * half_width
        if not (empty or distance < half_width):
            for column in range(6):
                kept[count, column] = boxes[box, column]
            count += 1
    return kept[:count]
