"""`--tracker nav2` against a stand-in. test_upstream.py has the real controller."""

import os
import sys
import time
from pathlib import Path

import pytest
from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import Twist

from motorcade.messages import Mission
from motorcade.world.vehicle import Vehicle
from motorcade_ros import ports
from probe import wait_for
from support import refusal

SCENARIO = """
tracker: nav2
obstacles: [{x: 2.0, y: 1.1, radius: 0.15}]
cars: [{name: car1, start: [0.5, 1.15, 0], goal: [3.5, 1.0, 0]}]
"""


@pytest.fixture
def drive(probe, tmp_path):
    """The run, what the controller sends, and what the base gets."""
    program = tmp_path / "lib/nav2_controller/controller_server"
    program.parent.mkdir(parents=True)
    standin = Path(__file__).with_name("controller_standin.py")
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{standin}" "$@"\n')
    program.chmod(0o755)
    (tmp_path / "post.yaml").write_text(SCENARIO)
    controller = probe.listen(Twist, "/car1/cmd_vel_nav")
    base = probe.listen(AckermannDriveStamped, "/car1/ackermann_cmd")
    environment = os.environ | {"AMENT_PREFIX_PATH": str(tmp_path)}
    run = probe.run(tmp_path / "post.yaml", "--out", tmp_path / "run", env=environment)
    wait_for(lambda: run.poll() is not None or (base and base[-1].drive.speed > 0.3))
    return run, controller, base


def test_a_car_arrives_at_the_policys_speed_without_crashing_the_controller(drive):
    run, controller, base = drive
    result = run.result()
    assert (result["tracker"], result["success_rate"]) == ("nav2", 1)
    speeds = [sent.linear.x for sent in controller]
    assert len(speeds) > 60
    assert max(speeds) > 0.55
    assert 0 < [speed for speed in speeds if speed][-1] < 0.3, "its limit should follow the path"
    assert max(abs(sent.drive.steering_angle) for sent in base) <= Vehicle().max_steering + 1e-6


def test_a_cancelled_mission_stops_the_car_though_the_controller_drives_on(probe, drive):
    _, controller, base = drive
    probe.talker(ports.MISSION, "car1")(Mission(None))
    time.sleep(0.3)
    sent, stopped = len(controller), len(base)
    time.sleep(1.5)
    assert controller[sent].linear.x > 0
    assert controller[-1].linear.x == 0, "the goal should have been cancelled"
    assert {command.drive.speed for command in base[stopped:]} == {0}


def test_a_dead_controller_stops_the_car(drive):
    run, _, base = drive
    (controller,) = (child for child in run.children() if "standin" in child.cmdline()[1])
    controller.kill()
    assert wait_for(lambda: base[-1].drive.speed == 0, 1.0)


def test_without_nav2_the_run_is_refused_by_name(monkeypatch, tmp_path):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    line = refusal("run", "navigation", "--tracker", "nav2", "--out", tmp_path)
    assert "nav2_controller is not installed" in line
