"""Train and score what a study needs. What is already in its directory is not done again."""

import time
from functools import partial
from pathlib import Path

import torch

from motorcade.cli import say
from motorcade.config import merge, read_yaml, validate
from motorcade.files import unused_path, write_atomically
from motorcade.radio.allocators import LearnedAllocator, find_allocator
from motorcade.radio.baselines import BASELINES
from motorcade.radio.cells import Allocator
from motorcade_training import radio_evaluation
from motorcade_training.algorithms.base import Learner
from motorcade_training.experiment import Experiment, complete_settings, preset_settings
from motorcade_training.export import run_in_torch
from motorcade_training.radio_study.plan import CELLS, Cell, Plan, Record, Run, Score
from motorcade_training.tasks.radio_rewards import AGE_TASK, CAM_TASK
from motorcade_training.training import VALIDATION_SEED, Trainer

_CURVE_POINTS = 20
_CURVE_EPISODES = 128


def gather(plan: Plan, directory: Path, command: str) -> list[Record]:
    """A record for each run, then for each baseline and the shipped policy."""
    jobs = {run.name: partial(_train, plan, run, directory, command) for run in plan.runs()}
    for name in (*BASELINES, None):
        jobs[name or "shipped"] = partial(_score_fixed, plan, name)
    records = []
    for number, (name, job) in enumerate(jobs.items(), 1):
        path = directory / "records" / f"{name}.json"
        if not path.exists():
            say(f"{number} of {len(jobs)}: {name}")
            write_atomically(path, job().model_dump_json(indent=1).encode())
        records.append(validate(Record, read_yaml(path), str(path)))
    return records


def _train(plan: Plan, run: Run, directory: Path, command: str) -> Record:
    settings = merge(preset_settings("cv2x", run.learner, plan.preset), run.settings)
    experiment = Experiment(
        task="cv2x",
        algorithm=run.learner,
        preset=plan.preset,
        seed=run.seed,
        minutes=plan.minutes,
        steps=None,
        settings=complete_settings("cv2x", run.learner, settings),
        command=command,
    )
    # A run that was cut short starts again, beside what it left, so that its curve is whole.
    folder = unused_path(directory / "runs", run.name)
    watcher = _Watcher(experiment, run.watched_cells())
    trainer = Trainer(experiment, folder, None, torch.device("cpu"), threads=1)
    policy = str(trainer.run(watcher.clock, watcher.watch)["policy"])
    scores = _score_fixed(plan, policy, run.cells).scores
    return Record(
        allocator=run.learner, scores=scores, minutes=watcher.minutes, curves=watcher.curves
    )


def _score_fixed(plan: Plan, name: str | None, cells: tuple[Cell, ...] = CELLS) -> Record:
    scores = {
        str(cell): _score(
            cell, find_allocator(name, cell.task(), plan.seed), plan.episodes, plan.seed
        )
        for cell in cells
    }
    return Record(allocator=name or "shipped", scores=scores)


def _score(cell: Cell, allocate: Allocator, episodes: int, seed: int) -> Score:
    played = radio_evaluation.play(cell.task(), allocate, episodes, seed)
    rewards = played.rewards.mean(0)
    return Score(
        **played.figures(),
        cam_rewards=rewards[:, CAM_TASK].tolist(),
        age_rewards=rewards[:, AGE_TASK].tolist(),
    )


class _Watcher:
    """Scores a learner at even intervals, in time that its budget does not pay for."""

    def __init__(self, experiment: Experiment, cells: list[Cell]) -> None:
        assert experiment.minutes is not None
        self._interval = experiment.minutes / _CURVE_POINTS
        self._observation = experiment.settings["observation"]
        self._cells, self._watching_seconds = cells, 0.0
        self.minutes: list[float] = []
        self.curves: dict[str, list[Score]] = {str(cell): [] for cell in cells}

    def clock(self) -> float:
        """CPU seconds, so that a busy machine changes a study's duration and not its results."""
        return time.process_time() - self._watching_seconds

    def watch(self, learner: Learner, seconds: float) -> None:
        if seconds / 60 < len(self.minutes) * self._interval:
            return
        began = time.process_time()
        self.minutes.append(seconds / 60)
        act = partial(run_in_torch, learner.policy())
        for cell in self._cells:
            allocate = LearnedAllocator(act, cell.task(), self._observation)
            self.curves[str(cell)].append(_score(cell, allocate, _CURVE_EPISODES, VALIDATION_SEED))
        self._watching_seconds += time.process_time() - began
