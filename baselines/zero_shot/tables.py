"""Successor features and forward-backward as tables, for finite spaces.

Training solves the TD equations on the transitions exactly, once for each training task. A new
task then takes the best action of any of those policies: generalized policy improvement.
"""

from contextlib import suppress
from typing import Literal, Self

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
MAX_NUMBERS = 100_000_000


class SuccessorTable(ZeroShotPolicy):
    """`successors` is (policies, states, actions, d).

    `backward` is (states, actions, d) for B(s, a), or (states, d) for B of the state arrived in.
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
        shapes = successors.shape[1:], (len(tried), self.dimension)
        if not fits or (backward is not None and backward.shape not in shapes):
            raise ValueError("the tables do not fit the spaces")
        self.successors, self.tried, self.backward = successors, tried.astype(bool), backward
        self._actions = Actions(action_space)

    def features(self, steps: Transitions) -> Floats:
        if self.backward is None:
            raise without_features()
        if self.backward.ndim == 2:
            return self.backward[as_indices(self.observation_space, steps.next_observations)]
        states = as_indices(self.observation_space, steps.observations)
        return self.backward[states, self._actions.encode(steps.actions)]

    def values(self, observations: Batch) -> Floats:
        """Q for the task: the highest F·z of any policy."""
        self._require_task()
        states = as_indices(self.observation_space, observations)
        distinct, back = np.unique(states, return_inverse=True)
        task = (self.task / np.abs(self.task).max()).astype(self.successors.dtype)
        best = np.array([(self.successors[:, at] @ task).max(axis=0) for at in distinct])
        return np.where(self.tried[states], best[back] * np.abs(self.task).max(), -np.inf)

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
    np.add.at(means, model.pairs, features * model.weights[:, None])
    successors = model.successors(means, tasks)
    return SuccessorTable(steps.observation_space, steps.action_space, successors, model.tried)


def tabular_forward_backward(
    steps: Transitions,
    dimension: int | None = None,
    tasks: int | None = None,
    of: Literal["pairs", "arrivals"] = "pairs",
    discount: float = 0.95,
    seed: int = 0,
) -> SuccessorTable:
    """B, of state and action or of the next state, and F for so many z.

    By default, d is the number of such things in `steps`, and there are three z for each.
    B holds the top singular functions of a random walk's successor measure, and is orthonormal
    over `steps`. The F that then solves the forward-backward loss is its successor features.
    """
    model, rng = _Counts(steps, discount), np.random.default_rng(seed)
    tried, space = model.tried, steps.observation_space
    if of not in ("pairs", "arrivals"):
        raise InputError(f"B is of 'pairs' or of 'arrivals', not of {of!r}")
    shape = tried.shape if of == "pairs" else tried.shape[:1]
    where = model.pairs if of == "pairs" else (as_indices(space, steps.next_observations),)
    things, thing, counts = np.unique(
        np.ravel_multi_index(where, shape), return_inverse=True, return_counts=True
    )
    dimension = len(things) if dimension is None else dimension
    tasks = 3 * len(things) if tasks is None else tasks
    if not 1 <= dimension <= len(things) or tasks < 1:
        raise InputError(f"d goes from 1 to the data's {len(things):,} {of}, and tasks from 1 up")
    _check_size(tried.size * max(tasks * dimension, len(things)))
    own = np.zeros((*tried.shape, len(things)))
    np.add.at(own, (*model.pairs, thing), model.weights)
    visits = model.evaluate(own, tried / np.maximum(tried.sum(axis=1, keepdims=True), 1))[tried]
    roots = np.sqrt(counts / len(steps))
    measure = np.sqrt(model.counts[tried])[:, None] * visits / roots
    basis = np.linalg.eigh(measure.T @ measure)[1][:, ::-1][:, :dimension] / roots[:, None]
    goals = rng.permutation(basis)[: tasks // 2]
    drawn = np.vstack([goals, rng.normal(size=(tasks - len(goals), dimension))])
    backward = np.zeros((*shape, dimension))
    backward[np.unravel_index(things, shape)] = basis
    successors = model.successors(own @ basis, drawn)
    policy = SuccessorTable(space, steps.action_space, successors, tried, backward)
    policy.seed = seed
    return policy


def table_if_small(steps: Transitions, seed: int = 0) -> SuccessorTable | None:
    """The most general table that stays within the limits, if there is one."""
    for of in ("pairs", "arrivals"):
        with suppress(InputError):
            return tabular_forward_backward(steps, of=of, seed=seed)
    return None


def _check_size(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise InputError(
            f"the table would hold {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}; "
            "use fewer tasks or features, or a network"
        )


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
        self.tried, self.weights = self.counts > 0, 1 / self.counts[self.pairs]
        self.chances = chances[..., :-1] / np.maximum(self.counts, 1)[..., None]

    def evaluate(self, features: Floats, policy: Floats) -> Floats:
        """The successor features of a policy, which is a chance for each state and action."""
        flow = np.einsum("sa,sat->st", policy, self.chances)
        system = np.eye(len(flow)) - self.discount * flow
        onward = np.linalg.solve(system, np.einsum("sa,sad->sd", policy, features))
        return features + self.discount * self.chances @ onward

    def successors(self, features: Floats, tasks: Floats) -> Floats:
        """Those of the best policy for each task, without repeats."""
        _check_size(len(tasks) * features.size)
        outcomes = max(1, (self.chances > 0).sum(axis=2).max())
        arrivals: Indices = np.argsort(-self.chances, axis=2)[..., :outcomes].copy()
        rules = arrivals, np.take_along_axis(self.chances, arrivals, axis=2)
        rewards = (np.where(self.tried, features @ task, -np.inf) for task in tasks)
        chosen = [best_values(*rules, each, self.discount).argmax(axis=1) for each in rewards]
        one_hot = np.eye(self.tried.shape[1])
        policies = one_hot[np.unique(chosen, axis=0)]
        return np.array([self.evaluate(features, policy).astype(np.float32) for policy in policies])
