"""For `colcon test`: the package drives on this computer. The full suite is in tests/."""

import json

import pytest

from motorcade.cli import main


@pytest.mark.parametrize("task", ["navigation", "parking"])
def test_three_cars_arrive_inline(tmp_path, capsys, task):
    assert main(["run", task, "--graph", "inline", "--json", "--out", str(tmp_path)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["success_rate"], result["collision_rate"]) == (1, 0)
