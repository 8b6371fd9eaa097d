"""What real cars meet. Faults of whole processes are in tests/ros."""

import math

import numpy as np
import pytest

from motorcade.messages import (
    BaseCommand,
    Command,
    FleetStop,
    Odometry,
    PeerState,
    Reason,
    Scan,
    Teleop,
    Transform,
)
from motorcade.scenario import load_scenario
from motorcade.world.lidar import BEAMS, BEARINGS
from motorcade.world.vehicle import SPEED
from rig import Rig, constant, lone_car

EXACT_START = {"start_position_error": 0, "start_yaw_error": 0}


def navigation(*assignments, episodes=8):
    return Rig(load_scenario("navigation", assignments), seed=5, episodes=episodes).figures()


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("lidar_silent", Reason.NO_SCAN),
        ("odometry_silent", Reason.NO_ODOMETRY),
        ("tf_silent", Reason.NO_TRANSFORM),
    ],
)
def test_a_silent_input_stops_its_car_and_nobody_runs_into_it(kind, reason):
    fault = f"faults=[{{kind: {kind}, car: car2, at: 2.0, seconds: 3}}]"
    rig = Rig(load_scenario("navigation", [fault]), seed=2).run(2.0)
    assert rig.speed_command(1) > 0.2
    rig.run(4.9)
    assert rig.first_stop(after=2.0, car=1) <= 2.3
    assert (rig.simulation.world.states[0, 1, SPEED], rig.reason(1)) == (0, reason)
    figures = rig.figures()
    assert (figures["success_rate"], figures["stops"][reason.value]) == (1, 1)
    assert figures["pose_error_max_m"] < 0.02


def test_a_lidar_that_repeats_its_last_scan_counts_as_silent():
    scans = []

    def stuck(car, message):
        if isinstance(message, Scan):
            scans.append(message)
            return scans[:20][-1:]
        return [message]

    rig = Rig(lone_car(), incoming=stuck).run(3.0)
    assert (rig.speed_command(), rig.reason()) == (0, Reason.NO_SCAN)


def with_external_localizer(offset_at):
    """A rig whose map->odom comes from TF, as `offset_at(time)` metres along y, or not at all."""

    def add_correction(car, message):
        offset = offset_at(rig.time)
        if isinstance(message, Odometry) and offset is not None:
            return [message, Transform(message.stamp + 2 * 10**8, "map", "odom", (0, offset, 0))]
        return [message]

    scenario = lone_car(localizer="slam_toolbox", sensing=EXACT_START | {"odometry_drift": 0})
    rig = Rig(scenario, incoming=add_correction)
    return rig


def test_a_silent_external_localizer_stops_the_car():
    rig = with_external_localizer(lambda time: 0.0 if time < 2 else None).run(3.0)
    assert 2.0 < rig.first_stop(after=1.0) <= 2.3
    assert rig.reason() == Reason.NO_POSE


def test_a_jump_in_the_map_frame_is_followed_without_a_jerk():
    rig = with_external_localizer(lambda time: 0.3 * (time > 1.5)).run(4.5)
    truth = {round(time, 1): states[0, 1] for time, states in rig.states}
    offsets = [sent.pose[1] - truth[round(time, 1)] for time, sent in rig.log[0, PeerState]]
    assert offsets[-1] == pytest.approx(0.3, abs=0.02)
    assert np.abs(np.diff(offsets)).max() < 0.02
    assert min(sent.speed for time, sent in rig.log[0, BaseCommand] if time > 1.5) > 0.4


def test_a_car_that_is_shoved_30_centimetres_finds_itself_again():
    rig = Rig(lone_car()).run(2.0)
    rig.simulation.world.states[0, 0, 1] += 0.3
    assert rig.figures()["success_rate"] == 1


@pytest.mark.parametrize("kind", ["odometry_jump", "clock_step"])
def test_a_jump_in_odometry_or_the_clock_does_not_even_slow_the_fleet(kind):
    disturbed = navigation(f"faults=[{{kind: {kind}, car: car1, at: 2.5}}]", episodes=3)
    assert disturbed["success_rate"] == 1
    assert disturbed["pose_error_p95_m"] < 0.02
    assert not any(Reason(reason).is_fault for reason in disturbed["stops"])


def test_a_policy_that_outputs_nan_stops_the_car_at_once():
    def policy(inputs):
        return constant(1.0 if rig.time < 2.0 else math.nan)(inputs)

    rig = Rig(lone_car(), policy)
    rig.run(4.0)
    assert rig.first_stop(after=1.0) == pytest.approx(2.0)
    assert (rig.state[SPEED], rig.reason()) == (0, Reason.BAD_ACTION)


@pytest.mark.parametrize("tracker", ["teb", "direct"])
@pytest.mark.parametrize("base", ["ackermann", "twist"])
@pytest.mark.parametrize("delay", [0.05, 0.2])
@pytest.mark.parametrize("throttle", [1.0, -1.0])
def test_full_throttle_at_a_wall(tracker, base, delay, throttle):
    keys = {"tracker": tracker, "base": {"output": base}, "sensing": {"command_delay": delay}}
    rig = Rig(lone_car(goal=(2.0, 0.3, 0.0), time_limit=15, **keys), constant(throttle))
    assert 0.005 < rig.figures()["min_gap_m"] < 0.1


