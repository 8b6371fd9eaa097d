import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorcade.driving.peers import Peers
from motorcade.driving.safety import Hazards, nearest_safe
from motorcade.driving.settings import Safety
from motorcade.messages import Claim, PeerState
from motorcade.scenario import FixedScenario, load_scenario
from motorcade.world.bicycle import follow
from motorcade.world.contact import body, disc_gap
from motorcade.world.lidar import BEAMS, cast
from motorcade.world.vehicle import SPEED, SUBSTEP, Vehicle
from rig import Rig, constant

CAR, SAFETY = Vehicle(), Safety()
commands = st.tuples(st.floats(-1, 1), st.floats(-0.6, 0.6))


def among(points):
    rows = np.column_stack([np.reshape(points, (-1, 2)), np.tile((0, 1), (len(points), 1))])
    return Hazards(rows, np.empty((0, 1, 6)), np.empty(0))


def wall(x):
    return [(x, y) for y in np.arange(-1.0, 1.0, 0.01)]


def filtered(speed, wanted, hazards):
    state = np.array([0.0, 0.0, 0.0, speed, 0.0])
    return nearest_safe(state, *wanted, 0.0, False, hazards, SAFETY, CAR)


def test_a_safe_command_is_left_alone():
    assert filtered(0.5, (0.52, 0.1), among(wall(1.5))) == (0.52, 0.1, False)


def test_it_steers_round_what_it_need_not_brake_for():
    speed, steering, changed = filtered(0.5, (0.5, 0.0), among([(0.52, 0.09)]))
    assert (speed, changed) == (0.5, True)
    assert -0.15 < steering < 0


def test_a_car_that_is_too_near_may_leave_but_not_come_nearer():
    hazards = among(wall(0.1825 + 0.008))
    assert filtered(0.0, (0.05, 0.0), hazards)[0] == 0.0
    assert filtered(0.0, (-0.05, 0.0), hazards)[0] == -0.05


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.lists(commands, min_size=1, max_size=8), st.booleans())
def test_no_commands_bring_a_car_into_contact(seed, wishes, straightens):
    places = np.random.default_rng(seed).uniform(-1.2, 1.2, (60, 2))
    hazards = among(places[np.hypot(*places.T) > 0.3])
    state, steering = np.zeros(5), 0.0
    for wish in np.repeat(wishes, 8, axis=0).tolist():
        speed, steering, _ = nearest_safe(state, *wish, steering, straightens, hazards, SAFETY, CAR)
        for _ in range(2):
            follow(state, speed, 0.0 if straightens and not speed else steering, SUBSTEP, CAR)
            assert disc_gap(body(tuple(state[:3]), CAR), hazards.points) > 0.005


@given(st.floats(-0.2, 0.6), commands, st.floats(0.2, 1.0))
def test_it_never_adds_speed_beyond_what_braking_leaves(speed, wanted, distance):
    chosen, _, _ = filtered(speed, wanted, among(wall(distance)))
    assert abs(chosen) <= max(abs(wanted[0]), abs(speed) - 0.05) + 1e-9


CONDITIONS = ["cars=5", "base.output=twist", "sensing.peer_loss=0.5", "sensing.peer_loss=1"]
CONDITIONS += ["sensing.peer_delay=0.2", "sensing.command_delay=0.2"]


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from(CONDITIONS), st.floats(-1, 1))
def test_a_reckless_fleet_makes_no_contact(seed, condition, turn):
    scenario = load_scenario("navigation", ["layout=free", "time_limit=6", condition])
    rig = Rig(scenario, constant(1.0, turn), seed)
    assert rig.figures()["collision_rate"] == 0
    assert max(states[:, SPEED].max() for _, states in rig.states) > 0.2


def test_a_silent_peer_stays_an_obstacle_until_its_place_is_seen_empty():
    state = np.array([1.0, 0.0, math.pi / 2, 0.6, 0.0])
    claim, nothing = Claim(0.6, 0.0, 0.0), np.zeros(0, np.float32)
    peers = Peers(["car2"], SAFETY, CAR)
    peers.receive(PeerState("car2", 0, tuple(state[:3]), 0.0, state, claim, (0, 0), nothing, 0), 0)
    sensor, hidden = (0.0, 0.0, 0.0), np.full(BEAMS, 0.5)

    def places(now, ranges):
        peers.update(now, round(now * 1e9), ranges, sensor)
        return peers.bodies(0.0)[0][:, -1, 1]

    places(0.0, hidden)
    assert peers.all_heard
    ghosts = places(60.0, hidden)
    assert not peers.all_heard
    assert ghosts.min() == pytest.approx(CAR.centre_offset)
    assert ghosts.max() > CAR.centre_offset + 0.36, "it should reach past the stopping distance"

    stopped = np.array([[1.0, ghosts.max() - CAR.centre_offset, math.pi / 2, 0, 0]])
    walls, no_discs = np.full(2, math.inf), np.empty((0, 3))
    assert places(61.0, cast(sensor, walls, no_discs, stopped, -1, CAR)).tolist() == [ghosts.max()]
    assert len(places(62.0, np.full(BEAMS, math.inf))) == 0


@pytest.mark.parametrize("angle", [0.1, 0.3, 0.8, 1.6, 3.1])
def test_cars_that_cannot_hear_each_other_do_not_converge(angle):
    def towards_the_middle(name, yaw):
        start = (3 - 2 * math.cos(yaw), 3 - 2 * math.sin(yaw) - math.copysign(0.05, yaw), yaw)
        return {"name": name, "start": start, "goal": (0.5, 3 + yaw, 0)}

    cars = [towards_the_middle("left", angle / 2), towards_the_middle("right", -angle / 2)]
    keys = {"arena": {"length": 6, "width": 6}, "sensing": {"peer_loss": 1}, "time_limit": 10}
    scenario = FixedScenario.model_validate({"cars": cars, "tracker": "direct", **keys})
    assert 0.01 < Rig(scenario, constant(1.0)).figures()["min_gap_m"] < 0.4


def test_it_does_not_swerve_into_a_post_to_avoid_what_may_not_be_there():
    post, flank = (0.33, 0.125, 0.0, 1.0), (0.3, -0.04, 0.0, 0.0)
    hazards = among([])._replace(points=np.array([post, flank]))
    speed, steering, _ = filtered(0.45, (0.45, 0.0), hazards)
    state = np.array([0.0, 0.0, 0.0, 0.45, 0.0])
    for _ in range(20):
        follow(state, speed, steering, SUBSTEP, CAR)
        assert disc_gap(body(tuple(state[:3]), CAR), np.array([post])) > 0.01
