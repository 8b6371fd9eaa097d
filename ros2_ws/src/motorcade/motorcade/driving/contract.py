"""The terms on which a driving policy is trained and served."""

from motorcade.driving.observation import LAYOUT
from motorcade.policy import Contract
from motorcade.world.goals import Task
from motorcade.world.vehicle import Vehicle

POLICY_STEP = 0.2
"""Seconds for which an action holds in training."""


def driving_contract(task: Task, vehicle: Vehicle) -> Contract:
    return Contract(
        task=task,
        observation_layout=LAYOUT,
        action_size=2,
        step_seconds=POLICY_STEP,
        limits=vehicle._asdict(),
    )
