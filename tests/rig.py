"""An inline fleet whose cars' messages and policies a test can interfere with."""

import io
from collections import defaultdict

import numpy as np

from motorcade.driving.driver import Driver
from motorcade.messages import BaseCommand, GuardState
from motorcade.plan import Plan
from motorcade.scenario import FixedScenario
from motorcade.simulation.inline import InlineFleet
from motorcade.simulation.record import Record
from motorcade.simulation.simulation import Simulation


def constant(throttle, turn=0.0):
    """A policy."""

    def act(inputs):
        return np.full((*inputs.groups.shape, 2), (throttle, turn), np.float32), inputs.groups

    return act


def lone_car(start=(0.5, 1.15, 0.0), goal=(3.5, 1.15, 0.0), **keys):
    return FixedScenario.model_validate(
        {"cars": [{"name": "car1", "start": start, "goal": goal}], **keys}
    )


class Rig:
    """`incoming(car, message)` returns the messages that reach a driver in place of `message`."""

    def __init__(self, scenario, policy=None, seed=0, episodes=1, incoming=None):
        if policy is None:
            policy = Plan(source=scenario.task).policy
        self.record = Record(scenario.names, io.BytesIO())
        self.simulation = Simulation(scenario, seed, episodes, self.record)
        self.drivers = [Driver(scenario, name, policy, 5) for name in scenario.names]
        self.fleet = InlineFleet(scenario, self.simulation, self.drivers)
        self.log = defaultdict(list)  # (car, kind of message) to (episode seconds, message)
        self.states = []  # episode seconds, and the true states (cars, 5)
        if incoming:
            sense = self.simulation.sense
            self.simulation.sense = lambda: [
                [new for message in mail for new in incoming(car, message)]
                for car, mail in enumerate(sense())
            ]

    @property
    def time(self):
        return self.simulation.time

    @property
    def state(self):
        """The first car's."""
        return self.simulation.world.states[0, 0].copy()

    def run(self, until=float("inf")):
        while not self.simulation.finished and self.time < until - 1e-6:
            time = self.time
            self.states.append((time, self.simulation.world.states[0].copy()))
            for car, sent in enumerate(self.fleet.cycle()):
                for message in sent:
                    self.log[car, type(message)].append((time, message))
        return self

    def figures(self):
        return self.run().record.figures()

    def speed_command(self, car=0):
        return self.log[car, BaseCommand][-1][1].speed

    def reason(self, car=0):
        return self.log[car, GuardState][-1][1].reason

    def first_stop(self, after, car=0):
        """When the base was first told to stop."""
        commands = self.log[car, BaseCommand]
        return next(time for time, sent in commands if time >= after and sent.speed == 0)
