"""Adapt one skill to a changed arm: from a few demos, or from the rewards of a few trials."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ....envs.tabletop.demo import Demo
from ....envs.tabletop.kinematics import Array
from ....envs.tabletop.scene import Scene
from ....errors import InputError, JobError, suggest
from ....weights import Weights
from ... import encoding
from ...encoding import SKILLS, UNIT
from ...learned import KIND, skill_from
from ...practice import practise
from ...protocol import Command, Observation
from ..networks import to_arrays
from ..task_network import Examples
from ..training import Run, Schedule, Step, train
from .demos import rows_from_demos
from .model import SkillModel, examples_of, soft_norm
from .training import model_from

FINISH_STEPS = 300
FINISH_RATE = 0.01
FINISH_BATCH = 512
# The price of errors that vary over the table. Noisy demos suggest such errors too readily.
DEMO_EVENNESS, TRIAL_EVENNESS = 0.2, 0.01
BEND = 5.0  # an error that curves over the table is this much dearer than one that slopes
TRIALS, TRIAL_ROUNDS = 20, 2
TRIAL_STEPS = 40  # a trial that has not ended by then is cut short
EXPLORATION = (0.004, 0.004, 0.004, 0.0, 0.02)  # of each part of an action

RowLoss = Callable[[Tensor, Tensor], Tensor]  # from corrections and targets to a loss for each row


class Change(NamedTuple):
    """The share of a skill's tries that succeed, before and after it is adapted."""

    skill: str
    before: float
    after: float


def adapt_skills(
    weights: Weights,
    skills: Sequence[str],
    scenes: Sequence[Scene],
    demos: Sequence[Demo] = (),
    *,
    trials: int = TRIALS,
    tests: int = 100,
    seed: int = 0,
) -> tuple[Weights, list[Change]]:
    """Adapt each of `skills` from `demos` or, if there are none, from `trials` in `scenes`."""
    for skill in skills:
        if skill not in SKILLS:
            raise InputError(f"unknown skill {skill!r}; {suggest(skill, SKILLS)}")
    tested = list(islice(cycle(scenes), tests))

    def success(weights: Weights, skill: str) -> float:
        rng = np.random.default_rng([seed, 1])  # the same starts each time, and not the trials'
        return float(practise(skill, skill_from(weights, skill), tested, rng).mean())

    changes = []
    for skill in dict.fromkeys(skills):
        before = success(weights, skill)
        if demos:
            weights = adapt_from_demos(weights, skill, demos, seed)
        else:
            weights = adapt_from_trials(weights, skill, scenes, trials, seed)
        changes.append(Change(skill, before, success(weights, skill)))
    return weights, changes


def adapt_from_demos(
    weights: Weights, skill: str, demos: Sequence[Demo], seed: int, finish: int = FINISH_STEPS
) -> Weights:
    """`weights`, with `skill` calibrated so that it works where the demos' hand did.

    The meta-learner's modulation and gradient steps handle the kinds of change that it has met.
    `finish` more steps on the same loss go on to those that it has not.
    """
    model, rows = model_from(weights), rows_from_demos(skill, demos)
    model.policy.requires_grad_(False)
    code = model.codes[SKILLS.index(skill)]
    with torch.no_grad():
        calibration = model.adapt(rows[np.newaxis], code[None], model.config.inner_steps).export()
    if finish:
        loss = partial(model.demo_loss, code=code)
        _fit(calibration, examples_of(rows[np.newaxis]), loss, DEMO_EVENNESS, finish, seed)
    return _with_calibration(weights, model, skill, calibration)


