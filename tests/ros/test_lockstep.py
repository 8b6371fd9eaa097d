"""The graph of real rclpy processes, in lockstep."""

import os
import signal

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from visualization_msgs.msg import MarkerArray

from motorcade_ros.isolation import Isolation
from probe import wait_for
from support import CROSSING, motorcade, refusal

FLEET_TOPICS = {"/clock", "/tick", "/diagnostics", "/fleet/arm", "/fleet/stop"}


@pytest.mark.parametrize(
    "arguments",
    [
        "navigation --episodes 2 --seed 4",
        "parking --set cars=2 --set base.output=twist --tracker direct --set sensing.peer_loss=0.3",
        "parking --set cars=2 --set base.output=twist_stamped",
    ],
)
def test_the_graph_and_the_inline_loop_give_the_same_episodes(tmp_path, arguments):
    ros = motorcade("run", *arguments.split(), "--out", tmp_path / "ros")
    inline = motorcade("run", *arguments.split(), "--graph", "inline", "--out", tmp_path / "inline")
    assert (ros["graph"], ros["success_rate"]) == ("ros", 1)
    assert (tmp_path / "ros/trace.csv").read_text() == (tmp_path / "inline/trace.csv").read_text()
    assert ros["stops"] == inline["stops"]


def test_a_scenario_with_an_awkward_name_reaches_every_node(tmp_path):
    scenario = tmp_path / "Büro 2: 'a' #1 $HOME \"b\".yaml"
    scenario.write_text(CROSSING.read_text())
    result = motorcade("run", scenario, "--set", "time_limit=0.5", "--out", tmp_path / "1e3")
    assert (result["graph"], result["episodes"]) == ("ros", 1)


def test_what_a_running_graph_shows_and_where_it_listens(probe, tmp_path):
    markers = probe.listen(MarkerArray, "/car1/markers")
    diagnostics = probe.listen(DiagnosticArray, "/diagnostics")
    scans = probe.listen(LaserScan, "/car2/scan_clean")
    run = probe.run(CROSSING, "--episodes", 1000, "--out", tmp_path)
    wait_for(lambda: len(markers) > 30 and scans)

    drawn = {marker.ns for message in markers[:] for marker in message.markers}
    assert drawn == {"goal", "group", "obstacles", "band"}
    said = {(status.name, status.message) for sent in diagnostics[:] for status in sent.status}
    assert {("/car3/guard", "driving"), ("/car1/driver", "driving")} <= said
    assert (len(scans[0].ranges), scans[0].header.frame_id) == (360, "lidar_clean")

    for name in ("driver", "guard"):
        heard = dict(probe.node.get_subscriber_names_and_types_by_node(name, "/car1"))
        foreign = {topic for topic in heard if not topic.startswith("/car1/")}
        assert foreign <= FLEET_TOPICS - {"/clock"}, "a car should hear only its own scan and TF"
    sockets = [socket for child in run.children() for socket in child.net_connections()]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def running_graph(probe, out):
    ticks = probe.listen(Clock, "/clock")
    run = probe.run("parking", "--set", "cars=2", "--episodes", 1000, "--out", out)
    wait_for(lambda: len(ticks) > 5)
    assert len(run.children()) == 5
    return run, run.children()


def test_ctrl_c_leaves_no_process_and_no_file(probe, tmp_path):
    run, nodes = running_graph(probe, tmp_path)
    run.send_signal(signal.SIGINT)
    _, errors = run.communicate(timeout=20)
    assert (run.returncode, "Traceback" in errors) == (130, False), errors
    assert not any(node.is_running() for node in nodes)
    assert list(tmp_path.iterdir()) == []


def test_a_dead_node_ends_the_run_by_name(probe, tmp_path):
    run, nodes = running_graph(probe, tmp_path)
    run.node("car2", "driver").kill()
    _, errors = run.communicate(timeout=20)
    assert run.returncode == 1
    assert errors.endswith("the run is over because car2/driver was killed by signal 9\n")
    assert not any(node.is_running() for node in nodes)
    assert list(tmp_path.iterdir()) == []


def test_the_nodes_end_even_if_the_command_is_killed(probe, tmp_path):
    def has_ended(node):
        try:
            return node.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    run, nodes = running_graph(probe, tmp_path)
    run.kill()
    assert wait_for(lambda: all(map(has_ended, nodes)), 20)


def test_a_simulation_never_shares_the_fleets_domain(monkeypatch, tmp_path):
    monkeypatch.setitem(os.environ, "ROS_DOMAIN_ID", "71")
    monkeypatch.setitem(os.environ, "ROS_STATIC_PEERS", "localhost")
    assert "ROS_DOMAIN_ID" in refusal("run", "parking", "--domain", 71, "--out", tmp_path)
    first, second = Isolation(), Isolation()
    assert len({71, first.domain, second.domain}) == 3
    assert "ROS_STATIC_PEERS" not in first.environment()
    first.close()
    second.close()
