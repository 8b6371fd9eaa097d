import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorcade.driving.guard import Guard
from motorcade.driving.settings import Base
from motorcade.messages import Arm, Command, FleetStop, Reason
from motorcade.world.vehicle import Vehicle

GO = Command(0.5, 0.2, Reason.DRIVING)


def after(*messages, output="ackermann"):
    """The speed, turn and reason after these messages; a number is that many silent seconds."""
    guard, now = Guard(Base(output=output), Vehicle()), 0.0
    command, state = guard.step(now)
    for message in messages:
        if isinstance(message, float):
            now += message
        else:
            guard.receive(message, now)
        command, state = guard.step(now)
    return *command, state.reason


def test_a_car_starts_disarmed():
    assert after(GO) == (0.0, pytest.approx(0.2), Reason.DISARMED)
    assert after(GO, Arm(True)) == (0.5, pytest.approx(0.2), Reason.DRIVING)
    assert after(GO, Arm(True), Arm(False))[0] == 0.0


def test_arming_a_car_without_a_driver_does_not_wait_for_one():
    assert after(Arm(True), GO)[2] == Reason.DISARMED


def test_the_fleet_stop_is_latched_and_its_release_moves_nothing():
    stopped = (GO, Arm(True), FleetStop(True))
    assert after(*stopped, Arm(True), GO)[::2] == (0.0, Reason.FLEET_STOP)
    assert after(*stopped, Arm(True), FleetStop(False), GO)[::2] == (0.0, Reason.DISARMED)
    assert after(*stopped, FleetStop(False), Arm(True), GO)[0] == 0.5


def test_a_silent_driver_stops_the_car_and_a_long_silence_disarms_it():
    assert after(GO, Arm(True), 0.2)[0] == 0.5
    assert after(GO, Arm(True), 0.25)[::2] == (0.0, Reason.NO_DRIVER)
    assert after(GO, Arm(True), 0.25, GO)[0] == 0.5
    assert after(GO, Arm(True), 1.1, GO)[::2] == (0.0, Reason.DISARMED)


def test_a_twist_base_gets_the_yaw_rate():
    _, yaw_rate, _ = after(GO, Arm(True), output="twist")
    assert yaw_rate == pytest.approx(0.5 * math.tan(0.2) / 0.145)


@given(st.floats(), st.floats())
def test_whatever_the_driver_sends_the_base_gets_a_legal_command(speed, steering):
    sent_speed, sent_steering, _ = after(GO, Arm(True), Command(speed, steering, Reason.DRIVING))
    assert -0.2001 <= sent_speed <= 0.6001
    assert abs(sent_steering) <= Vehicle().max_steering + 1e-6
    assert math.isfinite(speed) or sent_speed == 0
