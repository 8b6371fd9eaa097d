"""The networks of Parvini et al.: three continuous outputs, and each platoon its own weights."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from motorcade.errors import InputError
from motorcade.radio.observation import ACTION_SIZE, MAX_POWER_DBM, ONE_HOT
from motorcade_training.networks.layers import perceptron
from motorcade_training.networks.option_actor import power_output


class ContinuousActor(nn.Module):
    """An actor for each platoon, on `paper` observations; or one for the team, `centralised`."""

    def __init__(
        self, layout: Mapping[str, int], hidden: Sequence[int], *, centralised: bool
    ) -> None:
        super().__init__()
        if "platoon" not in layout:
            raise InputError("an actor with continuous outputs needs observation=paper")
        self.platoons, self.centralised = layout["platoon"], centralised
        team = self.platoons if centralised else 1
        sizes = [team * sum(layout.values()), *hidden, team * ACTION_SIZE]
        self.network = perceptron(sizes, None if centralised else self.platoons)

    def forward(self, observations: Tensor) -> Tensor:
        """Outputs (batch, platoons, 3) in -1..1, for whole teams in order."""
        if self.centralised:
            return self.network(observations.flatten(1)).unflatten(1, (self.platoons, -1)).tanh()
        return self.network(observations.transpose(0, 1)).transpose(0, 1).tanh()

    def actions(self, outputs: Tensor) -> Tensor:
        """The task's actions. Power runs from silence through 0 dBm to the limit."""
        power = outputs[..., 2:]
        power = torch.where(power > -1, power_output((power + 1) / 2 * MAX_POWER_DBM), -1.0)
        return torch.cat([outputs[..., :2], power], -1)

    def decide(self, observations: Tensor) -> Tensor:
        if self.centralised:
            return self.actions(self(observations))
        # Leaders may come alone or in any order, so each picks its network by its index.
        rows = observations.flatten(0, 1)
        own = rows[:, -self.platoons :].T[..., None] / ONE_HOT
        outputs = (self.network(rows) * own).sum(0).tanh()
        return self.actions(outputs.view(observations.shape[0], observations.shape[1], -1))


class OwnCritics(nn.Module):
    """A critic for each platoon, of its own observation and outputs: values (batch, platoons)."""

    def __init__(self, features: int, platoons: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.network = perceptron([features + ACTION_SIZE, *hidden, 1], platoons)

    def forward(self, observations: Tensor, outputs: Tensor) -> Tensor:
        return self.network(torch.cat([observations, outputs], -1).transpose(0, 1))[..., 0].T


class JointCritic(nn.Module):
    """A critic of all observations and outputs: values (batch, 1)."""

    def __init__(self, features: int, platoons: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.network = perceptron([platoons * (features + ACTION_SIZE), *hidden, 1])

    def forward(self, observations: Tensor, outputs: Tensor) -> Tensor:
        return self.network(torch.cat([observations, outputs], -1).flatten(1))
