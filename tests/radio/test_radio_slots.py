import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from motorcade.errors import InputError
from motorcade.radio.baselines import BASELINES
from motorcade.radio.cell_setup import MAX_POWER_MW, PERIOD_SLOTS, CellSetup
from motorcade.radio.cells import Cells, StreetCells
from motorcade.radio.channel import fade_rival_links
from motorcade.radio.observation import Observer, allocation_of
from motorcade.radio.slots import Allocation, silence

quick = settings(max_examples=25)
setups = st.builds(
    CellSetup,
    platoons=st.integers(1, 12),
    size=st.integers(2, 8),
    gap=st.floats(0.01, 60),
    subchannels=st.integers(1, 6),
    layout=st.sampled_from(["urban", "published"]),
)


def begun(setups, seeds):
    cells = StreetCells(setups, np.array(seeds))
    cells.drive_to_next_period(20.0)
    return cells


@quick
@given(setups, st.sampled_from(list(BASELINES)), st.integers(0, 2**32))
def test_any_cell_keeps_the_models_invariants(setup, baseline, seed):
    cells, allocate = begun([setup], [seed]), BASELINES[baseline](setup, seed)
    for _ in range(PERIOD_SLOTS):
        age, unsent = cells.view.age.copy(), cells.view.unsent.copy()
        allocation = allocate(cells.view)
        outcome = cells.transmit(allocation)
        assert (np.bincount(allocation.subchannel[outcome.updated]) <= 1).all()
        assert (cells.view.age == np.where(outcome.updated, 1, np.minimum(age + 1, 100))).all()
        assert (cells.view.unsent == unsent - outcome.sent).all()
        assert (cells.view.unsent >= 0).all()
        assert not outcome.sent[~allocation.cam].any()
        assert cells.view.age.mean() >= setup.aoi_bound_ms() - 1e-9
    for observation in ("ranked", "paper"):
        assert np.isfinite(Observer(setup, observation)(cells.view)).all()


def test_a_world_is_the_same_alone_and_among_longer_platoons():
    setup = CellSetup()
    alone, batch = (
        begun([setup], [7]),
        begun([CellSetup(size=9, layout="published"), setup], [3, 7]),
    )
    allocate = BASELINES["underlay"](setup, 0)
    for _ in range(30):
        bits = [cells.transmit(allocate(cells.view)).bits[-1] for cells in (alone, batch)]
        np.testing.assert_array_equal(*bits)


def test_the_channel_does_not_depend_on_the_allocator():
    setup, gains = CellSetup(), []
    for baseline in BASELINES.values():
        cells, allocate = begun([setup], [1]), baseline(setup, 0)
        for _ in range(20):
            cells.transmit(allocate(cells.view))
        gains.append(cells.view.followers.copy())
    assert all((other == gains[0]).all() for other in gains)


def test_a_slot_follows_eqs_2_and_3_with_every_link_faded():
    setup = CellSetup()
    cells, twin = begun([setup] * 20, range(20)), begun([setup] * 20, range(20))
    fade_rival_links(twin.channel, np.ones((20, 5, 3), bool), np.ones((20, 5), bool))
    allocation = BASELINES["random"](setup, 0)(cells.view)
    bits = cells.transmit(allocation).bits
    sent = allocation.power_mw[..., None] * np.eye(3)[allocation.subchannel]
    for world, own in np.ndindex(20, 5):
        rsu, car = (part[world] for part in twin.channel.faded)
        heard = (car[:, own] if allocation.cam[world, own] else rsu[:, None]) * sent[world, :, None]
        disturbance = 1 + np.delete(heard, own, 0).sum(0)
        ratio = (heard[own] / disturbance)[:, allocation.subchannel[world, own]].min()
        assert bits[world, own] == pytest.approx(180 * np.log2(1 + ratio))
        np.testing.assert_allclose(cells.view.interference[world, own], disturbance.max(0))


def test_a_new_period_drops_the_old_cam_and_keeps_the_age():
    setup = CellSetup()
    cells, allocate = begun([setup], [0]), BASELINES["round-robin"](setup, 0)
    for _ in range(PERIOD_SLOTS):
        cells.transmit(allocate(cells.view))
    age = cells.view.age.copy()
    assert not cells.transmit(allocate(cells.view)).bits.any(), "the period is over"
    cells.drive_to_next_period(0.1)
    assert (cells.view.age == age).all()
    assert (cells.view.unsent == 1).all()


@pytest.mark.parametrize(
    ("field", "value"),
    [("subchannel", 3), ("subchannel", -1), ("power_mw", 1001), ("power_mw", np.nan)],
)
def test_an_impossible_allocation_is_refused(field, value):
    cells, allocation = begun([CellSetup()], [0]), silence((1, 5))
    getattr(allocation, field)[0, 2] = value
    with pytest.raises(InputError, match="one of 3 subchannels"):
        cells.transmit(allocation)
    assert cells.view.slot == 0


def test_arrays_of_the_wrong_shape_are_refused():
    cells = Cells([CellSetup()], np.zeros(1, int))
    with pytest.raises(InputError, match="positions"):
        cells.begin_period(np.zeros((1, 5, 3, 2)), np.zeros((1, 5)))
    with pytest.raises(InputError, match="moved"):
        cells.begin_period(np.zeros((1, 5, 4, 2)), np.full((1, 5), -1.0))
    with pytest.raises(InputError, match="each leader"):
        cells.transmit(silence((1, 4)))
    with pytest.raises(InputError, match="same platoons and subchannels"):
        Cells([CellSetup(), CellSetup(platoons=2)], np.arange(2))


@quick
@given(arrays(np.float32, (2, 3, 3)), st.integers(1, 8))
def test_any_policy_output_is_a_possible_allocation(actions, subchannels):
    allocation = allocation_of(actions, subchannels)
    assert ((allocation.subchannel >= 0) & (allocation.subchannel < subchannels)).all()
    assert ((allocation.power_mw >= 0) & (allocation.power_mw <= MAX_POWER_MW)).all()


def test_actions_mean_subchannel_mode_and_power():
    actions = np.array([[[-1, -1, -1], [0, 1, 1 / 3], [1, 0.1, 1]]], np.float32)
    expected = Allocation([[0, 1, 2]], [[False, True, True]], [[0, 1, 1000]])
    for found, wanted in zip(allocation_of(actions, 3), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-5)
