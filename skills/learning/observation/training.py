"""From demos to a weights file that adds a word to the language."""

import hashlib
from dataclasses import asdict, replace
from functools import lru_cache, partial

import numpy as np

from ....envs.tabletop.robot import load_robot
from ....errors import InputError
from ....files import StrPath
from ....weights import Weights, save_weights
from ...watched.learned import KIND
from ...watched.word import check_name
from ..networks import seeded, to_arrays
from ..training import Run, Schedule, Step, train
from .learners import BCO, GAIfO, GoalProximity
from .lesson import Demos, lesson_of
from .methods import Method
from .practice import DECISIONS, REPEAT, TRANSITION_STEPS, Practice

STEPS = 800_000
SCENES = 96  # and so episodes, in a round
ROUNDS_IN_SCENES = 10  # before new ones are drawn
_ROUND = SCENES * (DECISIONS * REPEAT + 1)
_APPROACHES = SCENES * TRANSITION_STEPS
LEAST_STEPS = _ROUND + _APPROACHES
_LEARNERS = {Method.PROXIMITY: GoalProximity, Method.GAIFO: GAIfO, Method.BCO: BCO}


def learn_skill(
    name: str,
    demos: Demos,
    output: StrPath | None = None,
    *,
    robot: str = "panda",
    method: Method | str = Method.PROXIMITY,
    steps: int = STEPS,
    seed: int = 0,
    command: str = "armlet.learn_skill",
) -> Weights:
    """Practise on `robot` for at most `steps` control steps. With an `output`, it can resume.

    The config holds the `steps` that were used, and the share of the last episodes that `passed`.
    """
    check_name(name)
    if steps < LEAST_STEPS:
        raise InputError(f"one round of practice takes {LEAST_STEPS} steps; {steps} are too few")
    if output is not None and not str(output).endswith(".safetensors"):
        raise InputError(f"{output}: give a file name that ends in .safetensors")
    load_robot(robot)
    lesson = lesson_of(demos)
    with seeded(seed):
        learner = _LEARNERS[Method(method)](lesson)

    @lru_cache(maxsize=1)
    def scenes(batch: int) -> Practice:
        return Practice(lesson, robot, SCENES, np.random.default_rng([seed, batch, 1]))

    def one_round(step: Step) -> dict[str, float]:
        batch, within = divmod(step.index, ROUNDS_IN_SCENES)
        practice = scenes(batch)
        before = practice.steps if within else 0
        own = practice.episodes(partial(learner.decide, rng=step.rng))
        learner.learn(step, own)
        return {"passed": own.passed[own.last].mean(), "steps": practice.steps - before}

    batches, rest = divmod(steps, ROUNDS_IN_SCENES * _ROUND + _APPROACHES)
    rounds = batches * ROUNDS_IN_SCENES + max(rest - _APPROACHES, 0) // _ROUND
    shown = hashlib.sha256(np.concatenate(lesson.paths).tobytes()).hexdigest()[:16]
    config = {"name": name, "outcome": asdict(lesson.outcome), "method": str(method)}
    config |= {"robot": robot, "demos": shown}
    run = Run(kind=KIND, config=config, command=command, seed=seed)
    curve = train(learner, one_round, Schedule(steps=rounds, learning_rate=3e-3), run, output)
    results = {"steps": int(sum(curve["steps"])), "passed": float(np.mean(curve["passed"][-5:]))}
    policy = {key: x for key, x in to_arrays(learner).items() if key.startswith("policy.")}
    weights = replace(run.weights(policy), config=config | results)
    if output is not None:
        save_weights(output, weights)  # without the buffers, which are many times its size
    return weights
