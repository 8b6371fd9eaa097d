"""Whatever a lidar sends becomes one layout."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from motorcade.driving.observation import SIZE, nearest_obstacles, observe
from motorcade.driving.obstacles import scan_to_discs
from motorcade.driving.scan import clean_scan
from motorcade.messages import Scan
from motorcade.world.lidar import BEAMS, BEARINGS, cast
from motorcade.world.vehicle import Vehicle


def room(bearings):
    """Ranges in a smooth room with no symmetry."""
    return 2.0 + 0.5 * np.sin(bearings) + 0.2 * np.cos(2 * bearings + 1)


def scan_of(ranges, first=-math.pi, step=math.tau / BEAMS):
    return Scan(0, "laser", np.asarray(ranges, np.float32), first, step, 0.15, 12.0)


@given(
    beams=st.integers(120, 2000),
    first=st.floats(-math.pi, math.pi),
    clockwise=st.booleans(),
    repeats_first=st.booleans(),
    yaw=st.floats(-math.pi, math.pi),
    upside_down=st.booleans(),
)
def test_any_layout_and_mounting_give_the_same_ranges(
    beams, first, clockwise, repeats_first, yaw, upside_down
):
    step = (-1 if clockwise else 1) * math.tau / (beams - repeats_first)
    angles = first + step * np.arange(beams)
    scan = scan_of(room(yaw + (-angles if upside_down else angles)), first, step)
    error = np.abs(clean_scan(scan, yaw, upside_down) - room(BEARINGS))
    assert np.median(error) < 1e-3
    assert error.max() < 0.05


def test_what_a_narrow_lidar_cannot_see_is_unknown():
    angles = np.radians(np.linspace(-135, 135, 1081))
    ranges = clean_scan(scan_of(room(angles), angles[0], angles[1] - angles[0]), 0.0, False)
    assert np.isnan(ranges).tolist() == (np.abs(np.degrees(BEARINGS)) > 135.5).tolist()


def test_special_values_keep_their_meaning():
    raw = np.full(BEAMS, 2.0)
    raw[[10, 20, 30, 40, 50, 60]] = math.inf, -math.inf, math.nan, 0.0, 0.1, 13.0
    ranges = clean_scan(scan_of(raw), 0.0, False)
    assert ranges[[10, 20]].tolist() == [math.inf, -math.inf]
    assert np.isnan(ranges[[30, 40, 50, 60]]).all()


@pytest.mark.parametrize("beam", range(700, 706))
def test_a_pole_that_one_fine_beam_meets_survives(beam):
    raw = np.full(1800, 3.0)
    raw[beam] = 1.0
    assert clean_scan(scan_of(raw, step=math.tau / 1800), 0.0, False).min() == 1.0


@pytest.mark.parametrize(
    "scan",
    [scan_of([]), scan_of([math.nan] * 360), scan_of([0] * 360), scan_of([1] * 360, step=0.0)],
)
def test_a_scan_that_shows_nothing_is_no_scan(scan):
    assert clean_scan(scan, 0.0, False) is None


@given(arrays(np.float32, st.integers(40, 800)))
def test_nothing_infinite_reaches_the_policy(raw):
    ranges = clean_scan(scan_of(raw, step=math.tau / len(raw)), 0.0, False)
    discs = scan_to_discs(np.full(BEAMS, math.nan) if ranges is None else ranges, (0.0, 0.0, 0.0))
    observation = np.empty(SIZE, np.float32)
    observe(observation, np.zeros(5), np.ones(3), False, discs, np.empty((0, 7)), Vehicle())
    assert np.isfinite(discs).all()
    assert np.abs(observation).max() < 5


def test_a_scan_gives_the_ten_nearest_obstacles_with_round_ones_whole():
    posts, state = np.array([[1.3, 1.2, 0.1], [0.7, 0.6, 0.08]]), np.array([1.0, 0.9, 0.4, 0, 0])
    sensor = tuple(state[:3])
    exact = cast(sensor, np.array([4.0, 2.3]), posts, state[None], 0, Vehicle())
    discs = scan_to_discs(exact + np.random.default_rng(0).normal(0, 0.01, BEAMS), sensor)
    nearest, _ = nearest_obstacles(state, discs, np.empty((0, 7)), Vehicle())
    assert len(nearest) == 10
    assert discs[nearest[:2]] == pytest.approx(posts, abs=0.012)
    assert np.abs(discs[nearest[2:], :2]).min(1).max() < 0.04, "the rest should be the fence"
