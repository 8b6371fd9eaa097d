"""Dual Cooperation Networks: Algorithm 1 of Liu et al., Information Sciences, 2023."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from motorcade.arrays import Singles
from motorcade.config import Count, NonNegative, Positive, Share
from motorcade.policy import NO_GROUP, Contract
from motorcade_training.algorithms import updates
from motorcade_training.algorithms.base import Learner, LearnerSettings, Width
from motorcade_training.algorithms.replay import Batch, Replay
from motorcade_training.networks.cooperation import DcnPolicy, GroupActor, GroupCritic
from motorcade_training.networks.grouping import Grouping, one_hot
from motorcade_training.tasks.base import Step


class DcnSettings(LearnerSettings):
    """The defaults are the `tuned` preset. docs/training.md explains each."""

    groups: Annotated[Count, Field(le=4)] = 2
    neighbours: Count = 1
    regroup_interval: Count = 5
    hidden: Annotated[tuple[Width, ...], Field(min_length=2, max_length=6)] = (128, 128, 64)
    message: Width = 32
    shared_layers: Annotated[int, Field(ge=0)] = 2

    credit: Literal["agent", "team"] = "agent"
    critics: Annotated[Count, Field(le=2)] = 2
    hints: bool = True
    discount: Share = 0.96
    horizon: Annotated[Count, Field(le=32)] = 3
    target_noise: NonNegative = 0.1
    tau: Share = 0.02
    saturation_penalty: NonNegative = 1e-3

    replay: Annotated[Count, Field(le=20_000_000)] = 256_000
    warm_up: Count = 8_000
    batch: Annotated[Count, Field(le=65_536)] = 128
    updates: Count = 1
    actor_interval: Count = 2
    encoder_interval: Count = 16
    actor_rate: Positive = 5e-4
    critic_rate: Positive = 1e-3
    encoder_rate: Positive = 1e-3
    final_rate_share: Share = 0.05
    exploration: NonNegative = 0.3
    final_exploration_share: Share = 0.4
    half_precision: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.shared_layers > len(self.hidden):
            raise ValueError("shared_layers must leave each group a layer of its own")
        if self.message > self.hidden[0]:
            raise ValueError("message cannot be wider than the first hidden layer")
        if self.warm_up + (self.horizon + 1) * self.worlds > self.replay:
            raise ValueError("replay must hold warm_up and horizon + 1 steps of all worlds")
        return self


PAPER = {
    "shared_layers": 0,
    "credit": "team",
    "critics": 1,
    "hints": False,
    "discount": 0.95,
    "horizon": 1,
    "target_noise": 0.0,
    "tau": 0.01,
    "saturation_penalty": 0.0,
    "replay": 1_000_000,
    "batch": 256,
    "actor_interval": 1,
    "encoder_interval": 1,
    "actor_rate": 1e-4,
    "critic_rate": 1e-4,
    "encoder_rate": 1e-4,
    "final_rate_share": 1.0,
    "final_exploration_share": 1.0,
    "half_precision": False,
}


class Dcn(Learner):
    settings_type = DcnSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"tuned": {}, "paper": PAPER}

    def __init__(
        self, settings: DcnSettings, contract: Contract, hint_size: int, device: torch.device
    ) -> None:
        super().__init__(settings, contract, hint_size, device)
        self.settings, self.device = settings, device
        self.regroup_interval = settings.regroup_interval
        features, actions = sum(contract.observation_layout.values()), contract.action_size
        shape = (settings.groups, settings.hidden, settings.message)
        critic_inputs = features + hint_size * settings.hints + actions

        self.grouping = Grouping(features, settings.groups, settings.neighbours)
        self.actor = GroupActor(features, actions, *shape, settings.shared_layers)
        self.critics = nn.ModuleList(
            GroupCritic(critic_inputs, *shape) for _ in range(settings.critics)
        )
        self.target_actor = updates.target_of(self.actor)
        self.target_critics = updates.target_of(self.critics)
        self.to(device)
        self.optimisers = {
            name: updates.adam(self.get_submodule(name))
            for name in ("grouping", "actor", "critics")
        }

        self._replay = Replay(settings.replay, settings.worlds, settings.horizon, settings.discount)
        self._groups = torch.tensor(NO_GROUP, device=device)
        # Bold and timid worlds side by side find both new routes and the last centimetre.
        self._boldness = torch.linspace(0.2, 1.6, settings.worlds, device=device)[:, None, None]
        self._updates = 0

    def policy(self) -> nn.Module:
        return DcnPolicy(self.grouping, self.target_actor)  # the averaged actor is the steadier

    @torch.no_grad()
    def act(self, step: Step, progress: float) -> Singles:
        settings = self.settings
        observations, positions, present, hints, rewards, terminal, age, ended = (
            torch.from_numpy(field).to(self.device) for field in step[:8]
        )
        last_groups = torch.where(age[:, None] == 0, NO_GROUP, self._groups.expand_as(present))
        regroup = age % settings.regroup_interval == 0
        self._groups = self.grouping(observations, positions, present, last_groups, regroup)

        with updates.half_precision(self.device, settings.half_precision):
            actions = torch.tanh(self.actor(observations, self._groups))
        noise = settings.exploration * updates.faded(progress, settings.final_exploration_share)
        actions += noise * self._boldness * torch.randn_like(actions)
        if len(self._replay) < settings.warm_up:  # a held push, since jitter alone goes nowhere
            actions[..., 0] += 0.4 * self._boldness[..., 0]
        actions.clamp_(-1, 1)

        state = {"observations": observations, "positions": positions, "groups": self._groups}
        self._replay.add(state | {"hints": hints, "actions": actions}, rewards, terminal, ended)
        return actions.cpu().numpy()

    def learn(self, progress: float) -> dict[str, Tensor]:
        settings, optimisers = self.settings, self.optimisers
        losses: dict[str, Tensor] = {}
        if len(self._replay) < settings.warm_up:
            return losses
        pace = updates.annealed(progress, settings.final_rate_share)
        for _ in range(settings.updates):
            batch = self._replay.sample(settings.batch)
            self._updates += 1
            if self._updates % settings.encoder_interval == 0:
                now = batch.now
                loss = self.grouping.loss(now["observations"], now["positions"], now["groups"] >= 0)
                losses["encoder"] = updates.descend(
                    optimisers["grouping"], loss, pace * settings.encoder_rate
                )
            loss = self.critic_loss(batch)
            losses["critic"] = updates.descend(
                optimisers["critics"], loss, pace * settings.critic_rate
            )
            if self._updates % settings.actor_interval == 0:
                loss = self.actor_loss(batch)
                losses["actor"] = updates.descend(
                    optimisers["actor"], loss, pace * settings.actor_rate
                )
                updates.soft_update(self.target_actor, self.actor, settings.tau)
                updates.soft_update(self.target_critics, self.critics, settings.tau)
        return losses

    def critic_loss(self, batch: Batch) -> Tensor:
        """Line 14 with `credit=team`: the groups' summed value is fitted to the team's return."""
        now, later, settings = batch.now, batch.later, self.settings
        with updates.half_precision(self.device, settings.half_precision):
            with torch.no_grad():
                actions = torch.tanh(self.target_actor(later["observations"], later["groups"]))
                actions = updates.smoothed(actions, settings.target_noise)
                future = self._values(self.target_critics, later, actions).amin(0)
            values = self._values(self.critics, now, now["actions"])
        errors = batch.errors(values, future)
        if settings.credit == "team":
            errors = (errors[..., None] * one_hot(now["groups"], settings.groups)).sum(-2).sum(-1)
        return errors.square().mean()

    def actor_loss(self, batch: Batch) -> Tensor:
        """Line 15. No message leaves a group, so each actor climbs its own group's value alone."""
        now, settings = batch.now, self.settings
        with updates.half_precision(self.device, settings.half_precision):
            unsquashed = self.actor(now["observations"], now["groups"])
            values = self._values(self.critics[:1], now, torch.tanh(unsquashed))
        return settings.saturation_penalty * unsquashed.square().mean() - values.mean()

    def _values(self, critics: nn.Module, state: dict[str, Tensor], actions: Tensor) -> Tensor:
        """(critics, batch, agents)."""
        knowledge = state["observations"]
        if self.settings.hints:
            knowledge = torch.cat([knowledge, state["hints"]], -1)
        return torch.stack(
            [critic(knowledge, actions, state["groups"]) for critic in critics.children()]
        )
