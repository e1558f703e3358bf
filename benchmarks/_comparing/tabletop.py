"""The tabletop, in the twin. Synthesis and cloning get the same six demos, and PPO a reward."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from ...baselines.cloning import clone
from ...baselines.demos import tabletop_steps
from ...baselines.effort import Effort
from ...baselines.moves import MovesEnv, Score, planned_moves
from ...baselines.policy import Policy
from ...baselines.ppo import train_ppo
from ...dsl.program import Program
from ...envs.tabletop.demo import Demo
from ...envs.tabletop.demonstrator import Demonstrator
from ...envs.tabletop.sampling import SceneSampler
from ...envs.tabletop.scene import Scene
from ...envs.tabletop.twin import Twin
from ...errors import JobError
from ...synthesis.from_demos.segmentation import segment
from ...synthesis.from_demos.synthesizer import NoProgramFits, synthesize
from ...synthesis.from_demos.traces import under
from .._demo_tasks import TASKS, Task
from .contest import Contest, Scorer

DEMO_BLOCKS = (3, 4, 5, 3, 4, 5)
SIZES = (4, 8)
TRAINING_SCENES = 300  # that PPO draws from, laid out before its clock starts
UPDATES_PER_SECOND = 200  # of cloning: fewer than the budget allows, and more than six demos need

Moves = list[tuple[int, int]]  # each a block, and where it goes


@dataclass(frozen=True)
class Rule:
    scene: Callable[[Generator, int], Scene]  # with so many blocks
    moves: Callable[[Scene], Moves]
    in_order: bool = False  # which block is at which level of a stack is part of the task

    def score_in(self, scene: Scene) -> Score:
        """The share of the blocks that are where the rule leaves them."""
        blocks = [at for at, thing in enumerate(scene.objects) if thing.kind == "block"]

        def places(supports: Sequence[int]) -> list[list[int]]:
            return [under(list(supports), x)[0 if self.in_order else -1 :] for x in blocks]

        wanted = places(_after(scene, self.moves(scene)))
        return lambda supports: sum(map(list.__eq__, places(supports), wanted)) / len(blocks)


def rules() -> dict[str, Rule]:
    """The tasks of `armlet bench synth`, and one that the language has no words for."""

    def rule_of(task: Task) -> Rule:
        return Rule(task.scene, partial(_moves_of, task.program), task.in_order)

    nearer = Rule(lambda rng, blocks: SceneSampler(blocks=blocks, bins=2)(rng), _to_nearer_bin)
    return {name: rule_of(task) for name, task in TASKS.items()} | {"nearer-bin": nearer}


def tabletop_contest(rule: Rule) -> Contest:
    def scorer(moves: Callable[[Scene], Moves]) -> Scorer:
        def solved(scene: Scene) -> float:
            with suppress(JobError):
                return float(rule.score_in(scene)(_after(scene, moves(scene))) == 1)
            return 0.0

        return lambda size, seeds: [
            solved(rule.scene(np.random.default_rng(seed), size)) for seed in seeds
        ]

    def following(policy: Policy) -> Scorer:
        return scorer(partial(planned_moves, policy))

    def program(seconds: float, seed: int) -> Scorer:
        demos = _demos(rule, seed)
        try:
            with suppress(NoProgramFits):
                synthesize(demos, 1)  # compiles
            found = synthesize(demos, seconds).program
        except NoProgramFits as failure:
            found = failure.best
        return scorer(partial(_moves_of, found))

    def cloning(seconds: float, seed: int) -> Scorer:
        steps = tabletop_steps([*map(segment, _demos(rule, seed))])
        return following(
            clone(steps, min(1000, math.ceil(UPDATES_PER_SECOND * seconds)), seed=seed)
        )

    def ppo(seconds: float, seed: int) -> Scorer:
        rng = np.random.default_rng(seed)
        scenes = [rule.scene(rng, x) for x in np.resize(DEMO_BLOCKS, TRAINING_SCENES).tolist()]
        drawn = [(scene, rule.score_in(scene)) for scene in scenes]
        room = max(len(scene.objects) for scene in scenes)
        make = partial(MovesEnv, lambda rng: drawn[rng.integers(len(drawn))], room)
        train_ppo(make, 1)  # loads
        return following(train_ppo(make, Effort(seconds=seconds), seed, **PPO).policy)

    return Contest("solved", "blocks", SIZES, {"program": program, "cloning": cloning, "ppo": ppo})


PPO = {"n_steps": 16, "learning_rate": 1e-2, "gamma": 0.8}  # episodes are a few steps long


def _demos(rule: Rule, seed: int) -> list[Demo]:
    rng, demos = np.random.default_rng(seed), []
    for blocks in DEMO_BLOCKS:
        person = Demonstrator(rule.scene(rng, blocks))
        for move in rule.moves(person.scene):
            person.move(*move)
        demos.append(person.demo(int(rng.integers(2**32))))
    return demos


def _moves_of(program: Program, scene: Scene) -> Moves:
    moves, held = [], None
    for step in Twin(scene).run(program):
        held = step.target if step.action == "pick" else held
        moves += {"place": [(held, step.target)], "push": [(step.target, step.pad)]}.get(
            step.action, []
        )
    return moves


def _to_nearer_bin(scene: Scene) -> Moves:
    places, kinds = zip(*((x.position[:2], x.kind) for x in scene.objects), strict=True)
    blocks, bins = (np.flatnonzero(np.equal(kinds, kind)).tolist() for kind in ("block", "bin"))
    return [(at, min(bins, key=lambda to: math.dist(places[at], places[to]))) for at in blocks]


def _after(scene: Scene, moves: Moves) -> list[int]:
    twin = Twin(scene)
    for block, target in moves:
        twin.act("pick", block)
        twin.act("place", target)
    return twin.support.tolist()
