"""Allocators that follow a rule."""

from collections.abc import Callable

import numpy as np

from motorcade.jit import kernel
from motorcade.radio.cell_setup import MAX_POWER_MW, CellSetup
from motorcade.radio.cells import Allocator, LeaderView
from motorcade.radio.observation import rank
from motorcade.radio.slots import UPDATE_SINR, Allocation, silence

_UNDERLAY_LEVEL = 0.499  # at the RSU, over noise: a hair under -3 dB
_UPDATE_LEVEL = 2 * UPDATE_SINR  # which leaves room for two such CAMs
_UNDERLAY_SNR = 10**5.0  # at the weakest follower
_GRANTED_SNR = 10**4.2


def at_random(setup: CellSetup, seed: int) -> Allocator:
    """Any subchannel, either mode, and a whole number of dBm from 1 to 30."""
    random = np.random.default_rng(seed)

    def allocate(view: LeaderView) -> Allocation:
        shape = view.age.shape
        return Allocation(
            subchannel=random.integers(setup.subchannels, size=shape),
            cam=random.integers(2, size=shape, dtype=np.bool_),
            power_mw=10 ** (random.integers(1, 31, shape) / 10),
        )

    return allocate


def round_robin(setup: CellSetup, seed: int) -> Allocator:
    """Exclusive grants in rotation, at full power. Every second one serves an unsent CAM."""
    return lambda view: _round_robin(view, setup.platoons)


def underlay(setup: CellSetup, seed: int) -> Allocator:
    """Rotating grants for updates, with CAMs beneath them, too quiet to trouble the RSU."""
    return lambda view: _underlay(view, setup.platoons)


BASELINES: dict[str, Callable[[CellSetup, int], Allocator]] = {
    "random": at_random,
    "round-robin": round_robin,
    "underlay": underlay,
}


@kernel
def _round_robin(view: LeaderView, platoons: int) -> Allocation:
    out, subchannels = silence(view.age.shape), view.rsu.shape[2]
    for world in range(len(view.age)):
        for own in range(view.age.shape[1]):
            leader, slot = (world, own), view.slot[world]
            place = rank(view.platoon[leader], slot, platoons, subchannels)
            if place < subchannels:
                earlier_grants = (subchannels * slot + place) // platoons
                out.subchannel[leader], out.power_mw[leader] = place, MAX_POWER_MW
                out.cam[leader] = earlier_grants % 2 == 1 and view.unsent[leader] > 0
    return out


@kernel
def _is_late(unsent: float, slot: int, age: float) -> bool:
    """Whether a CAM is so far behind that it needs a grant."""
    lag = unsent - max(0.0, 1.1 - slot / 85)
    return lag > (0.0 if slot >= 92 else 0.05 if age == 1 else 0.1)


@kernel
def _underlay(view: LeaderView, platoons: int) -> Allocation:
    out, subchannels = silence(view.age.shape), view.rsu.shape[2]
    for world in range(len(view.age)):
        for own in range(view.age.shape[1]):
            leader, slot, unsent = (world, own), view.slot[world], view.unsent[world, own]
            rsu, weakest = view.rsu[leader], view.weakest[leader]
            subchannel = rank(view.platoon[leader], slot, platoons, subchannels)
            cam = unsent > 0
            if subchannel >= subchannels:
                powers = np.minimum(_UNDERLAY_LEVEL / rsu, _UNDERLAY_SNR / weakest)
                subchannel = int(np.argmax(np.minimum(powers, MAX_POWER_MW) * weakest))
                power = powers[subchannel] * cam
            elif (
                _is_late(unsent, slot, view.age[leader])
                or MAX_POWER_MW * rsu[subchannel] < UPDATE_SINR
            ):
                power = _GRANTED_SNR / weakest[subchannel] * cam
            else:
                power, cam = _UPDATE_LEVEL / rsu[subchannel], False
            out.subchannel[leader], out.cam[leader] = subchannel, cam
            out.power_mw[leader] = min(power, MAX_POWER_MW)
    return out
