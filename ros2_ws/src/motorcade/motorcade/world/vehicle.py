"""A car's size and limits, and the layout of its state."""

import math
from typing import Annotated, NamedTuple

from pydantic import Field

from motorcade.config import NonNegative, Number, Positive

X, Y, YAW, SPEED, STEERING = range(5)
"""Columns of a state: m, m, rad, m/s, rad."""
STATE_SIZE = 5

SUBSTEP = 0.05
"""Seconds between integration steps, and between contact checks."""


class Vehicle(NamedTuple):
    """SI units. The defaults are Table 1 of the DCN paper. A tuple, so that kernels take it."""

    length: Positive = 0.22
    width: Positive = 0.185
    wheelbase: Positive = 0.145
    rear_overhang: NonNegative = 0.0375
    min_speed: Annotated[Number, Field(le=0)] = -0.2
    max_speed: Positive = 0.6
    max_acceleration: Positive = 0.5
    min_turning_radius: Positive = 0.375
    max_steering_rate: Positive = 3.0

    @property
    def max_steering(self) -> float:
        return math.atan(self.wheelbase / self.min_turning_radius)

    @property
    def centre_offset(self) -> float:
        """Metres from the rear axle forward to the body's centre."""
        return self.length / 2 - self.rear_overhang
