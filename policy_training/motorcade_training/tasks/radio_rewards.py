"""Rewards of the `cv2x` task: the paper's, and a shaped one that prices what is scored."""

import math
from typing import NamedTuple

import numpy as np

from motorcade.arrays import Floats, Singles
from motorcade.jit import kernel
from motorcade.radio.cells import LeaderView
from motorcade.radio.observation import AGE_CLIP, COMPLETION_SHARE, urgency
from motorcade.radio.propagation import NOISE_DBM
from motorcade.radio.slots import Allocation, Backlog, Outcome

CAM_TASK, AGE_TASK, TEAM = range(3)
"""The parts of a reward. A platoon's own is the sum of the first two; the global reward is the
platoons' mean of the third."""
PARTS = 3

# The paper gives no values for its kappas, A or F. These lie behind its figures.
_KAPPA_UNSENT, _KAPPA_AGE, _KAPPA_UPDATE, _KAPPA_POWER = 4.95, 0.05, 0.05, 0.5
_TYPICAL_AGE = 1.5
# Followers that hear their leader this much better than the RSU does can be served beneath
# others' updates. Any other CAM will need grants, so its price starts higher.
_QUIET_REACH = 30.0
# Below this gain to the weakest follower, a CAM takes so many grants that each costs more age.
_FAINT_GAIN, _FAINT_STEEPNESS = 30.0, 0.4


class Prices(NamedTuple):
    """In milliseconds of one platoon's age, for one slot."""

    watt: float
    cam: float  # a whole CAM, at an urgency of 1
    steepness: float  # the power of the urgency by which that rises
    highest_cam: float
    loud_surcharge: float  # the share by which it rises for a CAM that would drown updates


@kernel
def paper_rewards(allocation: Allocation, outcome: Outcome, backlog: Backlog) -> Singles:
    """(worlds, platoons, PARTS) after a slot: eqs. 22 and 23, which sum to 15, and eq. 16."""
    worlds, platoons, subchannels = backlog.interference.shape
    out = np.empty((worlds, platoons, PARTS), np.float32)
    for world in range(worlds):
        for own in range(platoons):
            leader = (world, own)
            cam, power = allocation.cam[leader], allocation.power_mw[leader]
            cost = 0.0
            if power > 10**0.1:  # F is the logarithm to base 5 of the power in dBm
                cost = _KAPPA_POWER / math.log(5) * math.log(10 / math.log(10) * math.log(power))
            out[world, own, CAM_TASK] = -_KAPPA_UNSENT * backlog.unsent[leader] - cost * cam
            fresh = _KAPPA_UPDATE * outcome.updated[leader] - _KAPPA_AGE * backlog.age[leader]
            out[world, own, AGE_TASK] = fresh - cost * (not cam)
            # Noise keeps a free subchannel's logarithm finite; the scale is the local rewards'.
            product = 1.0
            for subchannel in range(subchannels):
                product *= backlog.interference[world, own, subchannel]
            mean_dbm = NOISE_DBM + 10 / math.log(10) * math.log(product) / subchannels
            out[world, own, TEAM] = -(mean_dbm + 60) / 60
    return out


@kernel
def cam_prices(view: LeaderView, prices: Prices) -> Floats:
    """(worlds, platoons): what a whole CAM is worth in the coming slot."""
    out: Floats = np.zeros(view.unsent.shape)
    for world in range(len(out)):
        for own in range(out.shape[1]):
            unsent = view.unsent[world, own]
            if unsent > 0:
                price = prices.cam * urgency(unsent, view.slot[world]) ** prices.steepness
                gain = view.mean_weakest[world, own]
                loudness = 1 / (1 + gain / view.mean_rsu[world, own] / _QUIET_REACH)
                faintness = max(_FAINT_GAIN / gain, 1.0) ** _FAINT_STEEPNESS
                price *= 1 + prices.loud_surcharge * loudness * faintness
                out[world, own] = min(price, prices.highest_cam)
    return out


@kernel
def cam_progress(sent: float, left: float) -> float:
    return sent + COMPLETION_SHARE * (sent > 0 and left <= 0)


@kernel
def shaped_rewards(
    allocation: Allocation, outcome: Outcome, backlog: Backlog, cam_price: Floats, watt: float
) -> Singles:
    """(worlds, platoons, PARTS) after a slot. The global reward is the mean of the local ones."""
    worlds, platoons = backlog.age.shape
    out = np.empty((worlds, platoons, PARTS), np.float32)
    for world in range(worlds):
        for own in range(platoons):
            leader = (world, own)
            cam, cost = allocation.cam[leader], watt * allocation.power_mw[leader] / 1000
            earned = cam_price[leader] * cam_progress(outcome.sent[leader], backlog.unsent[leader])
            fresh = _TYPICAL_AGE - min(backlog.age[leader], AGE_CLIP)
            out[world, own, CAM_TASK] = earned - cost * cam
            out[world, own, AGE_TASK] = fresh - cost * (not cam)
            out[world, own, TEAM] = earned + fresh - cost
    return out
