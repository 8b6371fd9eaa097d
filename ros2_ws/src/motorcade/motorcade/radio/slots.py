"""What one slot of 1 ms does with the leaders' choices: eqs. 2 to 4."""

import math
from typing import NamedTuple

import numpy as np

from motorcade.arrays import Flags, Floats, Integers
from motorcade.jit import kernel
from motorcade.radio.cell_setup import PERIOD_SLOTS
from motorcade.radio.channel import Links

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
    interference: Floats  # (worlds, platoons, subchannels): see `measure_interference`


class Outcome(NamedTuple):
    """Each field is (worlds, platoons)."""

    bits: Floats  # what the link could carry: to the RSU, or to the worst-served follower
    updated: Flags  # the RSU has had an update
    sent: Floats  # the share of the CAM that went out


@kernel
def silence(shape: tuple[int, ...]) -> Allocation:
    return Allocation(np.zeros(shape, np.int64), np.zeros(shape, np.bool_), np.zeros(shape))


@kernel
def sinr(gains: Links, followers: int, allocation: Allocation, world: int, own: int) -> float:
    """At the RSU, or at the worst-served follower. Leaders interfere whatever their mode."""
    subchannels, powers = allocation.subchannel, allocation.power_mw
    subchannel, platoons = subchannels[world, own], subchannels.shape[1]
    cam, worst = allocation.cam[world, own], np.inf
    for receiver in range(followers if cam else 1):
        signal, disturbance = 0.0, 1.0
        for sender in range(platoons):
            if subchannels[world, sender] != subchannel:
                continue
            if cam:
                heard = powers[world, sender] * gains.car[world, sender, own, receiver, subchannel]
            else:
                heard = powers[world, sender] * gains.rsu[world, sender, subchannel]
            if sender == own:
                signal = heard
            else:
                disturbance += heard
        worst = min(worst, signal / disturbance)
    return worst


@kernel
def capacity_bits(ratio: float) -> float:
    return HERTZ_SECONDS * math.log2(1 + ratio)


@kernel
def settle(gains: Links, followers: Integers, allocation: Allocation, backlog: Backlog) -> Outcome:
    """Play one slot, and bring `backlog` up to date. Worlds whose period is over stand still."""
    shape = backlog.age.shape
    outcome = Outcome(np.zeros(shape), np.zeros(shape, np.bool_), np.zeros(shape))
    age, unsent = backlog.age, backlog.unsent
    for world in range(shape[0]):
        if backlog.slot[world] >= PERIOD_SLOTS:
            continue
        backlog.slot[world] += 1
        for own in range(shape[1]):
            age[world, own] = min(age[world, own] + 1, MAX_AGE)
            if allocation.power_mw[world, own] == 0:
                continue
            ratio = sinr(gains, followers[world], allocation, world, own)
            outcome.bits[world, own] = bits = capacity_bits(ratio)
            if allocation.cam[world, own]:
                outcome.sent[world, own] = sent = min(bits / CAM_BITS, unsent[world, own])
                unsent[world, own] -= sent
            elif ratio >= UPDATE_SINR:
                outcome.updated[world, own], age[world, own] = True, 1.0
    return outcome


@kernel
def measure_interference(
    gains: Links, followers: Integers, allocation: Allocation, interference: Floats
) -> None:
    """Other leaders' power plus noise, over noise, on each subchannel: at the RSU, or at the
    most disturbed follower of a leader that sends its CAM."""
    worlds, platoons, subchannels = interference.shape
    heard = np.empty(subchannels)
    for world in range(worlds):
        for own in range(platoons):
            cam = allocation.cam[world, own]
            for receiver in range(followers[world] if cam else 1):
                for subchannel in range(subchannels):
                    heard[subchannel] = 1.0
                for sender in range(platoons):
                    if sender != own:
                        used = allocation.subchannel[world, sender]
                        if cam:
                            gain = gains.car[world, sender, own, receiver, used]
                        else:
                            gain = gains.rsu[world, sender, used]
                        heard[used] += allocation.power_mw[world, sender] * gain
                for subchannel in range(subchannels):
                    worst = interference[world, own, subchannel] if receiver else 0.0
                    interference[world, own, subchannel] = max(worst, heard[subchannel])
