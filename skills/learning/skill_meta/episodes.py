"""Episodes in which a policy chooses a skill, and the skill acts for its horizon."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ....envs.tabletop.kinematics import Array, Indices
from .agent import Agent
from .problem import Worlds
from .skills import floats

Chooser = Callable[[Array, Tensor, Tensor], Tensor]  # states, features and log prior to chances


class Episodes(NamedTuple):
    states: Array  # (episodes, choices + 1, state); the last one repeats after the end
    skills: Indices  # (episodes, choices), -1 after the end
    progress: Indices  # (episodes, choices + 1) on each one's own task
    steps: int  # that were simulated


@torch.no_grad()
def run_episodes(
    agent: Agent, worlds: Worlds, tasks: np.ndarray, choose: Chooser, rng: np.random.Generator
) -> Episodes:
    """One episode of each of `tasks`, each in one of `worlds`."""
    problem, skills = agent.problem, agent.skills
    now, runs, steps = worlds.reset(rng), np.arange(len(tasks)), 0
    choices = problem.steps // skills.horizon
    states = np.repeat(now[:, None], choices + 1, axis=1)
    chosen = np.full((len(tasks), choices), -1)
    for index in range(choices):
        features = floats(problem.features(now))
        chances = choose(now, features, skills.log_prior(features)).numpy()
        drawn = (chances / rng.exponential(size=chances.shape)).argmax(axis=1)
        chosen[runs, index] = drawn[runs]
        for _ in range(skills.horizon):
            actions = skills.actions(now[runs]).numpy()[np.arange(len(runs)), drawn[runs]]
            now[runs], steps = worlds.step(actions, runs), steps + len(runs)
            progress = problem.progress(now[runs], tasks[runs])
            if not len(runs := runs[is_open(progress, problem.subgoals)]):
                break
        states[:, index + 1 :] = now[:, None]
        if not len(runs):
            break
    return Episodes(states, chosen, problem.progress(states, tasks[:, None]), steps)


def is_open(progress: Any, subgoals: int) -> Any:
    """Whether a task is neither done nor spoilt, for an array or a tensor."""
    return (progress >= 0) & (progress < subgoals)
