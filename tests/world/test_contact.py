"""Contact and the lidar, against Shapely's geometry."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

from motorcade.world.contact import body, box_gap, disc_gap, wall_gap
from motorcade.world.lidar import BEARINGS, cast
from motorcade.world.occupancy import OccupancyGrid, cast_at_field, field_gap
from motorcade.world.vehicle import Vehicle

CAR = Vehicle()
metres = st.floats(0.0, 0.7)
poses = st.tuples(metres, metres, st.floats(-math.pi, math.pi))


def outline(pose):
    at_origin = shapely.box(-0.0375, -0.0925, 0.1825, 0.0925)
    return affinity.translate(affinity.rotate(at_origin, pose[2], (0, 0), True), *pose[:2])


def ray_length(sensor, bearing, shape):
    angle = sensor[2] + bearing
    end = (sensor[0] + 20 * math.cos(angle), sensor[1] + 20 * math.sin(angle))
    met = shapely.LineString([sensor[:2], end]).intersection(shape)
    return math.inf if met.is_empty else met.distance(shapely.Point(sensor[:2]))


@given(poses, poses)
def test_the_gap_between_two_cars_is_exact(first, second):
    gap = box_gap(body(first, CAR), body(second, CAR))
    assert max(gap, 0) == pytest.approx(outline(first).distance(outline(second)), abs=1e-9)
    assert gap == pytest.approx(box_gap(body(second, CAR), body(first, CAR)))


def test_cars_that_cross_touch_though_no_corner_is_inside():
    long_car = CAR._replace(length=1.0, rear_overhang=0.5)
    assert box_gap(body((0.0, 0.0, 0.0), long_car), body((0.0, 0.0, 1.5), long_car)) < 0


@given(poses, metres, metres, st.floats(0.01, 0.3))
def test_the_gap_to_a_disc_is_exact(pose, x, y, radius):
    expected = max(outline(pose).distance(shapely.Point(x, y)) - radius, 0)
    gap = disc_gap(body(pose, CAR), np.array([[9.0, 9.0, 0.1], [x, y, radius]]))
    assert max(gap, 0) == pytest.approx(expected, abs=1e-9)


@given(poses)
def test_the_gap_to_the_walls_is_exact(pose):
    left, bottom, right, top = outline(pose).bounds
    expected = min(left, bottom, 0.8 - right, 0.7 - top)
    assert wall_gap(body(pose, CAR), 0.8, 0.7) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_lidar_sees_walls_discs_and_other_cars_but_not_its_own(seed):
    random = np.random.default_rng(seed)
    states = np.zeros((3, 5))
    states[:, :2] = random.normal([(1.0, 1.0), (1.5, 1.1), (0.5, 0.4)], 0.03)
    states[:, 2] = random.uniform(-3, 3, 3)
    discs, sensor = np.array([[1.0, 1.6, 0.2], [3.0, 0.5, 0.02]]), tuple(states[0, :3])
    posts = [shapely.Point(x, y).buffer(radius, 512) for x, y, radius in discs]
    walls = shapely.box(0, 0, 4, 2.3).exterior
    things = shapely.union_all([walls, *posts, *map(outline, states[1:])])
    expected = [ray_length(sensor, bearing, things) for bearing in BEARINGS]
    ranges = cast(sensor, np.array([4.0, 2.3]), discs, states, 0, CAR)
    assert ranges == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_rays_and_gaps_on_a_turned_map_are_exact(seed):
    random = np.random.default_rng(seed)
    cells = np.where(random.random((40, 50)) < 0.02, 100, 0).astype(np.int8)
    cells[16:24, 21:29] = 0
    grid = OccupancyGrid(cells, 0.05, (1.0, -2.0, 0.7))
    squares = shapely.union_all([shapely.box(i, j, i + 1, j + 1) for j, i in np.argwhere(cells)])
    scaled = affinity.scale(squares, 0.05, 0.05, origin=(0, 0))
    things = affinity.translate(affinity.rotate(scaled, 0.7, (0, 0), True), 1.0, -2.0)
    x, y = 1.25 * math.cos(0.7) - math.sin(0.7) + 1.0, 1.25 * math.sin(0.7) + math.cos(0.7) - 2.0
    pose = (x, y, random.uniform(-3, 3))

    expected = [ray_length(pose, bearing, things) for bearing in BEARINGS]
    assert cast_at_field(grid.obstacles, pose, 10.0, 1) == pytest.approx(expected, abs=1e-4)
    gap, true_gap = field_gap(grid.forbidden, body(pose, CAR)), outline(pose).distance(things)
    assert min(true_gap, 0.1) - 1e-9 <= max(gap, 0) <= true_gap + 1e-9
