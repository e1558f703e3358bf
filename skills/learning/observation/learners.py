"""Three ways to learn a policy from demos' states and from its own episodes."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from ....envs.tabletop.kinematics import Array, Indices
from ...watched.states import (
    ACTIONS,
    FEATURES,
    FELT,
    INPUTS,
    MIRROR,
    STATE,
    features,
    policy_inputs,
    symmetric,
)
from ..networks import mlp
from ..on_policy import log_probability, mean_and_log_std, sample_actions, saturation_penalty
from ..ppo import PPO
from ..proximity import ProximityPredictor
from ..training import Step
from .lesson import Lesson
from .practice import REPEAT, Experience

HIDDEN = (64, 64)
BATCH = 256
NOISE = 0.003  # metres, on demos' states: the arm need not copy their every millimetre
_PPO = PPO(discount=0.96, smoothing=0.8, epochs=5, batch=384)


class Learner(nn.Module, ABC):
    def __init__(self, lesson: Lesson) -> None:
        super().__init__()
        self.policy = mlp([INPUTS, *HIDDEN, 2 * ACTIONS])
        first, *_, last = (x.data for x in self.policy.parameters() if x.ndim == 2)
        first[:, FEATURES:] = 0  # cloning has nothing to learn these from
        last *= 0.1
        self._states = np.concatenate(lesson.paths)
        self._following = np.concatenate(
            [x[np.minimum(np.arange(len(x)) + REPEAT, len(x) - 1)] for x in lesson.paths]
        )

    @torch.no_grad()
    def decide(self, states: Array, rng: np.random.Generator) -> Array:
        return sample_actions(symmetric(self.policy(_tensor(policy_inputs(states)))), rng).numpy()

    @abstractmethod
    def learn(self, step: Step, own: Experience) -> None: ...

    def _shown(self, count: int, rng: np.random.Generator) -> tuple[Indices, Array, Array]:
        """Some of the demos' frames, their states, and the states one decision later."""
        rows = rng.integers(len(self._states), size=count)
        side = np.where(rng.random((count, 1)) < 0.5, MIRROR[:STATE], 1)
        noise = rng.normal(0, NOISE, (count, STATE)) * (np.arange(STATE) < STATE - 1)
        return rows, self._states[rows] * side + noise, self._following[rows] * side + noise


class _Reinforced(Learner):
    def __init__(self, lesson: Lesson) -> None:
        super().__init__(lesson)
        self.critic = mlp([INPUTS, *HIDDEN, 1])

    @abstractmethod
    def rewards(self, step: Step, own: Experience) -> Tensor:
        """Bring the reward model up to date, and give each decision's reward."""

    def learn(self, step: Step, own: Experience) -> None:
        seen, actions = _tensor(policy_inputs(own.states)), _tensor(own.actions)
        last = torch.from_numpy(own.last)
        either = seen[torch.arange(len(seen)), torch.randint(2, (len(seen),))]
        advantages = _PPO.fit_critic(step, self.critic, either, self.rewards(step, own), last)

        def judge(rows: Tensor) -> tuple[Tensor, Tensor]:
            outputs = symmetric(self.policy(seen[rows]))
            entropy = mean_and_log_std(outputs)[1].sum(-1).mean()
            other_loss = 0.01 * saturation_penalty(outputs).mean() - 0.015 * entropy
            return log_probability(outputs, actions[rows]), other_loss

        _PPO.improve(step, judge, advantages)


