"""A model-based policy gradient for `cv2x`, with the simulator in place of a critic.

In each slot the simulator tells what every leader's every option would do for the team, given
what the others chose. That is COMA's counterfactual advantage, exact and for one slot; prices
for an update and for CAM progress stand for the slots that follow. The actor sees none of it.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from motorcade.arrays import Singles
from motorcade.config import NonNegative, Positive, Share
from motorcade.policy import Contract
from motorcade.radio.observation import AGE_CLIP
from motorcade_training.algorithms import updates
from motorcade_training.algorithms.base import Hidden, Learner, LearnerSettings
from motorcade_training.networks.leader_policy import LeaderPolicy
from motorcade_training.networks.option_actor import OptionActor, Options, sample_options
from motorcade_training.tasks.base import Step, Task
from motorcade_training.tasks.cv2x import Cv2x

_WAIT_RATE = 0.02
_WAIT_DISCOUNT = 0.8


class LookaheadSettings(LearnerSettings):
    """docs/radio-training.md explains each."""

    hidden: Hidden = (128, 128)
    table_updates: Annotated[int, Field(ge=0)] = 1000
    actor_rate: Positive = 4e-3
    final_rate_share: Share = 0.02
    entropy: NonNegative = 0.05
    final_entropy_share: Share = 0.05
    power_noise_db: Positive = 1.2
    final_exploration_share: Annotated[Share, Field(gt=0)] = 0.1
    revival: Share = 0.003


class Lookahead(Learner):
    settings_type = LookaheadSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"tuned": {}}
    waits: Tensor
    """By rank: the slots for which an age lasts if this slot brings no update."""
    updates_done: Tensor

    def __init__(
        self, settings: LookaheadSettings, contract: Contract, hint_size: int, device: torch.device
    ) -> None:
        super().__init__(settings, contract, hint_size, device)
        self.settings, self.device = settings, device
        self.actor = OptionActor(contract.observation_layout, settings.hidden)
        self.register_buffer("waits", torch.ones(self.actor.platoons))
        self.register_buffer("updates_done", torch.tensor(0))
        self.to(device)
        self.optimisers = {"actor": updates.adam(self.actor)}

    def attach(self, task: Task) -> None:
        assert isinstance(task, Cv2x)
        self._task = task

    def policy(self) -> nn.Module:
        return LeaderPolicy(self.actor)

    def act(self, step: Step, progress: float) -> Singles:
        settings, actor = self.settings, self.actor
        observations = torch.from_numpy(step.observations).to(self.device)
        options = actor(observations, int(self.updates_done) < settings.table_updates)
        with torch.no_grad():
            noise = torch.randn_like(options.dbm)
            noise_db = settings.power_noise_db * updates.faded(
                progress, settings.final_exploration_share
            )
            # Each option is tried a little louder and a little quieter, which gives its slope.
            dbm = torch.cat([options.dbm + noise_db * noise, options.dbm - noise_db * noise], -1)
            numbers = torch.arange(actor.count, device=self.device).repeat(2).expand_as(dbm)
            candidates = actor.actions(numbers, dbm)
            chosen = sample_options(options.logits, 0.0)[..., None, None].expand(-1, -1, 1, 3)
            actions = candidates.gather(2, chosen)[:, :, 0].cpu().numpy()
            worth = self._update_worth(actor.ranks(observations)).double().cpu().numpy()
            gains = self._task.what_if(actions, candidates.cpu().numpy(), worth)
            louder, quieter = torch.from_numpy(gains).to(self.device).chunk(2, -1)
            slopes = (louder - quieter) * noise / (2 * noise_db)
        entropy = settings.entropy * updates.faded(progress, settings.final_entropy_share)
        self._loss = self._surrogate(options, (louder + quieter) / 2, slopes, entropy)
        return actions

    def learn(self, progress: float) -> dict[str, Tensor]:
        rate = self.settings.actor_rate * updates.annealed(progress, self.settings.final_rate_share)
        self.updates_done += 1
        return {"actor": updates.descend(self.optimisers["actor"], self._loss, rate)}

    def _update_worth(self, ranks: Tensor) -> Tensor:
        """(worlds, platoons): the age that an update removes, times how long it would last."""
        age = torch.from_numpy(self._task.cells.backlog.age).to(ranks)
        # Those with an age above 1 have just gone without an update, at their former rank.
        shift = self.actor.subchannels
        missed = (ranks * (age > 1)[..., None]).mean((0, 1)).roll(shift) * self.actor.platoons
        self.waits.lerp_(1 + _WAIT_DISCOUNT * (missed * self.waits).roll(shift), _WAIT_RATE)
        return age.clamp(max=AGE_CLIP) * (ranks @ self.waits)

    def _surrogate(self, options: Options, gains: Tensor, slopes: Tensor, entropy: float) -> Tensor:
        """A loss whose gradient is the expected gain's, with a bonus for entropy."""
        revival = self.settings.revival
        with torch.no_grad():
            log_chances = options.logits.log_softmax(-1)
            chances = log_chances.exp()
            gains = gains - entropy * log_chances.clamp(min=-10.0)
            gains -= (chances * gains).sum(-1, keepdim=True)
            # A softmax never recovers an option that it has ruled out, as at a rare deadline.
            pushes = gains * (chances + revival * (gains > 0.5))
            pushes -= chances * pushes.sum(-1, keepdim=True)
        objective = pushes * options.logits + (chances + 0.02) * slopes * options.dbm
        return options.overshoot() - objective.sum(-1).mean()
