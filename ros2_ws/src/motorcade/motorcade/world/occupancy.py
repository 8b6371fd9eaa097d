"""Occupancy grids, and rays and bodies against them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from motorcade.arrays import Flags, Floats, Pose, Singles
from motorcade.jit import kernel
from motorcade.world.contact import Box, box_gap
from motorcade.world.geometry import compose, norm, relative
from motorcade.world.lidar import BEAMS, beam_directions

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
FACE_OFFSET = 0.15
"""Cells by which a solid's face lies before its outer cells' centres."""
_MOST_FREE, _LEAST_OCCUPIED = 19, 65  # for the cells in between, of scale and raw maps
_THIN_WALL = 0.09  # metres
_DIAGONAL = math.sqrt(2) + 1e-3


class Field(NamedTuple):
    """How far each cell's centre is from that of the nearest marked cell."""

    cells_away: Singles  # (rows, columns); row 0 is the bottom
    origin: Pose  # of the lower-left corner, map frame
    resolution: float


@dataclass(frozen=True, eq=False)
class OccupancyGrid:
    cells: NDArray[np.int8]  # (rows, columns) as in nav_msgs/OccupancyGrid; row 0 is the bottom
    resolution: float
    origin: Pose  # of the lower-left corner, map frame

    @cached_property
    def obstacles(self) -> Field:
        """What reflects a lidar."""
        return self._field(self.cells >= _LEAST_OCCUPIED, beyond=False)

    @cached_property
    def forbidden(self) -> Field:
        """Wherever the map does not say that there is room, beyond its edge too."""
        return self._field(~self._free(), beyond=True)

    @cached_property
    def surfaces(self) -> Field:
        """Where returns are expected: on the faces of solid things, but amid a thin wall's cells.

        Range noise makes SLAM draw a wall a few cells thick, on both sides of the real one.
        Inside something solid the distance is negative.
        """
        occupied = self.cells >= _LEAST_OCCUPIED
        thickness = max(int(_THIN_WALL / self.resolution) + 1, 2)
        solid = ndimage.grey_opening(occupied, thickness, mode="constant")
        middles = ndimage.minimum_filter(occupied, 3, mode="constant")
        thin = (middles | occupied & ~ndimage.maximum_filter(middles, 3)) & ~solid
        to_thin, to_solid, to_outside = (
            self._field(marked, beyond=False) for marked in (thin, solid, ~solid)
        )
        inside = to_solid.cells_away == 0
        to_face = np.where(inside, 1 - to_outside.cells_away, to_solid.cells_away) - FACE_OFFSET
        return to_thin._replace(cells_away=np.minimum(to_thin.cells_away, to_face))

    def _free(self) -> Flags:
        return (self.cells >= FREE) & (self.cells <= _MOST_FREE)

    def _field(self, marked: Flags, beyond: bool) -> Field:
        padded = np.pad(marked, 1, constant_values=beyond)
        away = ndimage.distance_transform_edt(~padded) if padded.any() else ~padded * 1e4
        origin = compose(self.origin, (-self.resolution, -self.resolution, 0.0))
        return Field(away.astype(np.float32), origin, self.resolution)


def walled_grid(length: float, width: float) -> OccupancyGrid:
    """An empty arena's map. The walls run through cell centres as nearly as its size allows."""
    resolution = 0.02 if max(length, width) <= 12 else 0.05
    margin = round(0.4 / resolution)  # so that a return behind a wall still finds its way to it
    cells = np.full((round(width / resolution) + 1, round(length / resolution) + 1), OCCUPIED)
    cells[1:-1, 1:-1] = FREE
    padded = np.pad(cells, margin, constant_values=UNKNOWN).astype(np.int8)
    rows, columns = padded.shape
    origin = (0.5 * (length - columns * resolution), 0.5 * (width - rows * resolution), 0.0)
    return OccupancyGrid(padded, resolution, origin)


@kernel
def cast_at_field(field: Field, sensor: Pose, reach: float, stride: int) -> Floats:
    """Ranges (BEAMS,) to the marked cells, for every `stride`-th beam; the rest are infinite."""
    away = field.cells_away
    rows, columns = away.shape
    x, y, yaw = relative(field.origin, sensor)
    x, y, limit = x / field.resolution, y / field.resolution, reach / field.resolution
    directions = beam_directions(yaw)
    ranges = np.full(BEAMS, math.inf)
    for beam in range(0, BEAMS, stride):
        dx, dy = directions[0, beam], directions[1, beam]
        travelled = 0.0
        while travelled < limit:
            u, v = x + travelled * dx, y + travelled * dy
            if not (0.0 <= u < columns and 0.0 <= v < rows):
                break
            column, row = int(u), int(v)
            if away[row, column] == 0:
                ranges[beam] = travelled * field.resolution
                break
            if away[row, column] > 2.5:
                travelled += away[row, column] - _DIAGONAL
            else:  # near a marked cell, go from border to border
                across = (column + 1 - u if dx >= 0 else u - column) / max(abs(dx), 1e-12)
                up = (row + 1 - v if dy >= 0 else v - row) / max(abs(dy), 1e-12)
                travelled += min(across, up) + 1e-6
    return ranges


@kernel
def is_marked(field: Field, x: float, y: float) -> bool:
    """True beyond the grid too."""
    u, v, _ = relative(field.origin, (x, y, 0.0))
    u, v = u / field.resolution, v / field.resolution
    rows, columns = field.cells_away.shape
    return not (0 <= u < columns and 0 <= v < rows) or field.cells_away[int(v), int(u)] == 0


@kernel
def field_gap(field: Field, box: Box) -> float:
    """Metres from a body to the marked cells: exact when near them, otherwise a lower bound."""
    if is_marked(field, box[0], box[1]):
        return -box[5]
    away, cell = field.cells_away, field.resolution
    x, y, yaw = relative(field.origin, (box[0], box[1], math.atan2(box[3], box[2])))
    column, row, radius = int(x / cell), int(y / cell), norm(box[4], box[5])
    bound = (away[row, column] - _DIAGONAL) * cell - radius
    if bound > 0.1:
        return float(bound)
    local = (x, y, math.cos(yaw), math.sin(yaw), box[4], box[5])
    span, gap = int(away[row, column] + radius / cell) + 3, math.inf
    for j in range(max(row - span, 0), min(row + span + 1, away.shape[0])):
        for i in range(max(column - span, 0), min(column + span + 1, away.shape[1])):
            if away[j, i] == 0:
                square = ((i + 0.5) * cell, (j + 0.5) * cell, 1.0, 0.0, 0.5 * cell, 0.5 * cell)
                gap = min(gap, box_gap(local, square))
    return gap
