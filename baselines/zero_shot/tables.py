"""Successor features and forward-backward as tables, for finite spaces.

Training solves the TD equations on the transitions exactly, once for each training task. A new
task then takes the best action of any of those policies: generalized policy improvement.
"""

from typing import Self

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike

from ...envs.finite import END
from ...errors import InputError
from ...weights import Weights
from ..actions import Actions
from ..experience import Transitions
from ..policy import Stored
from ..spaces import Batch, Indices, as_indices
from ..tabular import best_values, table_shape
from .policy import Floats, ZeroShotPolicy, checked, without_features

MAX_STATES = 2000  # each policy is a dense linear system
MAX_PAIRS = 4000  # of states and actions, in forward-backward
MAX_NUMBERS = 100_000_000


class SuccessorTable(ZeroShotPolicy):
    """`successors` is (policies, states, actions, d), and `backward` (states, actions, d).

    An action that the data never took in a state is not `tried`, and is never chosen there.
    """

    kind = "policy/successor-table"

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        successors: Floats,
        tried: np.ndarray,
        backward: Floats | None = None,
    ) -> None:
        super().__init__(observation_space, action_space, successors.shape[-1])
        fits = successors.shape[1:-1] == tried.shape == table_shape(observation_space, action_space)
        if not fits or (backward is not None and backward.shape != successors.shape[1:]):
            raise ValueError("the tables do not fit the spaces")
        self.successors, self.tried, self.backward = successors, tried.astype(bool), backward
        self._actions = Actions(action_space)

    def features(self, steps: Transitions) -> Floats:
        if self.backward is None:
            raise without_features()
        states = as_indices(self.observation_space, steps.observations)
        return self.backward[states, self._actions.encode(steps.actions)]

    def values(self, observations: Batch) -> Floats:
        """Q for the task: the highest F·z of any policy."""
        self._require_task()
        states = as_indices(self.observation_space, observations)
        distinct, back = np.unique(states, return_inverse=True)
        best = np.array([(self.successors[:, at] @ self.task).max(axis=0) for at in distinct])
        return np.where(self.tried[states], best[back], -np.inf)

    def act(self, observations: Batch) -> np.ndarray:
        return self._actions.decode(self.values(observations))

    def _stored(self) -> Stored:
        arrays = {"successors": self.successors, "tried": self.tried, "task": self.task}
        return {}, arrays | ({} if self.backward is None else {"backward": self.backward})

    @classmethod
    def _restored(cls, observation_space: Space, action_space: Space, weights: Weights) -> Self:
        arrays = weights.arrays
        tables = arrays["successors"], arrays["tried"], arrays.get("backward")
        return cls(observation_space, action_space, *tables).for_task(arrays["task"])


def tabular_successor_features(
    steps: Transitions, features: ArrayLike, tasks: ArrayLike | None = None, discount: float = 0.95
) -> SuccessorTable:
    """ψ of the best policy for each of `tasks`; by default, for seeking or shunning one feature."""
    features, model = checked(features, "features", len(steps), None), _Counts(steps, discount)
    axes = np.eye(features.shape[1])
    tasks = checked(np.vstack([axes, -axes]) if tasks is None else tasks, "tasks", None, len(axes))
    means = np.zeros((*model.tried.shape, len(axes)))
    np.add.at(means, model.pairs, features / model.counts[model.pairs][:, None])
    successors = model.successors(means, tasks)
    return SuccessorTable(steps.observation_space, steps.action_space, successors, model.tried)


def tabular_forward_backward(
    steps: Transitions,
    dimension: int | None = None,
    tasks: int = 1000,
    discount: float = 0.95,
    seed: int = 0,
) -> SuccessorTable:
    """B(s, a), and F for so many random z. By default d is the number of pairs in `steps`.

    B holds the top singular functions of a random walk's successor measure, and is orthonormal
    over `steps`. For such a B, the F that solves the forward-backward loss is its successor features.
    """
    model, rng = _Counts(steps, discount), np.random.default_rng(seed)
    tried, shares = model.tried, model.counts[model.tried] / len(steps)
    dimension = len(shares) if dimension is None else dimension
    if not 1 <= dimension <= len(shares) <= MAX_PAIRS or tasks < 1:
        raise InputError(
            f"d must be from 1 to the {len(shares):,} pairs of state and action in the data, which "
            f"must be at most {MAX_PAIRS:,}, and there must be a task"
        )
    own = np.zeros((*tried.shape, len(shares)))
    own[tried] = np.eye(len(shares))
    visits = model.evaluate(own, tried / np.maximum(tried.sum(axis=1, keepdims=True), 1))[tried]
    roots = np.sqrt(shares)
    backward = np.zeros((*tried.shape, dimension))
    backward[tried] = (np.linalg.svd(roots[:, None] * visits / roots)[2][:dimension] / roots).T
    goals = rng.permutation(backward[tried])[: tasks // 2]
    drawn = np.vstack([goals, rng.normal(size=(tasks - len(goals), dimension))])
    successors = model.successors(backward, drawn)
    policy = SuccessorTable(steps.observation_space, steps.action_space, successors, tried, backward)
    policy.seed = seed
    return policy


class _Counts:
    """How often each state and action led to each next state."""

    def __init__(self, steps: Transitions, discount: float) -> None:
        states, actions = table_shape(steps.observation_space, steps.action_space)
        if states > MAX_STATES or not 0 <= discount < 1:
            raise InputError(
                f"these tables take up to {MAX_STATES:,} states (there are {states:,}), "
                f"and a discount from 0 to below 1 (it is {discount})"
            )
        self.discount, space = float(discount), steps.observation_space
        self.pairs = (
            as_indices(space, steps.observations),
            Actions(steps.action_space).encode(steps.actions),
        )
        arrivals = np.where(steps.terminated, END, as_indices(space, steps.next_observations))
        chances = np.zeros((states, actions, states + 1))  # the last is END
        np.add.at(chances, (*self.pairs, arrivals), 1)
        self.counts = chances.sum(axis=2)
        self.tried = self.counts > 0
        self.chances = chances[..., :-1] / np.maximum(self.counts, 1)[..., None]

    def evaluate(self, features: Floats, policy: Floats) -> Floats:
        """The successor features of a policy, which is a chance for each state and action."""
        flow = np.einsum("sa,sat->st", policy, self.chances)
        system = np.eye(len(flow)) - self.discount * flow
        onward = np.linalg.solve(system, np.einsum("sa,sad->sd", policy, features))
        return features + self.discount * self.chances @ onward

    def successors(self, features: Floats, tasks: Floats) -> Floats:
        """Those of the best policy for each task, without repeats."""
        if len(tasks) * features.size > MAX_NUMBERS:
            raise InputError(f"the table would hold over {MAX_NUMBERS:,} numbers; use fewer tasks")
        outcomes = max(1, (self.chances > 0).sum(axis=2).max())
        arrivals: Indices = np.argsort(-self.chances, axis=2)[..., :outcomes].copy()
        rules = arrivals, np.take_along_axis(self.chances, arrivals, axis=2)
        rewards = (np.where(self.tried, features @ task, -np.inf) for task in tasks)
        chosen = [best_values(*rules, each, self.discount).argmax(axis=1) for each in rewards]
        one_hot = np.eye(self.tried.shape[1])
        return np.array([self.evaluate(features, one_hot[x]) for x in np.unique(chosen, axis=0)])
