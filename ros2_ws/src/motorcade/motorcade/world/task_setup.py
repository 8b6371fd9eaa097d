"""Which random episodes to draw: the settings that `run`, `eval` and `train` share."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from motorcade.config import Count, Number, Settings
from motorcade.world.arena import MAX_CARS
from motorcade.world.layouts import STANDARD_LENGTH, STANDARD_WIDTH
from motorcade.world.vehicle import Vehicle

MAX_ARENA_SIDE = 30.0

Side = Annotated[Number, Field(ge=1.0, le=MAX_ARENA_SIDE)]
CarCount = Annotated[Count, Field(ge=2, le=MAX_CARS)]


class ArenaSize(Settings):
    """Metres between the walls."""

    length: Side = STANDARD_LENGTH
    width: Side = STANDARD_WIDTH

    def time_to_cross(self, vehicle: Vehicle) -> float:
        """Seconds along the diagonal at full speed."""
        return math.hypot(self.length, self.width) / vehicle.max_speed


class TaskSetup(Settings):
    layout: Literal["standard", "free"] = "standard"
    cars: CarCount = 3
    arena: ArenaSize = ArenaSize()
    vehicle: Vehicle = Vehicle()


def layout_seed(seed: int, episode: int) -> int:
    """Names an episode, so that `run` and `eval` meet the same ones for the same seed."""
    return int(np.random.SeedSequence([seed, episode]).generate_state(1)[0])
