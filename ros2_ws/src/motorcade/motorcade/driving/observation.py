"""What a policy sees: its own motion, its goal and the ten nearest obstacles, cars included."""

import math

import numpy as np

from motorcade.arrays import Floats, Integers, Singles
from motorcade.driving.obstacles import SIGHT
from motorcade.jit import kernel
from motorcade.world.bicycle import steering_limit
from motorcade.world.contact import body
from motorcade.world.geometry import norm, pose_of, relative
from motorcade.world.vehicle import SPEED, STATE_SIZE, STEERING, Vehicle

NEAREST = 10
PEER_SLOTS = 3
PEER_SIZE = STATE_SIZE + 2
"""A peer's row: its state, then its goal's x and y."""


def _fan(distance: float, count: int, spread: float) -> list[tuple[float, float]]:
    angles = np.linspace(-spread, spread, count)
    return [(distance * math.cos(angle), distance * math.sin(angle)) for angle in angles]


# Fixed points about the body's centre, each reporting how near a seen disc is. Unlike a sorted
# list of discs, they change smoothly as discs swap places or a scan cuts a wall differently.
_PROBE_X, _PROBE_Y = np.array(
    [(x, y) for x in (-0.11, 0.0, 0.11) for y in (-0.0925, 0.0925)]
    + [(-0.33, -0.15), (-0.33, 0.15)]
    + _fan(0.3, 7, 1.5)
    + _fan(0.55, 9, 1.8)
    + _fan(0.9, 9, 1.6)
    + _fan(1.3, 6, 1.2)
).T.copy()

_PEER_FEATURES = 9
LAYOUT = {
    "motion": 2,
    "goal": 4,
    "bay": 7,
    "sight": 1,
    "peers": PEER_SLOTS * _PEER_FEATURES,
    "probes": len(_PROBE_X),
}
"""The observation's parts in order, with their sizes. A policy file must name the same."""
SIZE = sum(LAYOUT.values())
_GOAL, _BAY, _SIGHT, _PEERS, _PROBES = np.cumsum(list(LAYOUT.values()))[:-1].tolist()

_FAR_GOAL = 4.0  # metres; a goal beyond looks as if it were here, so that any arena is familiar


@kernel
def nearest_obstacles(
    state: Floats, discs: Floats, peers: Floats, vehicle: Vehicle
) -> tuple[Integers, float]:
    """Indices of the nearest obstacles, nearest first, and the distance within which all are seen.

    An index past the `discs` (n, 3) counts on into the `peers` (m, >= 3).
    """
    own = body(pose_of(state), vehicle)
    distances = np.full(NEAREST, SIGHT)
    indices = np.empty(NEAREST, np.int64)
    count = 0
    for index in range(len(discs) + len(peers)):
        if index < len(discs):
            distance = norm(discs[index, 0] - own[0], discs[index, 1] - own[1]) - discs[index, 2]
        else:
            peer = body(pose_of(peers[index - len(discs)]), vehicle)
            distance = norm(peer[0] - own[0], peer[1] - own[1]) - peer[4]
        if distance < distances[-1]:
            place = min(count, NEAREST - 1)
            while place > 0 and distances[place - 1] > distance:
                distances[place], indices[place] = distances[place - 1], indices[place - 1]
                place -= 1
            distances[place], indices[place] = distance, index
            count = min(count + 1, NEAREST)
    return indices[:count], distances[-1]


@kernel
def _write_offset(out: Singles, x: float, y: float) -> None:
    distance = norm(x, y)
    scale = 0.7 * min(1.0, _FAR_GOAL / max(distance, 1e-9))
    out[0], out[1] = scale * x, scale * y
    out[2], out[3] = x / (distance + 0.15), y / (distance + 0.15)  # magnifies the last centimetres


@kernel
def _write_peer(out: Singles, state: Floats, peer: Floats) -> None:
    x, y, yaw = relative(pose_of(state), pose_of(peer))
    weight = math.exp(-(x * x + y * y) / 0.9)
    cos, sin = weight * math.cos(yaw), weight * math.sin(yaw)
    out[0], out[1], out[2], out[3], out[4] = weight, 4 * weight * x, 4 * weight * y, cos, sin
    out[5], out[6] = 3 * peer[SPEED] * cos, 3 * peer[SPEED] * sin
    to_x, to_y, _ = relative((peer[0], peer[1], state[2]), (peer[-2], peer[-1], 0.0))
    scale = weight / (norm(to_x, to_y) + 0.3)
    out[7], out[8] = scale * to_x, scale * to_y


@kernel
def observe(
    out: Singles,
    state: Floats,
    goal: Floats,
    parking: bool,
    discs: Floats,
    peers: Floats,
    vehicle: Vehicle,
) -> None:
    """Write one car's observation (SIZE,).

    `state` (5,), `goal` (3,), `discs` (n, 3) and `peers` (m, PEER_SIZE) share any one frame.
    """
    out[:] = 0.0
    out[0], out[1] = 3 * state[SPEED], 0.5 * state[STEERING] / steering_limit(vehicle)
    x, y, turn = relative(pose_of(state), pose_of(goal))
    _write_offset(out[_GOAL:], x, y)
    if parking:
        x, y, _ = relative(pose_of(goal), pose_of(state))
        _write_offset(out[_BAY:], x, y)
        sin = math.sin(turn)
        out[_BAY + 4], out[_BAY + 5], out[_BAY + 6] = math.cos(turn), sin, sin / (abs(sin) + 0.2)

    seen, sight = nearest_obstacles(state, discs, peers, vehicle)
    out[_SIGHT] = sight - 1.0
    own = body(pose_of(state), vehicle)
    probes = out[_PROBES:]
    slot = 0
    for index in seen:
        if index < len(discs):
            dx, dy = discs[index, 0] - own[0], discs[index, 1] - own[1]
            x, y, reach = (
                own[2] * dx + own[3] * dy,
                own[2] * dy - own[3] * dx,
                discs[index, 2] + 0.5,
            )
            for probe in range(len(_PROBE_X)):
                nearness = 2.5 * (reach - norm(x - _PROBE_X[probe], y - _PROBE_Y[probe]))
                probes[probe] = max(probes[probe], np.float32(nearness))
        elif slot < PEER_SLOTS:
            _write_peer(out[_PEERS + slot * _PEER_FEATURES :], state, peers[index - len(discs)])
            slot += 1
