"""What is exported for platoon leaders."""

from torch import Tensor, nn


class LeaderPolicy(nn.Module):
    """An actor's `decide`, behind the inputs that every policy has. Leaders form no groups."""

    def __init__(self, actor: nn.Module) -> None:
        super().__init__()
        self.actor = actor

    def forward(
        self,
        observations: Tensor,
        positions: Tensor,
        present: Tensor,
        groups: Tensor,
        regroup: Tensor,
    ) -> tuple[Tensor, Tensor]:
        return self.actor.decide(observations), groups.clone()  # type: ignore[operator]
