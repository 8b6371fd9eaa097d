"""Speed of the radio on one core: slots a second, and the time that one leader takes to decide.

python benchmarks/radio.py
"""

import time
from typing import Any

import numpy as np

from motorcade.radio.allocators import find_allocator
from motorcade.radio.cell_setup import PERIOD_SLOTS, CellSetup
from motorcade.radio.cells import StreetCells
from motorcade_training.tasks.cv2x import Cv2x, Cv2xSettings

WORLDS = 256


def slots_a_second(**changes: Any) -> float:
    """In CPU time, with mobility, observations and rewards, under random actions."""
    task = Cv2x(Cv2xSettings(layout="published", **changes), WORLDS)
    task.reset(np.arange(WORLDS))
    period = np.random.default_rng(0).uniform(-1, 1, (PERIOD_SLOTS + 1, WORLDS, 5, 3))
    seconds = []
    for _ in range(21):
        began = time.process_time()
        for actions in period.astype(np.float32):
            task.step(actions)
        seconds.append(time.process_time() - began)
    return WORLDS * PERIOD_SLOTS / float(np.median(seconds))


def slot_microseconds(setup: CellSetup, leader: int | None) -> list[float]:
    """Wall time of one leader's decisions, from its view to its allocation; or, for no leader,
    of whole slots of a single cell with every leader's decision."""
    cells, allocate = StreetCells([setup], np.array([0])), find_allocator(None, setup)
    times = []
    for _ in range(201):
        cells.drive_to_next_period(0.1)
        for _ in range(PERIOD_SLOTS):
            view = cells.view.of_leader(leader or 0)
            began = time.perf_counter()
            allocate(view)
            decided = time.perf_counter()
            cells.transmit(allocate(cells.view))
            times.append(time.perf_counter() - decided if leader is None else decided - began)
    return [1e6 * seconds for seconds in times[PERIOD_SLOTS:]]  # the first period compiles


def main() -> None:
    variants: dict[str, dict[str, Any]] = {
        "5 platoons of 4, the paper's observation and reward": {"observation": "paper"},
        "5 platoons of 4, ranked observation, shaped reward": {"reward": "shaped"},
        "5 platoons of 10, ranked observation, shaped reward": {"reward": "shaped", "size": 10},
    }
    for name, changes in variants.items():
        print(f"{name}: {slots_a_second(**changes):,.0f} slots/s")
    for name, times in {
        "one leader's decision": slot_microseconds(CellSetup(), 2),
        "a slot of one cell of 5 platoons of 10": slot_microseconds(CellSetup(size=10), None),
    }.items():
        median, high = np.percentile(times, [50, 99])
        print(f"{name}: {median:.0f} us at the median, {high:.0f} us at p99")


if __name__ == "__main__":
    main()
