"""Acting on a learned F, with generalized policy improvement."""

from dataclasses import asdict, replace
from typing import Self

import numpy as np
import torch
from gymnasium import Space
from numpy.typing import ArrayLike
from torch import Tensor

from ...skills.learning.networks import load_into, to_arrays
from ...weights import Weights
from ..actions import Actions
from ..experience import Transitions
from ..policy import Stored
from ..spaces import Batch, as_rows, width
from .network import Shape, SuccessorNetwork, on_sphere
from .policy import Floats, ZeroShotPolicy, checked, without_features


class SuccessorNetworkPolicy(ZeroShotPolicy):
    """It takes the action that is best for `task` among its policies for `task` and `others`."""

    kind = "policy/successor-network"

    def __init__(
        self, observation_space: Space, action_space: Space, net: SuccessorNetwork
    ) -> None:
        super().__init__(observation_space, action_space, net.shape.dimension)
        self.net, self.actions = net.requires_grad_(False), Actions(action_space)
        self.others: Floats = np.zeros((0, self.dimension))

    def states(self, observations: Batch) -> Tensor:
        return self.net.scaled(torch.from_numpy(as_rows(self.observation_space, observations)))

    def features(self, steps: Transitions) -> Floats:
        return self.embed(steps.next_observations)

    def embed(self, observations: Batch) -> Floats:
        """B of each observation, which is also the task of getting there and staying."""
        if self.net.backward is None:
            raise without_features()
        return self.net.features(self.states(observations)).numpy()

    def for_goal(self, goal: ArrayLike) -> Self:
        """z = B(goal). `goal` is the goal columns' values, or an observation if B reads it all."""
        if self.net.shape.goal is None:
            return self.for_task(self.embed(self.batch_of(goal))[0])
        if self.net.backward is None:
            raise without_features()
        row = self.net.centre.clone()
        row[self.net.goal] = torch.tensor(checked(goal, "the goal", len(self.net.goal))).float()
        return self.for_task(self.net.features(self.net.scaled(row[None]))[0].numpy())

    def act(self, observations: Batch, tasks: Floats | None = None) -> np.ndarray:
        """`tasks` gives each observation one of its own."""
        if tasks is None:
            self._require_task()
        states = self.states(observations)
        wanted = on_sphere(torch.tensor(self.task if tasks is None else tasks).float())
        wanted = wanted.expand(len(states), -1)
        others = on_sphere(torch.tensor(self.others).float()).expand(len(states), -1, -1)
        followed = torch.cat([wanted[:, None], others], dim=1)  # (rows, policies, d)
        context = self.net.context(
            states.repeat_interleave(followed.shape[1], dim=0), followed.flatten(0, 1)
        )
        proposed = None if self.net.discrete else self.net.action(context)
        successors = self.net.successors(context, proposed).unflatten(0, followed.shape[:2])
        values = torch.einsum("rp...d,rd->rp...", successors, wanted)
        if proposed is None:
            return self.actions.decode(values.amax(dim=1).numpy())
        best = torch.arange(len(states)) * followed.shape[1] + values.argmax(dim=1)
        return self.actions.decode(proposed[best].numpy())

    def _stored(self) -> Stored:
        arrays = to_arrays(self.net) | {"task": self.task, "others": self.others}
        return asdict(self.net.shape), arrays

    @classmethod
    def _restored(cls, observation_space: Space, action_space: Space, weights: Weights) -> Self:
        arrays = dict(weights.arrays)
        task, others = arrays.pop("task"), arrays.pop("others")
        with torch.device("meta"):  # a file's settings must not ask for more memory than it holds
            net = SuccessorNetwork(
                width(observation_space), Actions(action_space), weights.config_as(Shape)
            )
        load_into(net.to_empty(device="cpu"), replace(weights, arrays=arrays))
        policy = cls(observation_space, action_space, net).for_task(task)
        if len(others):
            policy.others = checked(others, f"{weights.source}: others", None, policy.dimension)
        return policy
