"""A car's two processes on the wall clock. Its simulated base, like many, never times out."""

import signal
import time

import pytest
from ackermann_msgs.msg import AckermannDriveStamped
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nav_msgs.msg import Odometry

from motorcade.messages import Arm, FleetStop, Teleop
from motorcade_ros import ports
from motorcade_ros.conversions import from_time
from probe import wait_for

# Without a stop, car1 would reach the post in about three seconds.
SCENARIO = """
time_limit: {seconds}
obstacles: [{{x: 3.7, y: 0.6, radius: 0.25}}]
cars:
  - {{name: car1, start: [0.5, 0.6, 0], goal: [3.1, 0.6, 0]}}
  - {{name: car2, start: [0.5, 1.7, 0], goal: [3.1, 1.7, 0]}}
"""


class Drive:
    """A run in which car1 has got up to speed."""

    def __init__(self, probe, folder, seconds):
        (folder / "lanes.yaml").write_text(SCENARIO.format(seconds=seconds))
        self.commands = probe.listen(AckermannDriveStamped, "/car1/ackermann_cmd")
        self.odometry = probe.listen(Odometry, "/car1/odom")
        self.diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
        self.run = probe.run(folder / "lanes.yaml", "--realtime", "--out", folder / "run")

    @property
    def speed(self):
        return self.odometry[-1].twist.twist.linear.x if self.odometry else 0.0

    def seconds_to_stop(self, disturb):
        wait_for(lambda: self.speed > 0.4)
        began = time.time_ns()
        disturb()
        wait_for(lambda: self.speed == 0, 10)
        stops = (from_time(sent.header.stamp) for sent in self.commands[:] if not sent.drive.speed)
        return min(stamp - began for stamp in stops if stamp > began) * 1e-9

    def errors(self):
        statuses = (status for sent in self.diagnostics[:] for status in sent.status)
        return {(s.hardware_id, s.message) for s in statuses if s.level == DiagnosticStatus.ERROR}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("name", ["driver", "guard"])
def test_a_car_stops_when_one_of_its_processes_fails(probe, tmp_path, name, how):
    drive = Drive(probe, tmp_path, 7)
    victim = drive.run.node("car1", name)
    seconds = drive.seconds_to_stop(lambda: victim.send_signal(how))
    print(f"stop command after {seconds:.3f} s")
    assert seconds <= 0.3
    assert ("car1", f"the {name} is silent") in drive.errors()
    if how == signal.SIGSTOP:
        time.sleep(0.3)
        victim.resume()
        thawed = len(drive.commands)
    result = drive.run.result()
    assert (result["collision_rate"], result["success_rate"]) == (0, 0)
    assert f"the {name} is silent" in result["stops"]
    if how == signal.SIGSTOP:
        assert {sent.drive.speed for sent in drive.commands[thawed:]} == {0}, "it set off unarmed"


def test_the_fleet_stop_holds_until_it_is_released_and_the_cars_are_armed(probe, tmp_path):
    drive = Drive(probe, tmp_path, 30)
    stop, arm = (probe.talker(port, listeners=2) for port in (ports.FLEET_STOP, ports.ARM))
    assert drive.seconds_to_stop(lambda: stop(FleetStop(True))) <= 0.3
    assert {("car1", "fleet stop"), ("car2", "fleet stop")} <= drive.errors()
    for send, message in ((arm, Arm(True)), (stop, FleetStop(False))):
        send(message)
        time.sleep(0.6)
        assert drive.speed == 0
    arm(Arm(True))
    assert drive.run.result()["success_rate"] == 1


def test_a_joystick_takes_over_and_letting_go_stops_the_car(probe, tmp_path):
    drive = Drive(probe, tmp_path, 30)
    joystick = probe.talker(ports.TELEOP, "car1")
    wait_for(lambda: drive.speed > 0.2)

    def reversing():
        joystick(Teleop(-0.1, 0.0))
        return drive.speed < -0.09

    wait_for(reversing, 10)
    time.sleep(1.5)
    assert (drive.speed, drive.commands[-1].drive.speed) == (0, 0)
