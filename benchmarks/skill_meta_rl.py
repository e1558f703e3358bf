"""How fast SiMPL and its two baselines learn unseen tasks whose rewards are sparse."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from ..skills.learning.skill_meta.adaptation import Adaptation
from ..skills.learning.skill_meta.catalog import PROBLEMS, problem_named, shipped_weights
from ..skills.learning.skill_meta.meta_training import Recipe, agent_from, meta_train
from ..weights import load_weights
from ..workers import spread
from . import Figure, Settings

TRIES = {"maze": 3, "arm": 1}  # adaptations to each task, from scratch
MAZE_EPISODES, TESTS = 20, 10
ARM_EPISODES, STREAK = 60, 3


def run(settings: Settings) -> Iterator[Figure]:
    jobs = [(name, with_skills) for name in PROBLEMS for with_skills in (True, False)]
    measure = partial(_figures, seed=settings.seed, retrain=settings.retrain, quick=settings.quick)
    values = {}
    for figures in spread(settings.workers, measure, *zip(*jobs, strict=True)):
        values |= {figure.name: figure.value for figure in figures}
        yield from figures
    better = min(values["arm/episodes/spirl"], values["arm/episodes/no-skills"])
    yield Figure("arm/episodes-ratio", values["arm/episodes"] / better, "to the better baseline's")


def _figures(name: str, with_skills: bool, seed: int, retrain: bool, quick: bool) -> list[Figure]:
    torch.set_num_threads(1)
    problem, recipe = problem_named(name), Recipe(with_skills=with_skills)
    if retrain or not with_skills:  # that baseline's weights do not ship
        weights = meta_train(problem, recipe.scaled(0.002) if quick else recipe, seed)
    else:
        weights = load_weights(shipped_weights(name))
    agent = agent_from(problem, weights)
    tasks = problem.unseen[:2] if quick else np.repeat(problem.unseen, TRIES[name], axis=0)
    methods = {"": True, "/spirl": False} if with_skills else {"/no-skills": True}
    measure = _in_the_maze if name == "maze" else _on_the_arm
    return [
        measure(Adaptation(agent, tasks, seed, meta), label, quick)
        for label, meta in methods.items()
    ]


def _in_the_maze(adaptation: Adaptation, label: str, quick: bool) -> Figure:
    for _ in range(1 if quick else MAZE_EPISODES):
        adaptation.practise()
    rates = np.mean([adaptation.test() for _ in range(1 if quick else TESTS)], axis=0)
    note = f"of {TESTS} episodes after each of {len(rates)} adaptations; ± {_error(rates):.2f}"
    return Figure(f"maze/{MAZE_EPISODES}-episodes{label}", float(rates.mean()), note)


def _on_the_arm(adaptation: Adaptation, label: str, quick: bool) -> Figure:
    """The episode that begins the first streak of successes; the limit, if there is none."""
    limit = STREAK if quick else ARM_EPISODES
    solved = [adaptation.practise() for _ in range(STREAK - 1)]
    streaks = np.zeros((0, len(solved[0])), bool)
    while len(streaks) < limit and not streaks.any(axis=0).all():
        solved.append(adaptation.practise())
        streaks = sliding_window_view(np.array(solved), STREAK, axis=0).sum(axis=2) == STREAK
    learned = np.asarray(streaks.any(axis=0))
    needed = np.where(learned, np.argmax(streaks, axis=0) + 1, limit)
    note = f"± {_error(needed):.1f}; {learned.sum()} of {len(needed)} within the limit of {limit}"
    return Figure(f"arm/episodes{label}", float(needed.mean()), note)


def _error(values: np.ndarray) -> float:
    """The standard error of their mean."""
    return float(values.std(ddof=1) / np.sqrt(len(values)))