@pytest.mark.parametrize(
    ("assignments", "least_success"),
    [
        (["sensing.peer_loss=0.3"], 0.85),
        (["sensing.peer_loss=1"], 0.5),
        (["sensing.command_delay=0.2"], 0.5),
        (["sensing.peer_delay=0.2"], 0.5),
        (["faults=[{kind: absent, car: car2}]"], 0.85),
    ],
    ids=str,
)
def test_a_poor_network_makes_no_contact_and_cars_still_arrive(assignments, least_success):
    figures = navigation(*assignments)
    assert figures["collision_rate"] == 0
    assert figures["success_rate"] >= least_success


def test_a_peer_that_is_heard_only_in_bursts_is_never_hit():
    def in_bursts(car, message):
        return [] if isinstance(message, PeerState) and rig.time % 2.5 > 0.5 else [message]

    rig = Rig(load_scenario("navigation", ["layout=free"]), episodes=6, incoming=in_bursts)
    figures = rig.figures()
    assert (figures["collision_rate"], figures["success_rate"] > 0.5) == (0, True)


def test_scans_whose_length_varies_are_all_used():
    """As from an LD19: odd lengths first, then a few beams more or fewer, with 0 and 360 twice."""
    lengths, random = [918, 1073, 719], np.random.default_rng(0)

    def resampled(car, message):
        if not isinstance(message, Scan):
            return [message]
        angles = np.linspace(0, math.tau, lengths.pop(0) if lengths else random.integers(445, 460))
        nearest = np.round((angles - BEARINGS[0]) / math.tau * BEAMS).astype(int) % BEAMS
        return [
            message._replace(ranges=message.ranges[nearest], angle_min=0.0, angle_step=angles[1])
        ]

    rig = Rig(load_scenario("navigation"), incoming=resampled)
    assert rig.figures()["success_rate"] == 1
    assert [len(scan.ranges) for _, scan in rig.log[0, Scan]] == [BEAMS] * len(rig.states)


def test_a_lidar_that_is_blind_nearby_does_not_let_the_car_creep_into_a_post():
    """An RPLIDAR calls anything within 0.15 m no return, and the car's nose is 0.11 m from it."""

    def blind_nearby(car, message):
        if isinstance(message, Scan):
            ranges = np.where(message.ranges < 0.15, np.inf, message.ranges).astype(np.float32)
            message = message._replace(ranges=ranges, range_min=0.15)
        return [message]

    scenario = lone_car(obstacles=[{"x": 1.5, "y": 1.15, "radius": 0.1}], time_limit=15)
    assert Rig(scenario, constant(1.0), incoming=blind_nearby).figures()["min_gap_m"] > 0.005


def test_a_car_whose_clock_is_an_hour_out_drives_with_the_others():
    def skewed(car, message):
        if car == 0 and isinstance(message, Scan | Odometry | Transform):
            message = message._replace(stamp=message.stamp + 3600 * 10**9)
        return [message]

    figures = Rig(load_scenario("navigation"), seed=5, episodes=3, incoming=skewed).figures()
    assert figures["success_rate"] == 1


def test_the_fleet_stop_holds_a_car_whatever_its_driver_wants():
    rig = Rig(lone_car(), constant(1.0)).run(1.5)
    rig.fleet.guards[0].receive(FleetStop(True), rig.simulation.stamp * 1e-9)
    rig.run(4.0)
    assert rig.first_stop(after=1.0) == pytest.approx(1.5)
    assert (rig.state[SPEED], rig.reason()) == (0, Reason.FLEET_STOP)


def test_teleoperation_overrides_the_policy_is_filtered_and_ends_the_mission():
    def joystick(car, message):
        pressed = isinstance(message, Scan) and 1.0 <= rig.time < 9.0
        return [message, Teleop(-0.2, 0.0)] if pressed else [message]

    rig = Rig(lone_car(time_limit=12), constant(1.0), incoming=joystick)
    assert rig.run(3.5).reason() == Reason.TELEOP
    assert rig.state[SPEED] == pytest.approx(-0.2)
    assert 0 < rig.figures()["min_gap_m"] < 0.1
    after = {sent[::2] for time, sent in rig.log[0, Command] if time > 9.25}
    assert after == {(0.0, Reason.NO_MISSION)}


def test_a_geofence_is_a_wall():
    fence = [(0, 0), (2, 0), (2, 2.3), (0, 2.3)]
    rig = Rig(lone_car(goal=(1.0, 0.3, 0.0), geofence=fence, time_limit=10), constant(1.0)).run()
    assert 1.7 < max(states[0, 0] for _, states in rig.states) < 2.0 - 0.0925


def test_a_car_outside_the_geofence_stands():
    rig = Rig(lone_car(geofence=[(1, 0), (4, 0), (4, 2.3), (1, 2.3)]), constant(1.0)).run(1.0)
    assert (rig.state[0], rig.reason()) == (0.5, Reason.OUT_OF_BOUNDS)
