"""One car's use of a team policy: it groups only the peers that it hears, and takes its own row."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from motorcade.arrays import Floats, Integers, Pose, Singles
from motorcade.driving import observation
from motorcade.driving.contract import POLICY_STEP
from motorcade.driving.trackers import Action
from motorcade.messages import PeerState
from motorcade.policy import NO_GROUP, PolicyInput
from motorcade.world.bicycle import decode_action
from motorcade.world.vehicle import SPEED, Vehicle

Act = Callable[[PolicyInput], tuple[Singles, Integers]]

NO_OBSERVATION = np.zeros(0, np.float32)


class Pilot:
    def __init__(self, act: Act, regroup_interval: int, parking: bool, vehicle: Vehicle) -> None:
        self._act, self._parking, self._vehicle = act, parking, vehicle
        self._regroup_seconds = regroup_interval * POLICY_STEP
        self.rest()

    def rest(self) -> None:
        """Leave the team until the next decision."""
        self.observation, self.group, self._grouped = NO_OBSERVATION, NO_GROUP, -math.inf

    def decide(
        self,
        state: Floats,
        goal: Pose,
        discs: Floats,
        peers: Floats,
        messages: Sequence[PeerState],
        now: float,
    ) -> Action | None:
        """None if the policy's output is not finite. `peers` (n, PEER_SIZE) are the `messages`'."""
        own = np.empty(observation.SIZE, np.float32)
        observation.observe(own, state, np.array(goal), self._parking, discs, peers, self._vehicle)
        team = [
            (message.observation, row[:2], message.group)
            for message, row in zip(messages, peers, strict=True)
            if len(message.observation) == len(own) and math.isfinite(message.observation.sum())
        ]
        observations, positions, groups = zip((own, state[:2], self.group), *team, strict=True)
        regroup = now - self._grouped > self._regroup_seconds - 0.01
        actions, new_groups = self._act(
            PolicyInput(
                observations=np.array([observations]),
                positions=np.array([positions], np.float32),
                present=np.ones((1, len(groups)), np.bool_),
                groups=np.array([groups]),
                regroup=np.array([regroup]),
            )
        )
        self.observation, self.group = own, int(new_groups[0, 0])
        self._grouped = now if regroup else self._grouped
        throttle, turn = actions[0, 0].tolist()
        if not math.isfinite(throttle + turn):
            return None
        return Action(*decode_action(throttle, turn, state[SPEED], POLICY_STEP, self._vehicle))
