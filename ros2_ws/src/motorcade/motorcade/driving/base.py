"""Between speed and steering, and what a base takes."""

import math

import numpy as np

from motorcade.driving.settings import Base
from motorcade.messages import BaseCommand
from motorcade.world.vehicle import Vehicle


def steering_for(speed: float, yaw_rate: float, vehicle: Vehicle) -> float:
    """The steering angle nearest to a Twist. Standing, there is none, and it is zero."""
    if abs(speed) < 1e-6:
        return 0.0
    angle = math.atan(yaw_rate * vehicle.wheelbase / speed)
    return min(max(angle, -vehicle.max_steering), vehicle.max_steering)


def yaw_rate_for(speed: float, steering: float, vehicle: Vehicle) -> float:
    return speed * math.tan(steering) / vehicle.wheelbase


def base_command(speed: float, steering: float, base: Base, vehicle: Vehicle) -> BaseCommand:
    """Within the vehicle's limits, in the single precision that the messages carry."""
    speed = min(max(speed, vehicle.min_speed), vehicle.max_speed)
    steering = min(max(steering, -vehicle.max_steering), vehicle.max_steering)
    turn = yaw_rate_for(speed, steering, vehicle) if base.takes_yaw_rate else steering
    return BaseCommand(float(np.float32(speed)), float(np.float32(turn)))
