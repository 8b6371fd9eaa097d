"""The ONNX files, against the checkpoints that they were exported from."""

import numpy as np
import pytest
import torch

from motorcade.plan import Plan
from motorcade.policy import NO_GROUP, PolicyInput, shipped_policy
from motorcade_training import checkpoints
from motorcade_training.export import run_in_torch
from motorcade_training.tasks import find_task
from motorcade_training.tasks.cars import CarSettings
from support import motorcade

pytestmark = pytest.mark.parametrize("task", ["navigation", "parking"])


def met_while_driving(task, cars, worlds=64):
    """Inputs from two seconds into real episodes."""
    policy = Plan(source=task).policy
    settings = CarSettings(cars=cars, arena={"length": 5.0, "width": 3.0}, lidar_share=0.5)
    arena = find_task(task)(settings, worlds)
    step, groups = arena.reset(np.arange(worlds)), np.full((worlds, cars), NO_GROUP)
    for _ in range(10):
        inputs = PolicyInput(*step[:3], groups, step.age % 5 == 0)
        actions, groups = policy(inputs)
        step = arena.step(actions)
    return policy, inputs


@pytest.mark.parametrize("cars", range(2, 9))
def test_onnx_and_torch_agree_with_peers_missing(task, cars):
    checkpoint = checkpoints.load(shipped_policy(task).with_suffix(".safetensors"))
    learner = checkpoint.experiment.new_learner(torch.device("cpu"))
    checkpoint.restore(learner)
    policy, inputs = met_while_driving(task, cars)
    random = np.random.default_rng(cars)
    present = random.random(inputs.present.shape) < 0.8
    present[:20], present[:, 0] = True, True
    inputs = inputs._replace(present=present, regroup=random.random(len(present)) < 0.5)
    actions, groups = policy(inputs)
    torch_actions, torch_groups = run_in_torch(learner.policy(), inputs)
    assert groups.tolist() == torch_groups.tolist()
    assert np.abs(actions - torch_actions).max() < 1e-4


def test_a_missing_peer_is_as_if_it_had_no_row(task):
    policy, inputs = met_while_driving(task, 4)
    inputs = inputs._replace(regroup=np.ones_like(inputs.regroup))
    without, _ = policy(PolicyInput(*(array[:, :3] for array in inputs[:4]), inputs.regroup))
    inputs.present[:, 3], inputs.observations[:, 3], inputs.positions[:, 3] = False, np.nan, np.nan
    masked, groups = policy(inputs)
    assert masked[:, :3] == pytest.approx(without, abs=1e-5)
    assert set(groups[:, 3]) == {NO_GROUP}


def test_regrouping_changes_actions(task):
    policy, inputs = met_while_driving(task, 3)

    def actions_in(groups):
        kept = np.tile(groups, (len(inputs.groups), 1))
        return policy(inputs._replace(groups=kept, regroup=np.zeros_like(inputs.regroup)))[0][:, 0]

    usual = actions_in([0, 0, 1])
    assert np.abs(actions_in([0, 1, 0]) - usual).mean() > 0.005, "its group's messages are unused"
    assert np.abs(actions_in([1, 1, 0]) - usual).mean() > 0.005, "the groups' actors are the same"


def test_actions_are_clipped_inside_the_file(task):
    policy, inputs = met_while_driving(task, 3)
    actions, _ = policy(inputs._replace(observations=1000 * inputs.observations))
    assert np.abs(actions).max() == 1.0


def test_the_policy_alone_does_the_task_and_chance_does_not(task):
    result = motorcade("eval", task, "--episodes", 500, "--seed", 77)
    assert result["success_rate"] >= {"navigation": 0.9, "parking": 0.98}[task]
    assert motorcade("eval", task, "--episodes", 100, "--policy", "random")["success_rate"] == 0
