"""The skills' network, trained from nothing on as many demos or trials as adaptation is given."""

from collections.abc import Sequence

import numpy as np

from ..envs.tabletop.arm_errors import misreading
from ..envs.tabletop.control import MAX_MOVE, MAX_TURN
from ..envs.tabletop.scene import Scene
from ..skills import scripted
from ..skills.encoding import SKILLS, UNIT
from ..skills.learned import KIND, skill_from
from ..skills.learning.methods import Method
from ..skills.learning.networks import mlp, seeded, to_arrays
from ..skills.learning.primitives.adaptation import TRIAL_STEPS, reward
from ..skills.learning.primitives.model import SkillConfig, SkillModel, examples_of
from ..skills.learning.primitives.rows import Rows
from ..skills.learning.training import Run, Schedule, Step, train
from ..skills.practice import practise
from ..skills.protocol import Command, Observation
from ..weights import Weights

ROUNDS = 4
EXPLORATION = (MAX_MOVE / 3, MAX_MOVE / 3, MAX_MOVE / 3, MAX_TURN / 3, 0.03)


def from_demos(skill: str, scenes: Sequence[Scene], steps: int, seed: int) -> Weights:
    """Clone the reference. Unlike a tracker's demo, these show its very actions, with no noise."""
    parts = []

    def note(_: Observation, true: Observation) -> None:
        errors = misreading(scenes[0].arm, true.hand)[:, [0, 1, 2, 4]] / UNIT
        parts.append(Rows.of(true, reference(true)).misread(errors))

    reference = getattr(scripted, skill)
    practise(skill, reference, scenes, np.random.default_rng(seed), calibrated=True, watch=note)
    return _clone(_new_model(skill, seed), skill, Rows.joined(parts), steps, seed)


def from_trials(skill: str, scenes: Sequence[Scene], trials: int, steps: int, seed: int) -> Weights:
    """Explore, and clone the third of the steps after which the reward rose most."""
    model, rng = _new_model(skill, seed), np.random.default_rng(seed)
    weights = Weights(kind=KIND, arrays=to_arrays(model), command="", seed=seed)
    parts, rewards, runs = list[Rows](), list[float](), list[int]()

    def explore(seen: Observation) -> Command:
        action = rng.normal(skill_from(weights, skill)(seen).action, EXPLORATION)
        parts.append(Rows.of(seen, command := Command(action, seen.step >= TRIAL_STEPS)))
        return command

    def note(_: Observation, true: Observation) -> None:
        rewards.extend(reward(true))
        runs.extend(true.runs + round_[0])

    for round_ in filter(len, np.array_split(range(trials), ROUNDS)):
        practise(skill, explore, [scenes[k % len(scenes)] for k in round_], rng, watch=note)
        order = np.argsort(runs, kind="stable")
        gains = np.where(np.diff(np.array(runs)[order]), -np.inf, np.diff(np.array(rewards)[order]))
        best = order[np.argsort(-gains)[: len(gains) // 3]]
        weights = _clone(model, skill, Rows.joined(parts)[best], max(steps // ROUNDS, 1), seed)
    return weights


def _new_model(skill: str, seed: int) -> SkillModel:
    with seeded(seed):
        model = SkillModel(SkillConfig(method=Method.MULTITASK))
        model.calibrations[skill] = mlp(model.config.learner.sizes)
    return model


def _clone(model: SkillModel, skill: str, rows: Rows, steps: int, seed: int) -> Weights:
    examples, code = examples_of(rows[np.newaxis]), model.codes[SKILLS.index(skill)]

    def learn(step: Step) -> dict[str, float]:
        correction = model.calibrations[skill](examples.inputs)
        loss = model.imitation_loss(correction, examples.targets, code).mean()
        return {"loss": step.descend(loss)}

    run = Run(kind=KIND, config={}, command="", seed=seed)
    train(model, learn, Schedule(steps=steps), run)
    return run.weights(to_arrays(model))
