"""Scan-to-map matching. It follows a pose in a known map; it neither maps nor searches one."""

import itertools
import math
from typing import NamedTuple

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel
from motorcade.world.geometry import IDENTITY, compose, norm, relative, wrap
from motorcade.world.lidar import BEAMS, beam_directions
from motorcade.world.occupancy import FACE_OFFSET, Field, OccupancyGrid, cast_at_field

_LOST_AFTER = 3  # scans in a row that do not fit
# Shares of the returns that must lie on the map; the rest may be cars and unmapped obstacles.
_ENOUGH_TO_FOLLOW, _ENOUGH_TO_BEGIN = 0.05, 0.2
_FARTHEST_LEAP = 0.5  # metres and radians; beyond it, a fit has found some other wall
_MOST_THROUGH_WALLS = 0.15
_CHECK_STRIDE = 4
_DEEPEST_CELLS = 4
_SEARCH = [
    offset
    for offset in itertools.product((0.0, -0.3, 0.3), (0.0, -0.3, 0.3), (0.0, -0.25, 0.25))
    if any(offset)
]


class _Fit(NamedTuple):
    inliers: float  # the share of returns that lie on the map
    through: float  # the share that the map says cannot be
    sensor: Pose

    def is_credible(self, enough: float) -> bool:
        return self.inliers >= enough and self.through <= _MOST_THROUGH_WALLS


class Localizer:
    def __init__(self, grid: OccupancyGrid) -> None:
        self._surfaces, self._obstacles = grid.surfaces, grid.obstacles
        self._pose: Pose | None = None
        self._odometry: Pose | None = None
        self._misfits = 0
        self._doubt, self._confirmed = 0.0, False

    @property
    def has_pose(self) -> bool:
        return self._pose is not None

    @property
    def is_lost(self) -> bool:
        return self._misfits >= _LOST_AFTER

    def place(self, pose: Pose) -> None:
        """Begin again near `pose`. It is trusted only once a scan fits there."""
        self._pose, self._odometry, self._misfits, self._doubt = pose, None, _LOST_AFTER - 1, 0.3
        self._confirmed = False

    def update(self, ranges: Floats, mount: Pose, odometry: Pose) -> Pose | None:
        """The base's pose in the map, or None while it is not known.

        `ranges` (BEAMS,) is a clean scan, taken from `mount` on the base when that was at
        `odometry`.
        """
        if self._pose is None:
            return None
        moved = IDENTITY if self._odometry is None else relative(self._odometry, odometry)
        self._pose, self._odometry = compose(self._pose, moved), odometry
        self._doubt += 0.1 * (norm(moved[0], moved[1]) + abs(moved[2]))
        guess, doubt = compose(self._pose, mount), 0.01 + self._doubt
        fit = self._fit(ranges, guess, doubt, 1)
        if not fit.is_credible(_ENOUGH_TO_FOLLOW if self._confirmed else _ENOUGH_TO_BEGIN):
            # A blocked view is no reason to look elsewhere, where an obstacle may pass for a wall.
            denied = fit.through > _MOST_THROUGH_WALLS or not self._confirmed
            found = self._search(ranges, guess) if denied else None
            if found is None:
                self._misfits += 1
                return None if self.is_lost else self._pose
            fit = found
        self._pose, self._misfits = compose(fit.sensor, relative(mount, IDENTITY)), 0
        self._doubt, self._confirmed = 0.0, True
        return self._pose

    def _search(self, ranges: Floats, guess: Pose) -> _Fit | None:
        def is_near(fit: _Fit) -> bool:
            x, y, turn = relative(guess, fit.sensor)
            return max(norm(x, y), abs(turn)) < _FARTHEST_LEAP

        fits = (self._fit(ranges, compose(guess, step), 0.3, _CHECK_STRIDE) for step in _SEARCH)
        credible = [fit for fit in fits if is_near(fit) and fit.is_credible(_ENOUGH_TO_BEGIN)]
        return self._fit(ranges, max(credible).sensor, 0.05, 1) if credible else None

    def _fit(self, ranges: Floats, guess: Pose, doubt: float, stride: int) -> _Fit:
        sensor, inliers = _match(self._surfaces, ranges, guess, doubt, stride)
        through = _share_through_walls(self._obstacles, self._surfaces, ranges, sensor)
        return _Fit(inliers, through, sensor)


@kernel
def _distance(field: Field, x: float, y: float) -> tuple[float, float, float]:
    """Metres to the nearest surface from a point on the grid's axes, and the gradient."""
    away = field.cells_away
    u, v = x / field.resolution - 0.5, y / field.resolution - 0.5
    if not (0.0 <= u < away.shape[1] - 1 and 0.0 <= v < away.shape[0] - 1):
        return 1e3, 0.0, 0.0
    i, j = int(u), int(v)
    u, v = u - i, v - j
    low_slope, high_slope = away[j, i + 1] - away[j, i], away[j + 1, i + 1] - away[j + 1, i]
    low, high = away[j, i] + u * low_slope, away[j + 1, i] + u * high_slope
    distance = field.resolution * (low + v * (high - low))
    return distance, low_slope + v * (high_slope - low_slope), high - low


