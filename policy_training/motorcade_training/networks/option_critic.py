"""A critic of leaders' options, with one set of weights for all platoons."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from motorcade.radio.observation import (
    DB_PER_UNIT,
    FOLLOWER_ZERO_DB,
    MAX_POWER_DBM,
    MIN_POWER_DBM,
    RSU_ZERO_DB,
)
from motorcade_training.networks.layers import perceptron
from motorcade_training.networks.option_actor import UPDATE_THRESHOLD_DB

_NEPERS_PER_DB = math.log(10) / 10
_OWN_EFFECTS, _SHARED_EFFECTS = 6, 5


class OptionCritic(nn.Module):
    """Values (batch, platoons) of choices (batch, platoons, options + 1): a one-hot, then dBm.

    It is told what a choice means on its subchannel, such as the level at the RSU. A `joint`
    critic is also told what the other leaders do there. The paper's critics have no such help.
    """

    def __init__(self, layout: Mapping[str, int], hidden: Sequence[int], *, joint: bool) -> None:
        super().__init__()
        self.subchannels, self.joint = layout["rsu"], joint
        inputs = sum(layout.values()) + self.subchannels + _OWN_EFFECTS + _SHARED_EFFECTS * joint
        self.network = perceptron([inputs, *hidden, 1])

    def forward(self, observations: Tensor, choices: Tensor) -> Tensor:
        count = self.subchannels
        _, updating, sending, dbm = choices.split([1, count, count, 1], -1)
        used, dbm = updating + sending, dbm.clamp(MIN_POWER_DBM, MAX_POWER_DBM)
        update, cam = updating.sum(-1, keepdim=True), sending.sum(-1, keepdim=True)

        def level_db(first: int, zero_db: float) -> Tensor:
            gain = (observations[..., first : first + count] * used).sum(-1, keepdim=True)
            return dbm + gain * DB_PER_UNIT + zero_db

        at_rsu, at_follower = level_db(0, RSU_ZERO_DB), level_db(count, FOLLOWER_ZERO_DB)
        on_air, margin = update + cam, at_rsu - UPDATE_THRESHOLD_DB
        watts = on_air * torch.exp((dbm - 30) * _NEPERS_PER_DB)
        effects = [used, update, cam, watts, on_air * at_rsu / 20, cam * at_follower / 20]
        effects.append(update * torch.tanh(margin / 2))
        if self.joint:
            heard = on_air * torch.exp(at_rsu * _NEPERS_PER_DB)
            rivals = (used @ used.transpose(1, 2)) * (1 - torch.eye(used.shape[1]).to(used))
            others = rivals @ torch.cat([update, cam, 1000 * watts, heard], -1)
            decibels = torch.log1p(others[..., 2:]) / _NEPERS_PER_DB
            clear = update * torch.tanh((margin - decibels[..., 1:]) / 2)
            effects += [others[..., :2], decibels / 20, clear]
        return self.network(torch.cat([observations, *effects], -1))[..., 0]
