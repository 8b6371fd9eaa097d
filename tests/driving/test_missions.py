"""`motorcade run --graph inline`, with the shipped policies."""

import csv
import json
import re

import numpy as np
import pytest

from motorcade.driving.settings import CONTROL_PERIOD
from motorcade.messages import BaseCommand
from motorcade.world.map_files import write_map
from motorcade.world.occupancy import walled_grid
from rig import Rig, constant, lone_car
from support import CROSSING, motorcade, public_data


def run(out, *arguments):
    return motorcade("run", *arguments, "--graph", "inline", "--out", out)


@pytest.mark.parametrize(
    "arguments",
    [
        "navigation",
        "navigation --tracker direct",
        "navigation --set base.output=twist",
        "navigation --set layout=free",
        "navigation --set cars=5 --set arena.length=6 --set arena.width=4",
        "parking",
    ],
)
def test_missions_succeed_without_contact(tmp_path, arguments):
    result = run(tmp_path, *arguments.split(), "--episodes", 6, "--seed", 11)
    assert (result["episodes"], result["graph"], result["collision_rate"]) == (6, "inline", 0)
    assert result["success_rate"] > 0.8


def test_the_trace_is_the_true_state_at_20_hz_and_ends_at_the_goals(tmp_path):
    assert run(tmp_path, CROSSING)["success_rate"] == 1
    with (tmp_path / "trace.csv").open() as trace:
        header, *rows = csv.reader(trace)
    assert header == ["episode", "t", "car", "x", "y", "yaw", "speed"]
    first = np.array([[row[1], *row[3:]] for row in rows if row[2] == "car1"], float)
    assert first[0].tolist() == [0, 0.5, 0.5, 0, 0]
    assert np.diff(first[:, 0]) == pytest.approx(0.05)
    assert np.hypot(*(first[-1, 1:3] - (3.5, 1.8))) <= 0.1
    assert abs(first[-1, 4]) < 0.05


def test_a_seed_fixes_the_run(tmp_path):
    for name, seed in (("a", 3), ("b", 3), ("c", 4)):
        run(tmp_path / name, "parking", "--seed", seed)
    a, b, c = ((tmp_path / name / "trace.csv").read_bytes() for name in "abc")
    assert a == b != c


def test_the_report_stands_alone_gives_reasons_and_keeps_names_as_text(tmp_path):
    scenario = tmp_path / "<!--<script>&.yaml"
    scenario.write_text(CROSSING.read_text() + "faults: [{kind: lidar_silent, car: car3, at: 1}]")
    run(tmp_path / "run", scenario, "--set", "time_limit=3")
    page = (tmp_path / "run/report.html").read_text()
    assert not re.search(r"(src|href)=|https?:", page)
    (text,) = re.findall(r'type="application/json">([^<]*)</script>', page)
    data = json.loads(text)
    (episode,) = data["episodes"]
    assert data["title"] == str(scenario)
    assert [2, "the lidar is silent", True] in [reason[1:] for reason in episode["reasons"]]
    frame = episode["frames"][5]
    assert (min(frame["groups"]), len(frame["scans"][0])) == (0, 180)


def test_a_car_at_its_goal_stays_still():
    rig = Rig(lone_car(start=(3.47, 1.15, 0.0)), constant(1.0))
    rig.simulation._outcome = lambda gap: None
    assert {sent.speed for _, sent in rig.run(20 * CONTROL_PERIOD).log[0, BaseCommand]} == {0}


def test_unknown_space_is_not_entered_though_the_lidar_sees_through_it(tmp_path):
    grid = walled_grid(4.0, 2.3)
    grid.cells[25:-25, 120:150] = -1  # x from 2.0 to 2.6
    write_map(grid, tmp_path / "room.yaml")
    scenario = lone_car(goal=(1.0, 0.3, 0.0), map=tmp_path / "room.yaml", time_limit=10)
    rig = Rig(scenario, constant(1.0))
    assert rig.figures()["collision_rate"] == 0
    assert 1.7 < max(states[0, 0] for _, states in rig.states) < 2.0


@pytest.mark.parametrize(
    ("name", "cars"),
    [
        ("f1tenth/levine.yaml", [([0, 0, 0], [6, 0, 0]), ([5, 0.2, 3.14], [-1, -0.2, 0])]),
        ("turtlebot4/depot.yaml", [([-3, 0, 0], [3, 1, 0]), ([2, 0, 3.14], [-4, 2, 0])]),
    ],
)
def test_public_maps_can_be_driven(tmp_path, name, cars):
    listed = [
        {"name": f"car{number}", "start": start, "goal": goal}
        for number, (start, goal) in enumerate(cars)
    ]
    scenario = tmp_path / "scenario.yaml"
    scenario.write_text(json.dumps({"map": str(public_data(f"maps/{name}")), "cars": listed}))
    result = run(tmp_path / "run", scenario, "--episodes", 2)
    assert (result["success_rate"], result["collision_rate"]) == (1, 0)
