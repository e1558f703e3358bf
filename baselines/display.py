"""What a learner shows: its table, its greedy paths and its learning curve."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from ..envs.finite import FiniteEnv
from ..errors import ArmletError
from ..files import StrPath
from ..pictures import picture
from .experience import MAX_EPISODE_STEPS
from .policy import Policy
from .tabular import TablePolicy, expected_return, value_iteration

MAX_ROWS, MAX_PATHS, MAX_WORDS = 120, 6, 40


def table_text(env: gymnasium.Env, policy: TablePolicy) -> str:
    """The rows that were ever updated, with the greedy action's value starred."""
    rows = np.flatnonzero(policy.values.any(axis=1))
    names = _action_names(env) or [str(action) for action in range(policy.values.shape[1])]
    labels = [_label(env, row) for row in rows[:MAX_ROWS].tolist()]
    wide = max(map(len, ["state", *labels]))
    lines = [f"{'state':{wide}}" + "".join(f"{name:>9} " for name in names)]
    for label, values in zip(labels, policy.values[rows], strict=False):
        cells = (f"{x:9.3f}{' *'[at == int(values.argmax())]}" for at, x in enumerate(values))
        lines.append(f"{label:{wide}}{''.join(cells)}")
    lines += [f"... and {len(rows) - MAX_ROWS:,} more rows"] * (len(rows) > MAX_ROWS)
    return "\n".join(line.rstrip() for line in lines)


def greedy_path(env: gymnasium.Env, policy: Policy, **reset: Any) -> tuple[list[str], float]:
    """The actions of one episode, by name, and its return. `reset` goes to the env's."""
    (seen, _), names, path, earned = env.reset(**reset), _action_names(env), [], 0.0
    while len(path) < MAX_EPISODE_STEPS:
        action = policy(seen)
        seen, reward, terminated, truncated, _ = env.step(action)
        path.append(names[action] if names else str(action))
        earned += float(reward)
        if terminated or truncated:
            break
    return path, earned


def path_lines(env: gymnasium.Env, policy: Policy, seed: int = 0) -> Iterator[str]:
    """The greedy path from a few starts."""
    starts: dict[str, Any] = {"the start": None}
    if isinstance(world := env.unwrapped, FiniteEnv):
        states = np.flatnonzero(world.tables.starts)[:MAX_PATHS].tolist()
        starts = {world.label(state): {"state": state} for state in states}
    for label, options in starts.items():
        path, earned = greedy_path(env, policy, seed=seed, options=options)
        rest = f" ... ({len(path):,} steps)" * (len(path) > MAX_WORDS)
        yield f"from {label}: {' '.join(path[:MAX_WORDS])}{rest}; return {earned:g}"


def against_best(env: gymnasium.Env, policy: Policy, discount: float | None = None) -> str | None:
    """How the policy compares with value iteration's, where that can be worked out."""
    try:
        best = value_iteration(env, discount).policy
    except ArmletError:
        return None
    own, most = (expected_return(env, one, discount) for one in (policy, best))
    return f"expected return {own:.4g}, and {most:.4g} by value iteration"


def plot_curve(path: StrPath, curve: np.ndarray, title: str) -> None:
    with picture(path, (7, 4)) as figure:
        axes = figure.subplots()
        axes.plot(*curve.T)
        axes.set(xlabel="steps", ylabel="mean return of training episodes")
        axes.set_title(title, parse_math=False)


def _action_names(env: gymnasium.Env) -> tuple[str, ...]:
    same = env.action_space is env.unwrapped.action_space
    return getattr(env.unwrapped, "action_names", ()) if same else ()


def _label(env: gymnasium.Env, row: int) -> str:
    space, world = env.observation_space, env.unwrapped
    if isinstance(space, gymnasium.spaces.MultiBinary):
        return f"{row:0{gymnasium.spaces.flatdim(space)}b}"
    own = isinstance(world, FiniteEnv) and space is world.observation_space
    return world.label(row) if own else str(row)  # pyright: ignore[reportAttributeAccessIssue]
