"""A replay buffer for batches of worlds, with multi-step returns."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor


class Batch(NamedTuple):
    now: dict[str, Tensor]  # what was stored, each (batch, ...)
    later: dict[str, Tensor]  # the same, up to `horizon` steps on
    returns: Tensor  # (batch, agents): the discounted rewards in between
    discounts: Tensor  # (batch, agents): the weight of the later value; 0 after a terminal state
    usable: Tensor  # (batch,): 0 where `now` was an episode's last state

    def errors(self, values: Tensor, future: Tensor, agents: slice = slice(None)) -> Tensor:
        """Temporal differences of critics' `values` (..., batch, agents), given the later ones."""
        targets = self.returns[:, agents] + self.discounts[:, agents] * future
        return (targets - values) * self.usable[:, None]


class Replay:
    """A ring of time slots, each holding one step of every world."""

    def __init__(self, capacity: int, worlds: int, horizon: int, discount: float) -> None:
        self._slots = max(capacity // worlds, horizon + 2)
        self._worlds, self._horizon, self._discount = worlds, horizon, discount
        self._store: dict[str, Tensor] = {}
        self._added = 0

    def __len__(self) -> int:
        """Transitions whose returns are complete."""
        return max(min(self._added, self._slots) - self._horizon, 0) * self._worlds

    def add(
        self, fields: Mapping[str, Tensor], rewards: Tensor, terminal: Tensor, ended: Tensor
    ) -> None:
        """Store a state of all worlds, with the rewards and flags of the step that led to it."""
        row = {**fields, "_rewards": rewards, "_alive": ~terminal, "_going": ~ended}
        for name, value in row.items():
            if name not in self._store:
                self._store[name] = value.new_zeros((self._slots, *value.shape))
            self._store[name][self._added % self._slots] = value
        self._added += 1

    def sample(self, size: int) -> Batch:
        device = self._store["_going"].device
        oldest = max(self._added - self._slots, 0) % self._slots
        first = torch.randint(len(self), (size,), device=device) + oldest * self._worlds
        ahead = self._worlds * torch.arange(self._horizon + 1, device=device)
        rows = (first + ahead[:, None]) % (self._slots * self._worlds)  # (horizon + 1, batch)

        def take(name: str, index: Tensor) -> Tensor:
            stored = self._store[name].flatten(0, 1)
            return stored.index_select(0, index.flatten()).unflatten(0, index.shape)

        within = take("_going", rows[:-1]).float().cumprod(0)  # which steps belong to the episode
        powers = self._discount ** torch.arange(self._horizon, device=device)
        returns = (take("_rewards", rows[1:]) * (within * powers[:, None])[..., None]).sum(0)
        hops = within.sum(0)
        last = rows.gather(0, hops.long()[None])[0]
        discounts = (self._discount**hops)[:, None] * take("_alive", last)
        names = [name for name in self._store if not name.startswith("_")]
        now, later = ({name: take(name, index) for name in names} for index in (rows[0], last))
        return Batch(now, later, returns, discounts, within[0])
