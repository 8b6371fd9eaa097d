"""A batch of walled worlds with discs and cars."""

from typing import NamedTuple

import numpy as np

from motorcade.arrays import Floats, Integers
from motorcade.jit import kernel
from motorcade.world.contact import body, box_gap, disc_gap, wall_gap
from motorcade.world.geometry import compose, pose_of
from motorcade.world.lidar import cast
from motorcade.world.vehicle import STATE_SIZE, Vehicle

MAX_CARS = 8
MAX_DISCS = 256


class Arena(NamedTuple):
    """Map frame, SI units. A world uses the first `disc_count` discs and `car_count` cars."""

    size: Floats  # (worlds, 2): length, width; infinite where there are no walls
    discs: Floats  # (worlds, MAX_DISCS, 3): x, y, radius
    disc_count: Integers  # (worlds,)
    states: Floats  # (worlds, cars, 5)
    goals: Floats  # (worlds, cars, 3)
    car_count: Integers  # (worlds,)


def empty_arena(worlds: int, cars: int) -> Arena:
    return Arena(
        size=np.zeros((worlds, 2)),
        discs=np.zeros((worlds, MAX_DISCS, 3)),
        disc_count=np.zeros(worlds, np.int64),
        states=np.zeros((worlds, cars, STATE_SIZE)),
        goals=np.zeros((worlds, cars, 3)),
        car_count=np.zeros(worlds, np.int64),
    )


@kernel
def discs_of(arena: Arena, world: int) -> Floats:
    return arena.discs[world, : arena.disc_count[world]]


@kernel
def states_of(arena: Arena, world: int) -> Floats:
    return arena.states[world, : arena.car_count[world]]


@kernel
def clearances(arena: Arena, world: int, vehicle: Vehicle) -> Floats:
    """(cars,): metres from each body to the nearest wall, disc or car. Zero or less is contact."""
    states, discs, size = states_of(arena, world), discs_of(arena, world), arena.size[world]
    gaps = np.full(len(states), np.inf)
    for car in range(len(states)):
        box = body(pose_of(states[car]), vehicle)
        gaps[car] = disc_gap(box, discs)
        if np.isfinite(size[0]):
            gaps[car] = min(gaps[car], wall_gap(box, size[0], size[1]))
        for other in range(car):
            gap = box_gap(box, body(pose_of(states[other]), vehicle))
            gaps[car], gaps[other] = min(gaps[car], gap), min(gaps[other], gap)
    return gaps


@kernel
def scan(arena: Arena, world: int, car: int, vehicle: Vehicle) -> Floats:
    """Exact ranges (BEAMS,) from a lidar above the centre of the car's body."""
    states = states_of(arena, world)
    mount = (0.5 * vehicle.length - vehicle.rear_overhang, 0.0, 0.0)
    sensor = compose(pose_of(states[car]), mount)
    return cast(sensor, arena.size[world], discs_of(arena, world), states, car, vehicle)
