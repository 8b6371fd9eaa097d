"""What the coming slot would be worth to the team if one leader chose otherwise."""

from typing import NamedTuple

import numpy as np

from motorcade.arrays import Floats, Singles
from motorcade.jit import kernel
from motorcade.radio.channel import Channel, Links
from motorcade.radio.slots import CAM_BITS, UPDATE_SINR, Allocation, capacity_bits
from motorcade_training.tasks.radio_rewards import cam_progress


class Stakes(NamedTuple):
    update: Floats  # (worlds, platoons): what an update at the RSU is worth
    cam: Floats  # (worlds, platoons): what a whole CAM is worth
    unsent: Floats  # (worlds, platoons)
    watt: float


@kernel
def _sinr(gains: Links, followers: int, allocation: Allocation, world: int, own: int) -> float:
    """One entry of `slots.receive`, since a candidate disturbs only its own subchannel."""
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
def advantages(
    channel: Channel, stakes: Stakes, allocation: Allocation, candidates: Allocation
) -> Singles:
    """(worlds, platoons, candidates): the team's gain from each, against that leader's silence,
    while the others keep to `allocation`. `candidates` is (worlds, platoons x candidates)."""
    gains = channel.faded
    chosen, cam, powers = allocation
    worlds, platoons = chosen.shape
    count = candidates.cam.shape[1] // platoons
    out = np.zeros((worlds, platoons, count), np.float32)
    without = np.zeros(gains.rsu.shape[2])

    def worth(world: int, subchannel: int) -> float:
        total = 0.0
        for own in range(platoons):
            if chosen[world, own] != subchannel or powers[world, own] == 0:
                continue
            total -= stakes.watt * powers[world, own] / 1000
            unsent = stakes.unsent[world, own]
            if cam[world, own] and unsent == 0:
                continue
            ratio = _sinr(gains, channel.followers[world], allocation, world, own)
            if cam[world, own]:
                sent = min(capacity_bits(ratio) / CAM_BITS, unsent)
                total += stakes.cam[world, own] * cam_progress(sent, unsent - sent)
            elif ratio >= UPDATE_SINR:
                total += stakes.update[world, own]
        return total

    for world in range(worlds):
        for own in range(platoons):
            leader = (world, own)
            kept = chosen[leader], cam[leader], powers[leader]
            powers[leader] = 0.0
            for subchannel in range(len(without)):
                without[subchannel] = worth(world, subchannel)
            for number in range(count):
                candidate = (world, own * count + number)
                chosen[leader] = subchannel = candidates.subchannel[candidate]
                cam[leader] = candidates.cam[candidate]
                powers[leader] = candidates.power_mw[candidate]
                if powers[leader] > 0:
                    out[world, own, number] = worth(world, subchannel) - without[subchannel]
            chosen[leader], cam[leader], powers[leader] = kept
    return out
