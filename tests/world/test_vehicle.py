import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorcade.world.bicycle import advance, decode_action, follow
from motorcade.world.geometry import compose, relative, wrap
from motorcade.world.vehicle import SPEED, STEERING, SUBSTEP, YAW, Vehicle

CAR = Vehicle()
wild = st.floats(-50, 50)
poses = st.tuples(wild, wild, st.floats(-3.1, 3.1))


@given(st.lists(st.tuples(wild, wild), min_size=1, max_size=60))
def test_no_command_takes_the_car_past_its_limits(commands):
    state = np.zeros(5)
    for acceleration, steering in commands:
        before = state.copy()
        advance(state, acceleration, steering, SUBSTEP, CAR)
        x, y, turn = relative(tuple(before[:3]), tuple(state[:3]))
        assert -0.2 <= state[SPEED] <= 0.6
        assert abs(state[SPEED] - before[SPEED]) <= 0.5 * SUBSTEP + 1e-12
        assert abs(state[STEERING] - before[STEERING]) <= 3.0 * SUBSTEP + 1e-12
        assert 2 * 0.375 * abs(math.sin(turn / 2)) <= math.hypot(x, y) + 1e-9
        assert y == pytest.approx(x * math.tan(turn / 2), abs=1e-9), "the rear axle slipped"


def test_full_lock_drives_a_circle_of_the_least_radius():
    state = np.array([0.0, 0.0, 0.0, 0.5, CAR.max_steering])
    for _ in range(200):
        advance(state, 0.0, 1.0, SUBSTEP, CAR)
        assert math.hypot(state[0], state[1] - 0.375) == pytest.approx(0.375)
    assert state[YAW] == pytest.approx(wrap(0.5 * 10 / 0.375))


def test_braking_from_top_speed_takes_36_centimetres():
    state = np.array([0.0, 0.0, 0.0, 0.6, 0.0])
    for _ in range(40):
        follow(state, 0.0, 0.0, SUBSTEP, CAR)
    assert state == pytest.approx([0.36, 0, 0, 0, 0])


@given(st.floats(-0.2, 0.6), st.floats(-1, 0.9))
def test_the_throttle_has_no_dead_zone_and_stays_legal(speed, throttle):
    less, _ = decode_action(throttle, 0.0, speed, 0.2, CAR)
    more, _ = decode_action(throttle + 0.1, 0.0, speed, 0.2, CAR)
    assert -0.5 - 1e-12 <= less < more <= 0.5 + 1e-12
    assert speed + 0.2 * less >= -0.2 - 1e-12
    assert speed + 0.2 * more <= 0.6 + 1e-12


@given(poses, poses)
def test_relative_undoes_compose(frame, pose):
    assert relative(frame, compose(frame, pose)) == pytest.approx(pose, abs=1e-9)
