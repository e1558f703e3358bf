"""Retrain one module, where it failed. The others are left as they are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from ..envs.tabletop.scene import Arm, Scene
from ..errors import JobError
from ..executors.batches import Job, play
from ..executors.drills import Drill, drill_for
from ..skills import learned, scripted
from ..skills.encoding import CORRECTION, SKILLS
from ..skills.learning.networks import to_arrays
from ..skills.learning.perceiving import training as perceiving
from ..skills.learning.primitives.adaptation import TRIALS, adapt_from_trials
from ..skills.learning.primitives.model import SkillModel, examples_of
from ..skills.learning.primitives.rows import Rows, lessons, watch_reference
from ..skills.learning.primitives.training import model_from
from ..skills.learning.training import Run, Schedule, Step, train
from ..skills.practice import Variety
from ..skills.protocol import Command, Observation, Transition
from ..skills.transitions import training as transitions
from ..skills.transitions.trials import Report
from ..weights import Weights, load_weights
from .fresh_scenes import fresh_scenes, rearranged

ROUNDS = 3  # of trying the skill and then learning what the reference would have done
SCENES = 24  # in a round, besides those that it failed in
STEPS, BATCH = 900, 256  # of a round; a batch has as many rows again from plain practice
PRACTICE = 300  # episodes of the reference, on all sorts of blocks
COPIES = 6
LONGEST_CALL = 50  # steps: a skill that is stuck shows nothing new after that


def retrained(name: str, failed: Sequence[Job], rng: np.random.Generator, seed: int) -> Weights:
    """New weights for the module `name`, which is at fault in the `failed` jobs."""
    module = failed[0].modules[name]
    skill = name.removeprefix("to-")
    if module.kind == "perception":
        return perceiving.train_perception(perceiving.Recipe(), seed)
    if skill not in SKILLS or (module.kind == "skill" and not module.weights):
        raise JobError(
            f"{name} is at fault, and has no weights to retrain; to see it fail, "
            "run with --report FILE.html"
        )
    if module.weights and module.kind == "skill":
        return _skill(name, load_weights(module.weights, learned.KIND), failed, rng, seed)
    return _transition(skill, failed, seed)


def _skill(
    name: str, weights: Weights, failed: Sequence[Job], rng: np.random.Generator, seed: int
) -> Weights:
    """DAgger: the reference says what to do in the very states that the skill gets itself into."""
    model, scenes = model_from(weights), [job.scene for job in failed]
    for parameter in model.calibrations[name].parameters():
        parameter.zero_()  # it is fitted last, once the policy is sound
    weights = replace(weights, config={**weights.config, "skills": [name]})
    _, practice = watch_reference(name, [Variety()(rng) for _ in range(PRACTICE)], rng, 2 * COPIES)
    mistakes: list[Rows] = []
    for index in range(ROUNDS):
        tried = [*scenes[:SCENES], *fresh_scenes(scenes, SCENES, rng)]
        student = learned.skill_from(replace(weights, arrays=to_arrays(model)), name)
        mistakes += _mistakes(name, student, failed[0], tried, rng)
        pools = [practice, Rows.joined(mistakes)] if mistakes else [practice]
        _imitate(
            model,
            name,
            pools,
            Schedule(steps=STEPS, learning_rate=4e-3 / (1 + index), optimizer="muon"),
            seed + index,
        )
    weights = replace(weights, arrays=to_arrays(model))
    if misread := [scene for scene in scenes if scene != _reading_true(scene)]:
        return adapt_from_trials(weights, name, misread, TRIALS, seed)
    return weights


def _mistakes(
    name: str,
    student: learned.LearnedSkill,
    job: Job,
    scenes: list[Scene],
    rng: np.random.Generator,
) -> list[Rows]:
    module, rows = job.modules[name], list[Rows]()

    def watched(seen: Observation) -> Command:
        rows.extend(lessons(getattr(scripted, name), seen, rng, COPIES))
        action, done = student(seen)
        return Command(action, done | (seen.step >= LONGEST_CALL))

    modules = {**job.modules, name: replace(module, implementation=watched)}
    for _ in play([replace(job, scene=_reading_true(scene), modules=modules) for scene in scenes]):
        pass
    return rows


def _imitate(
    model: SkillModel, name: str, pools: list[Rows], schedule: Schedule, seed: int
) -> None:
    code, flawless = model.codes[SKILLS.index(name)], torch.zeros(1, 1, CORRECTION)

    def learn(step: Step) -> dict[str, float]:
        drawn = Rows.joined([pool[step.rng.integers(len(pool), size=BATCH)] for pool in pools])
        targets = examples_of(drawn[np.newaxis]).targets
        return {"loss": step.descend(model.imitation_loss(flawless, targets, code).mean())}

    train(model.policy, learn, schedule, Run(kind=name, config={}, command="", seed=seed))


def _reading_true(scene: Scene) -> Scene:
    """The policy learns on an arm that reports the truth, and the calibration makes up the rest."""
    return replace(scene, arm=Arm(gain=scene.arm.gain, delay=scene.arm.delay))


def _transition(skill: str, failed: Sequence[Job], seed: int) -> Weights:
    """Rounds of the user's program, in scenes like those that failed, alternate with the usual."""
    job, usual = failed[0], drill_for()
    use = {name: module.implementation or "none" for name, module in job.modules.items()}
    layouts = [lambda rng, scene=each.scene: rearranged(scene, rng) for each in failed[:SCENES]]
    own = Drill(job.program, layouts, 2 * SCENES, use)
    recipe = transitions.Recipe(
        skills=(skill,), warm_rounds=8, rounds=14, learning_rate=5e-4, spreads=(-1.4, -2.4)
    )
    led_into = job.modules[skill]
    if not (led_into.weights or led_into.is_reference):  # where it can start is not known
        return transitions.train_transitions(transitions.own_skill_recipe(skill), own, seed)

    def either(transitions: Mapping[str, Transition], rng: np.random.Generator) -> Report:
        return (own if rng.random() < 0.5 else usual)(transitions, rng)

    return transitions.train_transitions(recipe, either, seed)
