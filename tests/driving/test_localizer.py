import bz2
import math

import numpy as np
import pytest

from motorcade.driving.localizer import Localizer
from motorcade.driving.scan import clean_scan
from motorcade.messages import InitialPose, Reason, Scan
from motorcade.scenario import load_scenario
from motorcade.world.geometry import IDENTITY
from motorcade.world.lidar import cast
from motorcade.world.occupancy import OccupancyGrid, walled_grid
from motorcade.world.vehicle import Vehicle
from rig import Rig, constant, lone_car
from support import public_data


def test_it_is_accurate_among_other_cars_and_unmapped_obstacles():
    figures = Rig(load_scenario("navigation", ["cars=4"]), seed=1, episodes=4).figures()
    assert 0 < figures["pose_error_p95_m"] < figures["pose_error_max_m"] < 0.02
    assert figures["yaw_error_p95_rad"] < math.radians(1)


def test_without_an_initial_pose_the_car_stands_and_says_why():
    def withheld(car, message):
        return [] if isinstance(message, InitialPose) else [message]

    rig = Rig(lone_car(), constant(1.0), incoming=withheld).run(1.0)
    assert (rig.state[0], rig.reason()) == (0.5, Reason.NO_INITIAL_POSE)


def test_a_car_that_is_carried_away_is_lost_until_it_gets_an_initial_pose():
    rig = Rig(lone_car()).run(0.5)
    rig.simulation.world.states[0, 0, :3] = 1.9, 0.6, 0.8
    rig.run(3.0)
    assert rig.reason() == Reason.LOST
    assert rig.first_stop(after=0.5) <= 0.8
    rig.drivers[0].receive(InitialPose((2.0, 0.65, 0.7)), 0.0)
    assert rig.figures()["success_rate"] == 1


def test_a_wrong_initial_pose_never_moves_the_car():
    def wrong(car, message):
        return [InitialPose((2.0, 1.15, 1.5)) if isinstance(message, InitialPose) else message]

    rig = Rig(lone_car(), constant(1.0), incoming=wrong).run(1.0)
    assert (rig.state[0], rig.reason()) == (0.5, Reason.LOST)


@pytest.mark.parametrize(("cell", "before", "behind"), [(0.025, 1, 1), (0.025, 1, 2), (0.05, 0, 2)])
def test_walls_that_slam_has_blurred_or_a_person_has_drawn_thick(cell, before, behind):
    """The real wall has `before` occupied cells before it and `behind` behind it."""
    room = np.zeros((round(2.3 / cell) - 2 * before, round(4 / cell) - 2 * before), np.int8)
    cells = np.pad(np.pad(room, before + behind, constant_values=100), 4)
    corner = -(behind + 4) * cell
    localizer, pose = Localizer(OccupancyGrid(cells, cell, (corner, corner, 0.0))), (0.6, 0.5, 0.3)
    ranges = cast(pose, np.array([4.0, 2.3]), np.empty((0, 3)), np.empty((0, 5)), 0, Vehicle())
    noisy = ranges + np.random.default_rng(0).normal(0, 0.01, len(ranges))
    localizer.place((0.53, 0.44, 0.25))
    assert math.dist(localizer.update(noisy, IDENTITY, IDENTITY)[:2], pose[:2]) < 0.5 * cell


@pytest.mark.parametrize("x", [2.4, 4.0, 5.2])
@pytest.mark.parametrize("crowd", [0.16, 0.2, 0.24])
def test_a_hemmed_in_car_does_not_take_an_unmapped_wall_for_a_mapped_one(x, crowd):
    pose, size, nobody = (x, 2.0, 0.0), np.array([6.0, 4.0]), np.empty((0, 5))
    row = [(x + 0.4, y, 0.05) for y in np.arange(0, 4, 0.05)]
    around = [(x - 0.35, 2.0, crowd), (x, 2.35, crowd), (x, 1.65, crowd)]
    localizer = Localizer(walled_grid(*size))
    localizer.place(pose)
    for discs in (np.empty((0, 3)), *[np.array(row + around)] * 5):
        found = localizer.update(cast(pose, size, discs, nobody, 0, Vehicle()), IDENTITY, IDENTITY)
        assert found is None or math.dist(found[:2], pose[:2]) < 0.02


INTEL_STEP = math.radians(1)
INTEL_RANGE = 40.0


def laser_rows(lines):
    """(scans, 183) from a CARMEN log: 180 ranges, then the laser's pose."""
    return np.array([line.split()[2:185] for line in lines if line.startswith("FLASER")], float)


def map_from(rows, cell=0.05):
    """A cell is occupied if a good share of the beams that reach it end there."""
    ranges, poses = rows[:, :180], rows[:, 180:]
    origin = poses[:, :2].min(0) - 5
    edges = [np.arange(origin[axis], poses[:, axis].max() + 5, cell) for axis in (1, 0)]
    ends, passes = [], []
    for scan, (x, y, yaw) in zip(ranges, poses, strict=True):
        angles = (yaw - math.pi / 2 + INTEL_STEP * np.arange(180))[scan < INTEL_RANGE]
        scan = scan[scan < INTEL_RANGE]
        directions, along = np.column_stack([np.sin(angles), np.cos(angles)]), np.arange(0, 8, cell)
        ends.append((y, x) + scan[:, None] * directions)
        passes.append((y, x) + (along[:, None, None] * directions)[along[:, None] < scan - cell])
    hits, misses = (np.histogramdd(np.concatenate(at), edges)[0] for at in (ends, passes))
    cells = np.select([hits > 0.25 * (hits + misses), misses > 0], [100, 0], -1)
    return OccupancyGrid(cells.astype(np.int8), cell, (*origin.tolist(), 0.0))


def test_it_follows_the_intel_log_to_its_end():
    """The Intel Research Lab, recorded by Dirk Haehnel. `pytest -rP` shows the figures."""
    corrected = laser_rows(public_data("lidar/intel.gfs.log").read_text().splitlines())
    with bz2.open(public_data("lidar/intel.clf.bz2"), "rt") as log:
        raw = laser_rows(log)
    known = {row[:180].tobytes(): tuple(row[180:]) for row in corrected}
    localizer, errors, lost = Localizer(map_from(corrected)), [], 0
    for row in raw:
        truth = known.get(row[:180].tobytes())
        if truth and not localizer.has_pose:
            localizer.place(truth)
        scan = Scan(
            0, "", row[:180].astype(np.float32), -math.pi / 2, INTEL_STEP, 0.05, INTEL_RANGE
        )
        pose = localizer.update(clean_scan(scan, 0.0, False), IDENTITY, tuple(row[180:]))
        lost += localizer.is_lost
        if truth and pose:
            errors.append(math.dist(pose[:2], truth[:2]))
    print(f"lost in {lost} of {len(raw)} scans; mean error {np.mean(errors):.3f} m")
    assert len(errors) >= len(corrected)
    assert lost == 0
    assert np.mean(errors) < 0.10
