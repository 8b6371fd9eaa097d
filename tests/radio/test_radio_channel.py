import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from motorcade.radio import propagation, streets
from motorcade.radio.cell_setup import CellSetup
from motorcade.radio.cells import Cells, StreetCells
from motorcade.radio.channel import fade_rival_links
from motorcade.radio.logarithm import log
from motorcade.radio.slots import Allocation, settle, silence

quick = settings(max_examples=25)


def street_cells(worlds, **changes):
    cells = StreetCells([CellSetup(**changes)] * worlds, np.arange(worlds))
    cells.drive_to_next_period(20.0)
    return cells


@pytest.mark.parametrize("case", ["close", "long", "touching"])
def test_rates_and_ages_match_an_independent_model_on_the_same_draws(case):
    """The file holds inputs and outputs of a separate NumPy model of the published layout."""
    with np.load(Path(__file__).with_name("reference_slots.npz")) as file:
        given = {name.split(".")[1]: file[name] for name in file if name.startswith(case)}
    worlds, platoons, size, _ = given["positions"].shape
    setup = CellSetup(platoons=platoons, size=size, layout="published")
    cells, positions = Cells([setup] * worlds, np.arange(worlds)), given["positions"].astype(float)
    channel, still = cells.channel, np.zeros((worlds, platoons))
    cells.begin_period(positions, still)
    channel.shadow_db.rsu[:], channel.shadow_db.car[:] = given["shadow_rsu"], given["shadow_car"]
    cells.begin_period(positions, still)
    channel.faded.rsu[:] = channel.mean.rsu[..., None] * given["fading_rsu"]
    channel.faded.car[:] = channel.mean.car[..., None] * given["fading_car"]
    cells.backlog.age[:] = given["age"]

    allocation = Allocation(given["subchannel"], given["cam"], given["power_mw"])
    outcome = settle(channel.faded, channel.followers, allocation, cells.backlog)

    np.testing.assert_allclose(outcome.bits, given["bits"], rtol=0, atol=1e-6)
    np.testing.assert_array_equal(cells.backlog.age, given["next_age"])
    np.testing.assert_allclose(cells.backlog.unsent, 1 - given["bits"] * given["cam"] / 32_000)


@given(st.floats(1e-300, 1e300) | st.floats(0.5, 2))
def test_the_vector_logarithm_agrees_with_the_standard_one(value):
    assert log(value) == pytest.approx(math.log(value), rel=1e-15, abs=0)


def test_only_the_published_loss_jumps_at_the_breakpoint():
    def jump(urban):
        return np.diff([propagation.line_of_sight_loss_db(d, urban) for d in (6.666, 6.667)])[0]

    assert jump(True) == pytest.approx(0, abs=0.1)
    assert jump(False) == pytest.approx(-16.5, abs=0.1)


def test_the_urban_rsu_stands_in_an_inner_crossroad():
    x, y = propagation.rsu_position(True)
    assert (np.abs(streets.LANES[:2] - x) < 3).sum() == 4
    assert (np.abs(streets.LANES[2:] - y) < 3).sum() == 4


def test_fading_is_exponential_and_independent_across_links_and_slots():
    cells = street_cells(300)
    channel, draws = cells.channel, []
    for _ in range(2):
        fade_rival_links(channel, np.ones((300, 5, 3), bool), np.ones((300, 5), bool))
        for faded, mean in zip(channel.faded, channel.mean, strict=True):
            draws.append((faded / mean[..., None]).reshape(300, -1))
        cells.transmit(silence((300, 5)))
    draws = np.hstack(draws)
    assert stats.kstest(draws.ravel(), "expon").pvalue > 0.001
    assert np.abs(np.corrcoef(draws.T) - np.eye(draws.shape[1])).max() < 0.45


def test_shadowing_keeps_its_spread_and_decorrelates_with_distance():
    cells = street_cells(2000)
    shadow = cells.channel.shadow_db
    before = [part.ravel().copy() for part in shadow]
    cells.begin_period(cells.traffic.positions(4, np.full(2000, 25.0)), np.full((2000, 5), 5.0))
    expected = [(8, np.exp(-5 / 50)), (3, np.exp(-10 / 10))]
    for old, new, (deviation, kept) in zip(before, shadow, expected, strict=True):
        assert [old.std(), new.std()] == pytest.approx([deviation] * 2, rel=0.03)
        assert np.corrcoef(old, new.ravel())[0, 1] == pytest.approx(kept, abs=0.02)


@quick
@given(st.integers(0, 2**32), st.integers(1, 30), st.floats(0, 500))
def test_leaders_keep_to_a_lane_of_their_heading(seed, platoons, seconds):
    traffic = streets.Traffic(np.array([seed]), platoons)
    start = traffic.leaders.copy()
    traffic.drive(seconds, np.ones(1, bool))
    for (x, y), heading in zip(traffic.leaders[0], traffic.headings[0], strict=True):
        assert (x if heading < streets.WEST else y) in streets.LANES[heading]
        assert 0 <= x <= streets.EXTENT[0]
        assert 0 <= y <= streets.EXTENT[1]
    assert (np.abs(traffic.leaders - start).sum(-1) <= traffic.speeds * seconds + 6).all()


def test_a_junction_of_four_lanes_is_passed_without_a_turn_13_times_in_100():
    traffic = streets.Traffic(np.arange(5000), 1)
    lane = streets.LANES[streets.SOUTH, 2]
    traffic.leaders[:], traffic.speeds[:] = (lane, 226.5), 10.0
    traffic.drive(2.0, np.ones(5000, bool))
    passed = np.isclose(traffic.leaders[:, 0], (lane, 206.5)).all(-1)
    assert passed.mean() == pytest.approx(0.6**4, abs=0.015)


def test_followers_line_up_behind_their_leader():
    traffic = streets.Traffic(np.arange(2), 4)
    steps = np.diff(traffic.positions(3, np.array([5.0, 20.0])), axis=2)
    backwards = -streets.HEADINGS[traffic.headings][:, :, None]
    np.testing.assert_allclose(steps / np.reshape([5, 20], (2, 1, 1, 1)), backwards.repeat(2, 2))
