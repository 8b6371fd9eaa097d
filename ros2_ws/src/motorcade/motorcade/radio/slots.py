"""What one slot of 1 ms does with the leaders' choices: eqs. 2 to 4."""

import math
from typing import NamedTuple

import numpy as np

from motorcade.arrays import Flags, Floats, Integers
from motorcade.jit import kernel
from motorcade.radio.cell_setup import PERIOD_SLOTS
from motorcade.radio.channel import Links
from motorcade.radio.logarithm import log

HERTZ_SECONDS = 180.0
"""A subchannel of 180 kHz, for one slot."""
CAM_BITS = 32_000.0
UPDATE_SINR = 2.0**3 - 1
"""An update reaches the RSU at 3 bit/s/Hz or more."""
MAX_AGE = 100.0


class Allocation(NamedTuple):
    """Each field is (worlds, platoons)."""

    subchannel: Integers
    cam: Flags  # true sends the CAM to the followers; false sends an update to the RSU
    power_mw: Floats  # 0 is silence


class Backlog(NamedTuple):
    """What carries over from slot to slot."""

    slot: Integers  # (worlds,): within the period; at PERIOD_SLOTS the period is over
    age: Floats  # (worlds, platoons): of the RSU's information, in ms
    unsent: Floats  # (worlds, platoons): the share of the CAM still to send
    interference: Floats  # (worlds, platoons, subchannels): see `receive`


class Outcome(NamedTuple):
    """Each field is (worlds, platoons)."""

    bits: Floats  # what the link could carry: to the RSU, or to the worst-served follower
    updated: Flags  # the RSU has had an update
    sent: Floats  # the share of the CAM that went out


@kernel
def silence(shape: tuple[int, ...]) -> Allocation:
    return Allocation(np.zeros(shape, np.int64), np.zeros(shape, np.bool_), np.zeros(shape))


@kernel
def receive(
    gains: Links, followers: Integers, allocation: Allocation, interference: Floats
) -> Floats:
    """Each leader's SINR (worlds, platoons): at the RSU, or at the worst-served follower if it
    sends its CAM. Leaders interfere whatever their mode.

    `interference` gets other leaders' power plus noise, over noise, on each subchannel: at the
    RSU, or at the most disturbed follower.
    """
    worlds, platoons, subchannels = interference.shape
    chosen, cams, powers = allocation
    ratios, heard = np.empty((worlds, platoons)), np.ones(subchannels)
    interference[:] = 0.0
    for world in range(worlds):
        for own in range(platoons):
            cam, worst = cams[world, own], np.inf
            for receiver in range(followers[world] if cam else 1):
                signal = 0.0
                for sender in range(platoons):
                    # Unsigned indices and products in place of branches make this 4 times quicker.
                    used = np.uint64(chosen[world, sender])
                    level = powers[world, sender] * (
                        gains.car[world, sender, own, receiver, used]
                        if cam
                        else gains.rsu[world, sender, used]
                    )
                    signal += level * (sender == own)
                    heard[used] += level * (sender != own)
                worst = min(worst, signal / heard[np.uint64(chosen[world, own])])
                for subchannel in range(subchannels):
                    link = (world, own, subchannel)
                    interference[link] = max(interference[link], heard[subchannel])
                    heard[subchannel] = 1.0
            ratios[world, own] = worst
    return ratios


@kernel
def capacity_bits(ratio: float) -> float:
    return HERTZ_SECONDS / math.log(2) * log(1 + ratio)


@kernel
def settle(gains: Links, followers: Integers, allocation: Allocation, backlog: Backlog) -> Outcome:
    """Play one slot, and bring `backlog` up to date. Worlds whose period is over stand still."""
    shape = backlog.age.shape
    outcome = Outcome(np.zeros(shape), np.zeros(shape, np.bool_), np.zeros(shape))
    age, unsent = backlog.age, backlog.unsent
    ratios = receive(gains, followers, allocation, backlog.interference)
    for world in range(shape[0]):
        if backlog.slot[world] >= PERIOD_SLOTS:
            continue
        backlog.slot[world] += 1
        for own in range(shape[1]):
            ratio, cam = ratios[world, own], allocation.cam[world, own]
            outcome.bits[world, own] = bits = capacity_bits(ratio)
            outcome.sent[world, own] = sent = min(bits / CAM_BITS, unsent[world, own]) * cam
            outcome.updated[world, own] = updated = (ratio >= UPDATE_SINR) & (not cam)
            unsent[world, own] -= sent
            age[world, own] = min(age[world, own] * (not updated) + 1, MAX_AGE)
    return outcome
