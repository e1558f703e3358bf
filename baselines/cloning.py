"""Behaviour cloning: a network that copies the actions in transitions."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from ..errors import InputError
from ..skills.learning.networks import mlp, seeded
from ..skills.learning.training import Run, Schedule, Step, train
from .actions import Actions
from .experience import Transitions
from .network_policy import BARRED, Choices, NetworkPolicy, layers_of, scaled
from .spaces import as_rows

BATCH = 128
SPARSITY = 0.003  # makes a choice rest on few features, which is what a few demos can support


def clone(
    demos: Transitions, updates: int = 1000, hidden: Sequence[int] = (64, 64), seed: int = 0
) -> NetworkPolicy:
    """Cross-entropy for discrete actions, and squared error for a box."""
    space, actions = demos.observation_space, Actions(demos.action_space)
    by_row = isinstance(space, Choices)
    rows = demos.observations if by_row else as_rows(space, demos.observations)
    if not len(rows) or not np.isfinite(rows).all():
        raise InputError("cloning needs at least one step, and finite observations")
    samples = rows[rows[..., 0] > 0] if by_row else rows
    scaling = samples.mean(axis=0), _scale(samples)
    inputs = torch.from_numpy(scaled(rows, *scaling))
    allowed = torch.from_numpy(rows[..., 0] > 0)
    targets = torch.from_numpy(actions.encode(demos.actions))
    with seeded(seed):
        net = mlp([rows.shape[-1], *hidden, 1 if by_row else actions.width])

    def learn(step: Step) -> dict[str, float]:
        at = step.rng.choice(len(inputs), min(BATCH, len(inputs)), replace=False)
        if by_row:
            scores = net(inputs[at][allowed[at]])[:, 0]
            outputs = torch.full(allowed[at].shape, BARRED).masked_scatter(allowed[at], scores)
            penalty = SPARSITY * sum(matrix.abs().sum() for matrix in net.parameters()) / 10
        else:
            outputs, penalty = net(inputs[at]), 0.0
        error = functional.cross_entropy if actions.discrete else functional.mse_loss
        return {"loss": step.descend(error(outputs, targets[at]) + penalty)}

    run = Run(kind="cloning", config={}, command=NetworkPolicy.command, seed=seed)
    train(net, learn, Schedule(steps=updates, learning_rate=1e-2), run)
    policy = NetworkPolicy(space, demos.action_space, layers_of(net), "silu", scaling, by_row)
    policy.seed = seed
    return policy


def _scale(samples: np.ndarray) -> np.ndarray:
    """Flags keep their size: scaling would make a rare one the loudest input."""
    spread = samples.std(axis=0)
    flags = np.isin(samples, (0, 1)).all(axis=0)
    return np.where(flags | (spread < 1e-6), 1, spread).astype(np.float32)
