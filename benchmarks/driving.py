"""One car's control cycle, from scan to command, and the memory of its processes.

Run it with `python benchmarks/driving.py` on a quiet computer.
"""

import io
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil

from motorcade.driving.driver import Driver
from motorcade.messages import Intent, Message
from motorcade.plan import Plan
from motorcade.simulation.inline import InlineFleet
from motorcade.simulation.record import Record
from motorcade.simulation.simulation import Simulation
from motorcade.simulation.warm_up import warm_up
from motorcade_ros.runner import RosGraph

SEED, EPISODES = 9000, 30
CASES = {
    "navigation, 3 cars": ("navigation",),
    "parking, 3 cars": ("parking",),
    "free layout, 8 cars in 8 x 5 m": (
        *("navigation", "layout=free", "cars=8", "arena={length: 8, width: 5}"),
    ),
}


class TimedDriver(Driver):
    """Counts taking messages in, and only the cycles in which the policy runs."""

    cycles: list[float]
    _spent = 0.0

    def receive(self, message: Message, now: float) -> None:
        began = time.perf_counter()
        super().receive(message, now)
        self._spent += time.perf_counter() - began

    def step(self, now: float) -> list[Message]:
        began = time.perf_counter()
        sent = super().step(now)
        seconds, self._spent = self._spent + time.perf_counter() - began, 0.0
        if any(isinstance(message, Intent) for message in sent):
            self.cycles.append(seconds)
        return sent


def cycle_seconds(source: str, *assignments: str) -> list[float]:
    plan, TimedDriver.cycles = Plan(source=source, assignments=assignments), []
    scenario, interval = plan.scenario, plan.policy.metadata.regroup_interval
    simulation = Simulation(scenario, SEED, EPISODES, Record(scenario.names, io.BytesIO()))
    drivers = [TimedDriver(scenario, name, plan.policy, interval) for name in scenario.names]
    fleet = InlineFleet(scenario, simulation, drivers)
    while not simulation.finished:
        fleet.cycle()
    return TimedDriver.cycles


def car_megabytes() -> tuple[float, float]:
    """The peak PSS and RSS of a car's two processes, with no other car to share pages with."""
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as scenario:
        scenario.write(b"cars: [{name: car1, start: [0.5, 0.5, 0], goal: [3.5, 1.8, 0]}]")
        scenario.flush()
        arguments = ["run", scenario.name, "--realtime", "--out", folder]
        run = psutil.Popen([sys.executable, "-m", "motorcade", *arguments], stdout=subprocess.PIPE)
        peak = np.zeros(2)
        while run.poll() is None:
            try:
                car = [child for child in run.children() if "__ns:=/car1" in child.cmdline()]
                memory = [process.memory_full_info() for process in car]
            except psutil.NoSuchProcess:
                break
            peak = np.maximum(peak, [sum(m.pss for m in memory), sum(m.rss for m in memory)])
            time.sleep(0.5)
        if run.wait():
            sys.exit("the run failed")
    return peak[0] / 1e6, peak[1] / 1e6


def main() -> None:
    if RosGraph().missing() is None:
        print("a car's processes: {:.0f} MB PSS, {:.0f} MB RSS".format(*car_megabytes()))
    warm_up()
    for name, case in CASES.items():
        times = 1e3 * np.array(cycle_seconds(*case))
        mean, p99 = times.mean(), np.percentile(times, 99)
        print(f"{name}: mean {mean:.2f} ms, p99 {p99:.2f} ms, in {len(times):,} cycles")


if __name__ == "__main__":
    main()
