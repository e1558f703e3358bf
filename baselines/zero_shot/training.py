"""Learn forward-backward, or successor features, from transitions with no rewards."""

from dataclasses import asdict, replace

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...files import StrPath
from ...skills.learning.networks import seeded
from ...skills.learning.training import Run, train
from ..experience import Transitions
from ..spaces import as_rows
from .learners import ForwardBackwardLearner, Learner, SuccessorLearner
from .network_policy import SuccessorNetworkPolicy
from .policy import checked
from .recipe import Recipe


def train_forward_backward(
    steps: Transitions,
    recipe: Recipe | None = None,
    seed: int = 0,
    output: StrPath | None = None,
    command: str = SuccessorNetworkPolicy.command,
) -> SuccessorNetworkPolicy:
    """With an `output`, a stopped run goes on from its checkpoint, and the policy is saved."""
    recipe = recipe or Recipe()
    rows = as_rows(steps.observation_space, steps.next_observations)
    if recipe.shape.backward_hidden is None:
        raise InputError("forward-backward learns B, so backward_hidden cannot be None")
    if recipe.shape.goal is None:  # n states have no more than n orthogonal features
        dimension = min(recipe.shape.dimension, len(np.unique(rows[:100_000], axis=0)))
        recipe = replace(recipe, shape=replace(recipe.shape, dimension=dimension))
    with seeded(seed):
        learner = ForwardBackwardLearner(steps, recipe)
    return _trained(learner, steps, seed, output, command)


def train_successor_features(
    steps: Transitions,
    features: ArrayLike,
    tasks: ArrayLike | None = None,
    recipe: Recipe | None = None,
    seed: int = 0,
    output: StrPath | None = None,
) -> SuccessorNetworkPolicy:
    """ψ(s, a, w) for the `features` φ of each step, one a row.

    It learns every w, or with `tasks` those near them, and then also improves on their policies.
    """
    recipe, features = recipe or Recipe(), checked(features, "features", len(steps), None)
    shape = replace(recipe.shape, dimension=features.shape[1], backward_hidden=None)
    tasks = None if tasks is None else checked(tasks, "tasks", None, shape.dimension)
    with seeded(seed):
        learner = SuccessorLearner(steps, replace(recipe, shape=shape), features, tasks)
    return _trained(learner, steps, seed, output, SuccessorNetworkPolicy.command)


def _trained(
    learner: Learner, steps: Transitions, seed: int, output: StrPath | None, command: str
) -> SuccessorNetworkPolicy:
    config = asdict(learner.recipe) | {"data": learner.digest()}
    run = Run(kind=learner.name, config=config, command=command, seed=seed)
    train(learner, learner.learn, learner.recipe.schedule, run, output)
    policy = SuccessorNetworkPolicy(steps.observation_space, steps.action_space, learner.net)
    policy.command, policy.seed, policy.others = command, seed, learner.known_tasks()
    if output is not None:
        policy.save(output)  # in place of the learner, whose target network is of no more use
    return policy
