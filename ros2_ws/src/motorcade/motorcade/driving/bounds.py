"""Where a car may drive: the map's free space, within the geofence."""

import numpy as np

from motorcade.arrays import Floats, Pose
from motorcade.driving.obstacles import SIGHT
from motorcade.driving.surroundings import Sweep
from motorcade.world.geofence import cast_at_fence, is_inside
from motorcade.world.occupancy import OccupancyGrid, cast_at_field, is_marked


class Bounds:
    """`geofence` is (n, 2) corners in the map frame; none for no fence."""

    def __init__(self, grid: OccupancyGrid, geofence: Floats) -> None:
        self._forbidden, self._geofence = grid.forbidden, geofence

    def contain(self, pose: Pose) -> bool:
        x, y, _ = pose
        return is_inside(self._geofence, x, y) and not is_marked(self._forbidden, x, y)

    def as_walls(self, sweep: Sweep, sensor: Pose) -> Sweep:
        """The sweep that the lidar would give if the bounds were walls."""
        walls = cast_at_field(self._forbidden, sensor, SIGHT, 1)
        if len(self._geofence):
            walls = np.minimum(walls, cast_at_fence(self._geofence, sensor))
        nearer = walls < np.fmin(sweep.steady, SIGHT)
        return Sweep(
            np.where(nearer, walls, sweep.ranges),
            np.where(nearer, walls, sweep.steady),
            np.where(nearer, 0.0, sweep.approach),
        )
