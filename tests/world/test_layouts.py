"""The random episodes are the tasks that docs/tasks.md defines."""

import itertools
import math

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from motorcade.scenario import load_scenario
from motorcade.world.arena import clearances, discs_of
from motorcade.world.goals import has_arrived


def episodes(task, *assignments, count=200):
    scenario = load_scenario(task, assignments)
    for number in range(count):
        world = scenario.world(3, number)
        assert clearances(world, 0, scenario.vehicle).min() > 0
        yield world.states[0], world.goals[0], discs_of(world, 0)


def within(values, low, high):
    return bool(((values >= low - 1e-9) & (values <= high + 1e-9)).all())


def test_navigation():
    gated = crossing = 0
    for starts, goals, discs in episodes("navigation"):
        assert within(starts[:, 0], 0.3, 0.7)
        assert within(goals[:, 0], 3.3, 3.7)
        assert within(starts[:, 2], -0.5, 0.5)
        assert within(discs[:, 2], 0.08, 0.12)
        assert within(discs[:, 0], 1.3, 2.7)
        for poses in (starts, goals):
            assert within(poses[:, 1], 0.3, 2.0)
            assert pdist(poses[:, :2]).min() >= 0.4
        is_wall = np.ptp(discs[:, 0]) == 0
        assert is_wall or 4 <= len(discs) <= 7
        gated += is_wall
        crossing += list(starts[:, 1].argsort()) != list(goals[:, 1].argsort())
    assert 35 <= gated <= 65
    assert crossing > 150


@pytest.mark.parametrize("layout", ["standard", "free"])
def test_every_car_has_a_route(layout):
    for starts, goals, discs in episodes("navigation", f"layout={layout}", count=60):
        blocked = shapely.union_all([shapely.Point(x, y).buffer(r + 0.19) for x, y, r in discs])
        rooms = shapely.get_parts(shapely.box(0.19, 0.19, 3.81, 2.11).difference(blocked))
        for start, goal in zip(starts, goals, strict=True):
            ends = shapely.MultiPoint([start[:2], goal[:2]])
            assert any(room.contains(ends) for room in rooms)


def test_parking_bays_are_adjacent_and_matched():
    for starts, goals, discs in episodes("parking"):
        assert len(discs) == 0
        assert within(starts[:, 0], 0.4, 3.6)
        assert within(starts[:, 1], 0.25, 1.15)
        assert pdist(starts[:, :2]).min() >= 0.5
        assert within(np.abs(np.sin(starts[:, 2])), 0, math.sin(0.5))
        assert np.diff(np.sort(goals[:, 0])) == pytest.approx(0.32)
        assert goals[:, 1] + 0.0725 == pytest.approx(2.1)
        costs = [
            np.linalg.norm(starts[:, :2] - goals[list(order), :2], axis=1).sum()
            for order in itertools.permutations(range(3))
        ]
        assert costs[0] == pytest.approx(min(costs))


@pytest.mark.parametrize("cars", range(2, 9))
@pytest.mark.parametrize("task", ["navigation", "parking"])
def test_two_to_eight_cars_fit_a_larger_arena(task, cars):
    for starts, _, _ in episodes(task, f"cars={cars}", "arena={length: 6, width: 4}", count=10):
        assert len(starts) == cars


@pytest.mark.parametrize(
    ("state", "navigates", "parks"),
    [
        ((0.04, 0, 0.17, 0.04), True, True),
        ((0.06, 0, 0, 0), True, False),
        ((0, 0, 0.18, 0), True, False),
        ((0, 0.11, 0, 0), False, False),
        ((0, 0, 0, -0.06), False, False),
    ],
)
def test_arrival(state, navigates, parks):
    state, goal = np.array([*state, 0.0]), np.zeros(3)
    assert (has_arrived(state, goal, False), has_arrived(state, goal, True)) == (navigates, parks)
