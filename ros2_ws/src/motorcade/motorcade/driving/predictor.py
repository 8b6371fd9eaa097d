"""Where the car will be when the next command reaches its wheels, and how long that takes."""

import math

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.driving.settings import MAX_LATENCY
from motorcade.jit import kernel
from motorcade.world.bicycle import follow
from motorcade.world.vehicle import SPEED, STATE_SIZE, STEERING, SUBSTEP, Vehicle

_LATENCIES = np.arange(0.0, MAX_LATENCY + 1e-9, SUBSTEP)
_MEMORY = 0.99  # of the latencies' errors, per cycle
_PRIOR = 2e-3  # (m/s)^2 of error that one second away from the configured latency is worth
_SPEED_TOLERANCE = 0.03


class Predictor:
    """Replays recent commands through the vehicle model, delayed by the latency that fits best."""

    def __init__(self, vehicle: Vehicle, latency: float) -> None:
        self._vehicle, self.latency = vehicle, latency
        self._commands = np.zeros((24, 3))  # time, speed, steering; newest first
        self._commands[:, 0] = -math.inf
        self._prior = _PRIOR * np.abs(_LATENCIES - latency)
        self._errors = np.zeros(len(_LATENCIES))
        self._state, self._time = np.zeros(STATE_SIZE), -math.inf

    def record(self, speed: float, steering: float, now: float) -> None:
        self._commands[1:] = self._commands[:-1]
        self._commands[0] = now, speed, steering

    def predict(self, pose: Pose, speed: float, time: float, now: float) -> Floats:
        """The state (5,) at `now` plus the latency, from a pose and speed measured at `time`."""
        state, commands, vehicle = self._state, self._commands, self._vehicle
        if 0.0 < time - self._time < 0.5:
            _score(self._errors, state, speed, self._time, time, commands, vehicle)
            self.latency = float(_LATENCIES[np.argmin(self._errors + self._prior)])
        # No base reports its steering angle, so that comes from the model alone.
        _replay(state, max(self._time, time - 0.5), time, self.latency, commands, vehicle)
        state[:SPEED], state[SPEED], self._time = pose, speed, time

        ahead = state.copy()
        _replay(ahead, time, now + self.latency, self.latency, commands, vehicle)
        # Or odometry's scale error would be added to the command again in every cycle.
        if abs(ahead[SPEED] - commands[0, 1]) < _SPEED_TOLERANCE:
            ahead[SPEED] = commands[0, 1]
        return ahead

    @property
    def steering(self) -> float:
        return float(self._state[STEERING])


@kernel
def _replay(
    state: Floats, start: float, end: float, latency: float, commands: Floats, vehicle: Vehicle
) -> None:
    steps = math.ceil((end - start) / SUBSTEP - 1e-6)
    for step in range(steps):
        seconds = (end - start) / steps
        sent_by = start + (step + 0.5) * seconds - latency
        row = 0
        while row < len(commands) - 1 and commands[row, 0] > sent_by:
            row += 1
        follow(state, commands[row, 1], commands[row, 2], seconds, vehicle)


@kernel
def _score(
    errors: Floats,
    state: Floats,
    speed: float,
    start: float,
    end: float,
    commands: Floats,
    vehicle: Vehicle,
) -> None:
    for index, latency in enumerate(_LATENCIES):
        trial = state.copy()
        _replay(trial, start, end, latency, commands, vehicle)
        errors[index] = _MEMORY * errors[index] + min((trial[SPEED] - speed) ** 2, 0.01)
