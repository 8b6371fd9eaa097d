import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorcade.driving.settings import Teb
from motorcade.driving.trackers import Action, ElasticBand, Situation, roll_out
from motorcade.world.bicycle import follow
from motorcade.world.contact import body, box_gap, point_gap
from motorcade.world.geometry import compose, relative
from motorcade.world.vehicle import SPEED, SUBSTEP, Vehicle

CAR = Vehicle()


def moving(speed, steering=0.0, y=0.0):
    return np.array([0.0, y, 0.0, speed, steering])


def situation(state, points=(), peers=()):
    points, peers = np.reshape(points, (-1, 2)), np.reshape(peers, (-1, 5))
    return Situation(0.0, state, points, peers, (0.0, 0.0, 0.0))


def track(state, action, settings=None, **around):
    return ElasticBand(settings or Teb(), CAR).track(Action(*action), situation(state, **around))


def segments(band):
    """(n, 3): each pose as seen from the one before."""
    poses = [tuple(row[:3]) for row in band]
    return np.array([relative(*pair) for pair in itertools.pairwise(poses)])


@given(st.floats(-0.2, 0.6), st.floats(-0.5, 0.5), st.floats(-0.36, 0.36))
def test_in_the_open_it_does_what_the_policy_asks(speed, acceleration, steering):
    state = moving(speed, steering)
    tracked = track(state, (acceleration, steering))
    asked = roll_out(state, (acceleration, steering), 0.1, 2, CAR)[1, SPEED]
    assert tracked.speed == pytest.approx(asked, abs=0.015)
    assert tracked.steering == pytest.approx(steering, abs=0.02)


@settings(max_examples=60)
@given(st.floats(0.15, 0.6), st.floats(-0.36, 0.36), st.integers(3, 6), st.floats(0.11, 0.16))
def test_a_band_bent_by_an_obstacle_can_still_be_driven(speed, steering, pose, aside):
    state = moving(speed, steering)
    passed = roll_out(state, (0.0, steering), 0.1, 7, CAR)[pose]
    point = compose(tuple(passed[:3]), (0.18, aside, 0.0))[:2]
    band = track(state, (0.0, steering), points=[point]).band
    forward, sideways, turn = segments(band).T
    assert np.abs(sideways - forward * np.tan(turn / 2)).max() < 0.003
    assert (np.abs(turn) * CAR.min_turning_radius - np.hypot(forward, sideways)).max() < 0.003
    assert (np.hypot(forward, sideways) / band[1:, 3]).max() < speed + 0.03


def test_it_bends_away_from_an_obstacle_that_the_rollout_would_graze():
    point = (0.42, 0.095)
    tracked = track(moving(0.5), (0.0, 0.0), points=[point])
    assert tracked.steering < -0.02
    assert min(point_gap(body(tuple(row[:3]), CAR), *point) for row in tracked.band) > 0.02


def test_it_bends_away_from_where_a_peer_will_be():
    peer = np.array([0.8, 0.19, np.pi, 0.5, 0.0])
    blind = Teb(include_dynamic_obstacles=False)
    assert track(moving(0.5), (0.0, 0.0), blind, peers=[peer]).steering == pytest.approx(0)
    end = track(moving(0.5), (0.0, 0.0), peers=[peer]).band[-1]
    assert box_gap(body(tuple(end[:3]), CAR), body((0.5, 0.19, np.pi), CAR)) > 0.015


def test_times_stretch_to_keep_a_limit_on_the_yaw_rate():
    slow = Teb(max_vel_theta=0.8, weight_max_vel_theta=100.0)
    band = track(moving(0.4, 0.35), (0.0, 0.35), slow).band
    assert (segments(band)[1:, 2] / band[2:, 3]).max() < 0.82
    assert band[:, 3].sum() > 0.65


def test_a_policy_that_waits_is_obeyed_even_beside_an_obstacle():
    assert track(moving(0.0), (0.0, 0.3), points=[(0.1, 0.1)]).speed == 0.0


def test_it_reverses():
    tracked = track(moving(-0.15, 0.3), (-0.2, 0.3))
    assert tracked.speed < -0.16
    assert (segments(tracked.band)[:, 0] < 0).all()


def test_it_rejoins_a_clear_path_without_weaving_or_shuffling():
    state, tracker, offsets = moving(0.4, y=0.05), ElasticBand(Teb(), CAR), []
    for _ in range(60):
        path = np.array([[state[0] + 0.04 * pose, 0, 0, 0.4, 0] for pose in range(7)])
        speed, steering, *_ = tracker.follow(path, situation(state))
        assert speed > 0.3
        for _ in range(2):
            follow(state, speed, steering, SUBSTEP, CAR)
        offsets.append(state[1])
    assert min(offsets) > -0.01
    assert np.abs(offsets[30:]).max() < 0.002
