import json
import subprocess
import sys

import numpy as np
import pytest

from motorcade.cli import main
from motorcade.policy import shipped_policy
from motorcade.radio.allocators import find_allocator
from motorcade.radio.cell_setup import CellSetup
from motorcade.radio.cells import StreetCells
from motorcade_training.radio_evaluation import evaluate
from motorcade_training.radio_study.plan import CELLS, Cell
from motorcade_training.tasks.cv2x import Cv2xSettings


def score(name, settings, episodes):
    return evaluate(settings, find_allocator(name, settings), episodes, seed=11)


@pytest.mark.parametrize(
    ("name", "cell", "aoi_ms", "cam_delivery", "power_mw"),
    [
        ("random", Cell(5, 4, 25), 8.48, 0.999, 162),
        ("random", Cell(5, 10, 25), 8.54, 0.716, 162),
        ("random", Cell(7, 4, 5), 13.0, 1.0, 162),
        ("round-robin", Cell(5, 4, 25), 1.70, 1.0, 600),
        ("round-robin", Cell(5, 10, 25), 1.85, 1.0, 600),
        ("round-robin", Cell(7, 4, 5), 2.14, 1.0, 429),
        ("underlay", Cell(5, 4, 25), 1.50, 1.0, 34.9),
        ("underlay", Cell(5, 10, 25), 1.72, 1.0, 139),
    ],
)
def test_baselines_match_an_independent_model(name, cell, aoi_ms, cam_delivery, power_mw):
    found = score(name, cell.task(), 2000)
    assert found["aoi_ms"] == pytest.approx(aoi_ms, rel=0.05 if name == "random" else 0.015)
    assert found["cam_delivery"] == pytest.approx(cam_delivery, abs=0.001 + (1 - cam_delivery) / 15)
    assert found["power_mw"] == pytest.approx(power_mw, rel=0.06)


def test_the_bound_counts_one_reset_for_each_subchannel():
    bounds = [CellSetup(platoons=platoons).aoi_bound_ms() for platoons in (2, 5, 7)]
    assert bounds == pytest.approx([1, 1.4, 12 / 7])


def test_the_shipped_policy_beats_underlay_on_age_and_power():
    settings = Cell(5, 4, 25).task()
    learned, rule = score(None, settings, 2000), score("underlay", settings, 2000)
    assert learned["aoi_ms"] < min(rule["aoi_ms"], 1.55)
    assert learned["power_mw"] < min(rule["power_mw"], 50)
    assert learned["cam_delivery"] >= 0.999


@pytest.mark.parametrize("layout", ["published", "urban"])
@pytest.mark.parametrize("cell", CELLS, ids=str)
def test_the_shipped_policy_beats_round_robin_in_every_cell(cell, layout):
    settings = Cv2xSettings(**cell._asdict(), layout=layout)
    learned = score(None, settings, 400)
    assert learned["aoi_ms"] < score("round-robin", settings, 400)["aoi_ms"]
    assert learned["cam_delivery"] >= 0.995


@pytest.mark.parametrize("name", [None, "round-robin", "underlay"])
def test_a_leader_decides_alone_as_it_does_in_a_batch(name):
    setup = CellSetup()
    cells, allocate = StreetCells([setup], np.array([4])), find_allocator(name, setup)
    cells.drive_to_next_period(1.0)
    for _ in range(40):
        together = allocate(cells.view)
        alone = [allocate(cells.view.of_leader(platoon)) for platoon in range(5)]
        np.testing.assert_allclose(np.concatenate(alone, -1), together, rtol=1e-4)
        cells.transmit(together)


def test_eval_scores_the_shipped_policy_without_torch():
    code = (
        "import sys; sys.modules['torch'] = None; from motorcade.cli import main;"
        "sys.exit(main(['eval', 'cv2x', '--episodes', '10', '--json']))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    result = json.loads(done.stdout)
    assert (result["episodes"], result["messages"], result["aoi_bound_ms"]) == (10, 50, 1.4)
    assert 1.4 <= result["aoi_ms"] < 2
    assert result["cam_delivery"] == 1
    assert 0 < result["power_mw"] < 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "subchannels=0"], "subchannels: Input should be greater than or equal to 1"),
        (["--set", "size=1"], "a leader and at least one follower"),
        (["--set", "gap=-5"], "gap: Input should be greater than 0"),
        (["--set", "layout=rural"], "'urban' or 'published'"),
        (["--set", "platoon=5"], "nearest known one is 'platoons'"),
        (["--set", "reward=shaped"], "unknown key 'reward'"),
        (["--set", "platoons=6"], "no policy is shipped for 6 platoons"),
        (["--policy", "roundrobin"], "nearest known one is 'round-robin'"),
        (["--policy", "missing.onnx"], "cannot read missing.onnx"),
        (["--policy", str(shipped_policy("cv2x-7"))], "was trained with observation_layout"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(arguments, cause, capsys):
    assert main(["eval", "cv2x", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