class GoalProximity(_Reinforced):
    """Lee et al., NeurIPS 2021: the reward is the rise in proximity, less the ensemble's doubt."""

    MEMBERS, CAPACITY = 4, 4096
    PENALTY = 0.02  # for each unit of the members' standard deviation
    LENGTH = 25  # a usual demo starts this many of the predictor's steps from its goal

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(lesson)
        self.members = [
            ProximityPredictor(FEATURES, HIDDEN, self.CAPACITY) for _ in range(self.MEMBERS)
        ]
        self.ensemble = nn.ModuleList(self.members)
        # By distance and not by time, which would depend on a demonstrator's pace.
        strides = (np.linalg.norm(np.diff(x, axis=0, append=x[-1:]), axis=1) for x in lesson.paths)
        left = [stride[::-1].cumsum()[::-1] for stride in strides]
        self._steps_left = np.concatenate(left) * self.LENGTH / np.median([x[0] for x in left])

    def rewards(self, step: Step, own: Experience) -> Tensor:
        following, is_first = _features(own.following), step.index == 0
        astray = following[torch.from_numpy(~own.passed)]
        for member in self.members:
            if is_first:
                rows, shown, _ = self._shown(self.CAPACITY, step.rng)
                member.remember(
                    _features(shown), _tensor(self._steps_left[rows]), _all(len(rows), True)
                )
            some = astray[torch.randperm(len(astray))[: self.CAPACITY // 8]]
            member.remember(some, torch.zeros(len(some)), _all(len(some), False))
            member.fit(step, 150 if is_first else 5, BATCH)
        with torch.no_grad():
            before, after = (
                torch.stack([member(x) for member in self.members])
                for x in (_features(own.states), following)
            )
        last, passed = torch.from_numpy(own.last), torch.from_numpy(own.passed)
        proximity = torch.where(last & passed, 1.0, after.mean(0))
        return proximity - before.mean(0) + last * proximity - self.PENALTY * after.std(0)


class GAIfO(_Reinforced):
    """Torabi et al., 2018: the reward is how much a pair of states looks like the demos'.

    It is the logarithm of that chance, since a reward above 0 would pay for never finishing.
    """

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(lesson)
        self.discriminator = mlp([2 * FEATURES, *HIDDEN, 1])

    def rewards(self, step: Step, own: Experience) -> Tensor:
        pairs = _pairs(own.states, own.following)
        labels = torch.arange(2 * BATCH).lt(BATCH).float()
        for _ in range(150 if step.index == 0 else 10):
            shown = _pairs(*self._shown(BATCH, step.rng)[1:])
            logits = self.discriminator(
                torch.cat([shown, pairs[torch.randint(len(pairs), (BATCH,))]])
            )
            loss = nn.functional.binary_cross_entropy_with_logits(logits[:, 0], labels)
            step.descend(loss + 0.01 * logits.square().mean())  # a sure one gives no gradient
        with torch.no_grad():
            return 0.1 * nn.functional.logsigmoid(self.discriminator(pairs)[:, 0])


class BCO(Learner):
    """Torabi et al., IJCAI 2018: clone the actions that an inverse model reads into the demos.

    The inverse model goes on learning from the policy's episodes, as in their BCO(alpha).
    """

    CAPACITY, UPDATES = 30_000, 40
    memory: Tensor  # pairs of states and then the action between them, newest first
    count: Tensor

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(lesson)
        self.inverse = mlp([2 * FEATURES, *HIDDEN, ACTIONS])
        self.register_buffer("memory", torch.zeros(self.CAPACITY, 2 * FEATURES + ACTIONS))
        self.register_buffer("count", torch.tensor(0))

    def learn(self, step: Step, own: Experience) -> None:
        made = np.column_stack([own.actions[:, :3].clip(-1, 1), np.sign(own.actions[:, 3])])
        new = torch.column_stack([_pairs(own.states, own.following), _tensor(made)])
        self.memory.copy_(torch.cat([new, self.memory])[: self.CAPACITY])
        self.count.copy_((self.count + len(new)).clamp(max=self.CAPACITY))
        for rows in self.memory[torch.randint(int(self.count), (self.UPDATES, BATCH))]:
            step.descend((self.inverse(rows[:, :-ACTIONS]) - rows[:, -ACTIONS:]).square().mean())
        for _ in range(self.UPDATES):
            _, states, following = self._shown(BATCH, step.rng)
            inferred = self.inverse(_pairs(states, following)).detach().clamp(-1, 1)
            seen = _tensor(policy_inputs(np.pad(states, ((0, 0), (0, FELT)))))
            seen[..., FEATURES:] = 0
            mean, spread = symmetric(self.policy(seen)).chunk(2, dim=-1)
            # The spread stays as it began, so that the inverse model keeps seeing varied actions.
            step.descend((mean - inferred).square().mean() + spread.square().mean())


def _features(states: Array) -> Tensor:
    return _tensor(features(states))


def _pairs(states: Array, following: Array) -> Tensor:
    before = _features(states)
    return torch.column_stack([before, _features(following) - before])


def _tensor(values: Array) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _all(count: int, value: bool) -> Tensor:
    return torch.full((count,), value)