@kernel
def _miss(field: Field, x: float, y: float, dx: float, dy: float) -> tuple[float, float, float]:
    """As `_distance`, for a return at (dx, dy) from (x, y).

    One that lies inside a wall belongs to the face that the sensor sees, not to the nearer one.
    """
    error, jx, jy = _distance(field, x + dx, y + dy)
    depth, share, cell = error, 0.0, field.resolution / norm(dx, dy)
    for _ in range(_DEEPEST_CELLS):
        if depth > -0.9 * FACE_OFFSET * field.resolution:
            break
        share += cell
        depth, jx, jy = _distance(field, x + (1 - share) * dx, y + (1 - share) * dy)
        error = depth + share * (jx * dx + jy * dy)
    return error, jx, jy


@kernel
def _match(
    field: Field, ranges: Floats, guess: Pose, doubt: float, stride: int
) -> tuple[Pose, float]:
    """Gauss-Newton from `guess`, which is good to about `doubt` metres and radians.

    The Geman-McClure kernel narrows as the fit improves, until unmapped things count for nothing.
    """
    directions = beam_directions(0.0)
    prior = relative(field.origin, guess)
    x, y, yaw = prior
    finest = max(0.025, field.resolution)
    scale, inliers, returns = min(finest + 2 * doubt, 0.4), 0, 0
    # Neighbouring returns share their errors, so that each counts for less than its noise implies.
    stiffness = (2 * finest / doubt) ** 2 / stride
    for _ in range(25):
        cos, sin = math.cos(yaw), math.sin(yaw)
        xx, xy, xt, yy, yt, tt = stiffness, 0.0, 0.0, stiffness, 0.0, stiffness
        gx, gy = stiffness * (x - prior[0]), stiffness * (y - prior[1])
        gt = stiffness * wrap(yaw - prior[2])
        inliers = returns = 0
        for beam in range(0, BEAMS, stride):
            if not 0.0 < ranges[beam] < math.inf:
                continue
            dx = ranges[beam] * (cos * directions[0, beam] - sin * directions[1, beam])
            dy = ranges[beam] * (sin * directions[0, beam] + cos * directions[1, beam])
            error, jx, jy = _miss(field, x, y, dx, dy)
            jt = jy * dx - jx * dy
            weight = 1.0 / (1.0 + (error / scale) ** 2) ** 2
            xx, xy, xt = xx + weight * jx * jx, xy + weight * jx * jy, xt + weight * jx * jt
            yy, yt, tt = yy + weight * jy * jy, yt + weight * jy * jt, tt + weight * jt * jt
            pull = weight * error
            gx, gy, gt = gx + pull * jx, gy + pull * jy, gt + pull * jt
            returns += 1
            inliers += abs(error) < 2 * finest
        a, b, c = yy * tt - yt * yt, xt * yt - xy * tt, xy * yt - xt * yy  # cofactors
        d, e, f = xx * tt - xt * xt, xy * xt - xx * yt, xx * yy - xy * xy
        determinant = xx * a + xy * b + xt * c
        step_x = (a * gx + b * gy + c * gt) / determinant
        step_y = (b * gx + d * gy + e * gt) / determinant
        step_yaw = (c * gx + e * gy + f * gt) / determinant
        x, y, yaw = x - step_x, y - step_y, yaw - step_yaw
        if scale <= finest and norm(step_x, step_y) + abs(step_yaw) < 3e-4:
            break
        scale = max(0.75 * scale, finest)
    return compose(field.origin, (x, y, yaw)), inliers / max(returns, 1)


@kernel
def _share_through_walls(obstacles: Field, surfaces: Field, ranges: Floats, sensor: Pose) -> float:
    """Something unmapped can only shorten a beam, so one that is too long denies the pose.

    One that ends on another mapped surface does not: it has found a door opened or a chair moved.
    """
    expected = cast_at_field(obstacles, sensor, 8.0, _CHECK_STRIDE)
    x, y, yaw = relative(surfaces.origin, sensor)
    directions, slack = beam_directions(yaw), 0.05 + 3 * obstacles.resolution
    through = returns = 0
    for beam in range(0, BEAMS, _CHECK_STRIDE):
        if 0.0 < ranges[beam] < math.inf:
            returns += 1
            if ranges[beam] > 1.03 * expected[beam] + slack:
                dx, dy = ranges[beam] * directions[0, beam], ranges[beam] * directions[1, beam]
                through += abs(_distance(surfaces, x + dx, y + dy)[0]) > 0.5 * slack
    return through / max(returns, 1)
