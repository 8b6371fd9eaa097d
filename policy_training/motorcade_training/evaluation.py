"""Score a policy alone on a task, many episodes at a time. Needs no torch."""

from collections.abc import Callable

import numpy as np

from motorcade.arrays import Integers, Singles
from motorcade.config import Settings
from motorcade.errors import InputError
from motorcade.policy import NO_GROUP, PolicyInput
from motorcade.world.task_setup import layout_seed
from motorcade_training.tasks.base import Task

Act = Callable[[PolicyInput], tuple[Singles, Integers]]

_BATCH = 256


def evaluate(
    task_type: type[Task],
    settings: Settings,
    act: Act,
    regroup_interval: int,
    episodes: int,
    seed: int,
) -> dict[str, float]:
    """An episode ends at its first success, at contact or at its last step."""
    totals = np.zeros(4)
    for first in range(0, episodes, _BATCH):
        numbers = range(first, min(first + _BATCH, episodes))
        task = task_type(settings, len(numbers))
        step = task.reset(np.array([layout_seed(seed, number) for number in numbers]))
        groups = np.full(step.present.shape, NO_GROUP)
        actions = np.zeros((*groups.shape, task.contract(settings).action_size), np.float32)
        running = np.arange(len(numbers))
        while len(running):
            seen = (step.observations[running], step.positions[running], step.present[running])
            regroup = step.age[running] % regroup_interval == 0
            actions[running], groups[running] = act(PolicyInput(*seen, groups[running], regroup))
            if not np.isfinite(actions).all():
                raise InputError("the policy's actions are not finite")
            step = task.step(actions)
            outcome = (step.succeeded, step.collided, step.rewards.sum(1), np.ones(len(numbers)))
            totals += [values[running].sum() for values in outcome]
            running = running[~(step.ended | step.succeeded)[running]]
    successes, collisions, reward, steps = totals.tolist()
    return {
        "episodes": episodes,
        "success_rate": successes / episodes,
        "collision_rate": collisions / episodes,
        "mean_return": reward / episodes,
        "mean_steps": steps / episodes,
        "reward_per_step": reward / steps,
    }