def adapt_from_trials(
    weights: Weights, skill: str, scenes: Sequence[Scene], trials: int, seed: int
) -> Weights:
    """`weights`, with `skill` calibrated by trying it `trials` times in `scenes`, in turn.

    The calibration learns those errors of the arm that would explain each step's `reward`.
    """
    model, rng = model_from(weights), np.random.default_rng(seed)
    calibration = model.learner.unadapted(1).export()
    steps: list[Array] = []
    turns = cycle(scenes)
    for round_ in filter(len, np.array_split(range(trials), TRIAL_ROUNDS)):
        steps += _try(weights, skill, list(islice(turns, len(round_))), rng)
        if not steps:
            raise JobError(f"no trial of {skill} could start: its goals are out of the arm's reach")
        context, targets = np.split(np.concatenate(steps)[None], [encoding.CONTEXT], axis=-1)
        examples = Examples.of(context, targets)
        _search_opening(calibration, examples)
        _fit(calibration, examples, _reward_loss, TRIAL_EVENNESS, FINISH_STEPS, seed)
        weights = _with_calibration(weights, model, skill, calibration)
    return weights


def reward(true: Observation) -> Array:
    """Of a step of a trial, (n,): minus the distance from the fingers to their goal, in units."""
    return -np.linalg.norm(_way_to_goal(true), axis=1)


def _try(
    weights: Weights, skill: str, scenes: list[Scene], rng: np.random.Generator
) -> list[Array]:
    """Rows of the context, the reported way to the goal, and the reward."""
    policy, steps = skill_from(weights, skill), []

    def explore(seen: Observation) -> Command:
        action, done = policy(seen)
        return Command(rng.normal(action, EXPLORATION), done | (seen.step >= TRIAL_STEPS))

    def note(seen: Observation, true: Observation) -> None:
        context = encoding.context_of(seen.hand)
        steps.append(np.column_stack([context, _way_to_goal(seen), reward(true)]))

    practise(skill, explore, scenes, rng, watch=note)
    return steps


def _way_to_goal(seen: Observation) -> Array:
    """Along x, y and z, and for the opening, in units: what a correction is added to."""
    return (
        np.column_stack([(seen.goal - seen.hand)[:, :3], seen.goal_opening - seen.opening]) / UNIT
    )


def _reward_loss(correction: Tensor, targets: Tensor) -> Tensor:
    way, rewards = targets[..., :-1], targets[..., -1:]
    return soft_norm(rewards + torch.linalg.vector_norm(way + correction, dim=-1, keepdim=True))


@torch.no_grad()
def _search_opening(calibration: nn.Sequential, examples: Examples) -> None:
    """A gap that is too wide is rewarded like one too narrow, and descent can settle on either."""
    shifts = torch.linspace(-1.5, 1.5, 61)[:, None] * torch.eye(encoding.CORRECTION)[-1]
    corrections = calibration(examples.inputs)
    losses = [_reward_loss(corrections + shift, examples.targets).mean() for shift in shifts]
    calibration[-1].get_parameter("bias").add_(shifts[torch.stack(losses).argmin()])


def _fit(
    calibration: nn.Module,
    examples: Examples,
    loss: RowLoss,
    evenness: float,
    steps: int,
    seed: int,
) -> None:
    (inputs,), (targets,), _ = examples

    def learn(step: Step) -> dict[str, float]:
        batch = step.rng.permutation(len(inputs))[:FINISH_BATCH]
        misfit = loss(calibration(inputs[batch]), targets[batch]).mean()
        spots = 2 * torch.rand(2, FINISH_BATCH // 8, encoding.CONTEXT) - 1
        ends, middle = calibration(spots), calibration(spots.mean(0))
        slope, bend = ends[0] - ends.mean((0, 1)), middle - ends.mean(0)
        unevenness = (soft_norm(slope[..., None]) + BEND * bend.abs()).mean(0).sum()
        return {"loss": step.descend(misfit + evenness * unevenness)}

    run = Run(kind=f"{KIND}' calibration", config={}, command="", seed=seed)
    train(calibration, learn, Schedule(steps=steps, learning_rate=FINISH_RATE), run)


def _with_calibration(
    weights: Weights, model: SkillModel, skill: str, calibration: nn.Module
) -> Weights:
    model.calibrations[skill].load_state_dict(calibration.state_dict())
    return replace(weights, arrays=to_arrays(model))
