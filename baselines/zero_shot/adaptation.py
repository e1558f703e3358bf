"""Fast adaptation: a better z from a few episodes. F, B and the actor stay as they are."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ..experience import EnvSource, Transitions, play, vector
from ..policy import Policy
from .network import on_sphere
from .network_policy import SuccessorNetworkPolicy

ROUNDS = 5
STRIDE = 0.5  # of the first turn of z, whose length is 1
RIDGE = 1e-3
CRITIC_SWEEPS = 60
CLIMBS, CLIMB_RATE = 60, 0.1
SOFTNESS = 0.3  # of the softmax over F·z, as a share of the usual gap between actions
TOLERANCE = 0.1  # an action that loses this share of the mean regret still counts as right
MAX_STATES = 1024  # that z is fitted on


def adapt(
    policy: Policy, env: EnvSource, episodes: int = 50, seed: int = 0
) -> SuccessorNetworkPolicy:
    """`policy` is a forward-backward network from `for_rewards`, and `env` pays that reward."""
    if not isinstance(policy, SuccessorNetworkPolicy) or policy.net.backward is None:
        raise InputError("only a forward-backward network adapts")
    if episodes < ROUNDS:
        raise InputError(f"adapting takes {ROUNDS} episodes or more, got {episodes}")
    improve = _by_critic if policy.net.discrete else _by_trial
    return improve(policy, vector(env, episodes // ROUNDS), episodes // ROUNDS, seed)


def _by_critic(
    first: SuccessorNetworkPolicy, env: EnvSource, episodes: int, seed: int
) -> SuccessorNetworkPolicy:
    """Learn what F·z has wrong about the values, and turn z until F·z prefers the right actions.

    After ReLA, in Sikchi et al., "Fast Adaptation with Behavioral Foundation Models" (2025).
    """
    policy, rng, played = first, np.random.default_rng(seed), []
    for at in range(ROUNDS):
        played.append(play(env, partial(policy.explore, rng=rng), episodes, seed + at * episodes))
        states, values = _critic(first, Transitions.joined(played))
        kept = rng.permutation(len(states))[:MAX_STATES]
        policy = _climbed(policy, states[kept], values[kept])
    return policy


def _critic(policy: SuccessorNetworkPolicy, steps: Transitions) -> tuple[Tensor, Tensor]:
    """The states that were seen, and their Q, which is F·z and a linear correction."""
    net, task = policy.net, torch.tensor(policy.task).float()
    both = torch.cat([policy.states(steps.observations), policy.states(steps.next_observations)])
    states, where = both.unique(dim=0, return_inverse=True)
    before, after = where.chunk(2)
    prior = net.successors(net.context(states, on_sphere(task).expand(len(states), -1))) @ task
    basis = torch.cat([net.features(states), states], dim=1).double()
    actions = torch.from_numpy(policy.actions.encode(steps.actions))
    taken = [(actions == action).nonzero()[:, 0] for action in range(prior.shape[1])]
    ridge = RIDGE * basis.shape[1] * torch.eye(basis.shape[1])
    fits = [torch.linalg.solve(x.T @ x + ridge, x.T) for x in (basis[before[r]] for r in taken)]
    rewards = torch.from_numpy(steps.rewards)
    discounts = net.shape.discount * torch.from_numpy(~steps.terminated)
    values = prior.double()
    for _ in range(CRITIC_SWEEPS):
        errors = rewards + discounts * values.amax(dim=1)[after] - prior[before, actions]
        weights = [fit @ errors[rows] for fit, rows in zip(fits, taken, strict=True)]
        values = prior + basis @ torch.stack(weights, dim=1)
    return states, values.float()


def _climbed(
    policy: SuccessorNetworkPolicy, states: Tensor, values: Tensor
) -> SuccessorNetworkPolicy:
    """The z whose actions lose the least by `values`, of those met on the way up a gradient."""
    net, task = policy.net, on_sphere(torch.tensor(policy.task).float()).requires_grad_()
    regrets = values.amax(dim=1, keepdim=True) - values
    regrets /= regrets.mean() + 1e-9
    optimizer, met = torch.optim.Adam([task], CLIMB_RATE), []
    for _ in range(CLIMBS):
        z = on_sphere(task)
        scores = net.successors(net.context(states, z.expand(len(states), -1))) @ z
        met.append((regrets.gather(1, scores.argmax(dim=1)[:, None]).mean().item(), z.detach()))
        chances = (scores / (SOFTNESS * scores.detach().std(dim=1).mean() + 1e-9)).log_softmax(
            dim=1
        )
        optimizer.zero_grad()
        (-(chances - regrets / TOLERANCE).logsumexp(dim=1).mean()).backward()
        optimizer.step()
    best = min(met, key=lambda pair: pair[0])[1].numpy()
    return policy.for_task(_unit(best) * np.linalg.norm(policy.task))


def _by_trial(
    first: SuccessorNetworkPolicy, env: EnvSource, episodes: int, seed: int
) -> SuccessorNetworkPolicy:
    """Turn z away from where the policy ends up unpaid, and keep each turn that earns more.

    A few episodes are too few to learn a critic of continuous actions. Each round has the same
    starts, so that two z differ by more than luck.
    """
    aim, best = _unit(first.task), first
    steps, stride = play(env, first.act, episodes, seed), STRIDE
    for _ in range(ROUNDS - 1):
        late = steps[_second_halves(steps)]
        shortfall = (
            steps.rewards.max() - late.rewards if np.ptp(steps.rewards) else np.ones(len(late))
        )
        astray = _unit(shortfall @ first.features(late))
        candidate = best.for_task(_unit(best.task) + stride * (aim - astray) * astray.any())
        tried = play(env, candidate.act, episodes, seed)
        if tried.rewards.sum() >= steps.rewards.sum():
            best, steps = candidate, tried
        else:
            stride /= 2
    return best


def _second_halves(steps: Transitions) -> np.ndarray:
    lengths = np.bincount(steps.episode)
    return np.arange(len(steps)) >= (lengths.cumsum() - lengths / 2 - 0.5)[steps.episode]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
