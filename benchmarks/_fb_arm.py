"""Forward-backward on the arm: bring the hand, or the cube, to a goal and keep it there."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ..baselines.arm_play import GOAL_RADIUS, HAND_HEIGHTS, HELD, CubeEnvs, near
from ..baselines.experience import Transitions, play
from ..baselines.zero_shot.adaptation import ROUNDS, adapt
from ..baselines.zero_shot.network_policy import SuccessorNetworkPolicy
from ..baselines.zero_shot.shipped import MODELS
from ..envs.tabletop.scene import WORK_AREA
from . import Figure, Settings

TEST_SEED = 10**9  # of scenes, far beyond those of the play
STEPS = 40  # eight seconds
MIN_DISTANCE = 0.1  # from the start to the goal
ADAPTING_EPISODES = 50
HARD_GOALS, HARD_EPISODES = 10, 30


def arm_figures(
    model: Callable[[str], SuccessorNetworkPolicy], settings: Settings
) -> Iterator[Figure]:
    count, first = 4 if settings.quick else 300, TEST_SEED * (1 + settings.seed)
    for name, heights in (("reach", HAND_HEIGHTS), ("cube", (0.02, 0.02))):
        policy, envs = model(f"arm-{name}"), CubeEnvs(count, STEPS)
        samples = MODELS[f"arm-{name}"].explore(5 if settings.quick else 200, first + count)
        columns, rng = policy.net.goal, np.random.default_rng(first)
        starts = envs.reset(seed=first)[0][:, columns]
        goals = np.array([_goal_away_from(start, heights, rng) for start in starts])
        tasks = np.array([_for_goal(policy, samples, goal).task for goal in goals])
        steps = play(envs, partial(policy.act, tasks=tasks), count, first)
        seen = steps.next_observations.reshape(count, STEPS, -1)
        misses = np.linalg.norm(seen[..., columns] - goals[:, None], axis=2)
        there, ever = misses[:, -1] < GOAL_RADIUS, (misses < GOAL_RADIUS).any(axis=1)
        note = f"median miss {1000 * np.median(misses[:, -1]):.0f} mm"
        note += f"; still in hand in {seen[:, -1, HELD].sum():.0f}" * (name == "cube")
        yield Figure(f"arm/{name}", there.mean(), f"{there.sum()} of {count} at the end; {note}")
        yield Figure(f"arm/{name}/ever", ever.mean(), f"{ever.sum()} of {count} at some step")
        worst = goals[np.argsort(-misses[:, -1])[: 1 if settings.quick else HARD_GOALS]]
        yield from _adapted(f"arm/{name}", policy, samples, worst, first, settings.quick)


def _adapted(
    name: str,
    model: SuccessorNetworkPolicy,
    samples: Transitions,
    goals: np.ndarray,
    first: int,
    quick: bool,
) -> Iterator[Figure]:
    """Measured in other scenes than those that chose the goals, and than those of adapting."""
    episodes, trials = (ROUNDS, 2) if quick else (ADAPTING_EPISODES, HARD_EPISODES)
    before, after = [], []
    for at, goal in enumerate(goals, 1):
        reward, seed = near(goal, model.net.goal), first + 10_000 * at
        policy = _for_goal(model, samples, goal)
        better = adapt(policy, CubeEnvs(episodes // ROUNDS, STEPS, reward), episodes, seed)
        for shares, one in ((before, policy), (after, better)):
            steps = play(CubeEnvs(trials, STEPS, reward), one.act, trials, seed + episodes)
            shares.append(steps.rewards[steps.last].mean())
    note = f"the {len(goals)} goals that it missed by most, {trials} new scenes each"
    yield Figure(f"{name}/hardest", float(np.mean(before)), note)
    yield Figure(
        f"{name}/hardest/adapted", float(np.mean(after)), f"after {episodes} episodes each"
    )
    yield gap_closed(f"{name}/hardest", before, after)


def gap_closed(name: str, before: Sequence[float], after: Sequence[float]) -> Figure:
    """The share of the way to 1 that adapting went; 0 if there was no way to go."""
    start, end = float(np.mean(before)), float(np.mean(after))
    closed = (end - start) / (1 - start) if start < 1 else 0.0
    worse = sum(late < early - 1e-3 for early, late in zip(before, after, strict=True))
    note = f"from {start:.3f} to {end:.3f}; {worse} of {len(after)} got worse"
    return Figure(f"{name}/gap-closed", closed, note)


def _for_goal(
    model: SuccessorNetworkPolicy, samples: Transitions, goal: np.ndarray
) -> SuccessorNetworkPolicy:
    """z = E[r B], or B of the goal itself where no sample is near it."""
    rewards = near(goal, model.net.goal)(samples.next_observations)
    return model.for_rewards(samples, rewards) if rewards.any() else model.for_goal(goal)


def _goal_away_from(
    start: np.ndarray, heights: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    while True:
        goal = rng.uniform(*np.transpose([*WORK_AREA, heights]))
        if np.linalg.norm(goal - start) >= MIN_DISTANCE:
            return goal
