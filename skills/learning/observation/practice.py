"""The policy's own episodes, from where the transition hands over, all over the table."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....envs.tabletop.kinematics import Array
from ....envs.tabletop.scene import WORK_AREA, Scene, SceneObject
from ....envs.tabletop.world import World
from ....errors import JobError
from ...protocol import Command, Flags, Goal, Observation
from ...registry import load_modules, transition_into
from ...rollout import Call, Rollout, Steps
from ...watched.learned import command_of
from ...watched.states import ACTIONS, FELT, STATE, observed
from ...watched.word import like
from ...workspace import Infeasible
from .lesson import Lesson

REPEAT = 3  # control steps to a decision: noise that changes faster goes nowhere
DECISIONS = 20  # in an episode, at most
TRANSITION_STEPS = 60
WIDER = 2.0  # practice goes up to this many times as far as any demo
JITTER = (0.008, 0.008, 0.01, 0.05)  # of the hand-over
SIZES = (0.75, 1.25)  # of a block, as shares of a demo's
ATTEMPTS = 1000


class Experience(NamedTuple):
    """Decisions, in episodes that are laid end to end."""

    states: Array  # (n, STATE + FELT)
    actions: Array  # (n, ACTIONS)
    following: Array  # (n, STATE + FELT)
    last: Flags  # (n,) of its episode
    passed: Flags  # (n,) its episode ended by passing the learned success test


class Practice:
    """Some scenes, each saved at its hand-over so that an episode costs only the skill's steps."""

    def __init__(self, lesson: Lesson, robot: str, count: int, rng: np.random.Generator) -> None:
        self._outcome, self._rng = lesson.outcome, rng
        self._rollout = Rollout(World([_scene(lesson, robot, rng) for _ in range(count)]))
        self._starts: dict[int, tuple[Goal, Array]] = {}
        transition = load_modules()[transition_into(like(lesson.outcome))].implementation
        self._rollout.play({run: self._approach(run, transition) for run in range(count)})
        if not self._starts:
            raise JobError(f"the arm cannot start this skill in any of {count} scenes")
        self.steps = int(self._rollout.world.steps.sum())  # all that have been simulated

    def episodes(self, decide: Callable[[Array], Array]) -> Experience:
        """One in each scene. `decide` gives actions for states."""
        world, outcome = self._rollout.world, self._outcome
        states = np.zeros((len(world), DECISIONS + 1, STATE + FELT))
        actions = np.zeros((len(world), DECISIONS + 1, ACTIONS))
        lengths, passed = np.zeros(len(world), int), np.zeros(len(world), bool)

        def explore(seen: Observation) -> Command:
            now, step, runs = observed(seen, outcome), int(seen.step[0]), seen.runs
            lengths[runs] = ended = math.ceil(step / REPEAT)
            states[runs, ended] = now
            if step % REPEAT == 0:
                actions[runs, ended] = decide(now)
            command = command_of(actions[runs, step // REPEAT], now, seen, outcome)
            passed[runs] = command.done
            self.steps += len(runs)
            return command

        for run, (_, state) in self._starts.items():
            world.restore(run, state)
        steps = DECISIONS * REPEAT + 1
        calls = {
            run: Call(explore, goal, self._rng, steps) for run, (goal, _) in self._starts.items()
        }
        self._rollout.play({run: _only(call) for run, call in calls.items()})
        runs, at = (np.arange(DECISIONS) < lengths[:, None]).nonzero()
        last = at == lengths[runs] - 1
        return Experience(
            states[runs, at], actions[runs, at], states[runs, at + 1], last, passed[runs]
        )

    def _approach(self, run: int, transition: Callable[..., Command] | None) -> Steps[None]:
        assert transition
        space = self._rollout.workspace(run, 0)
        try:
            goal = self._outcome.aim(space, space.poses[-1])
        except Infeasible:
            return
        x, y, z, yaw = (goal.pose + self._rng.uniform(-1, 1, 4) * JITTER).tolist()
        yield Call(transition, replace(goal, pose=(x, y, z, yaw)), self._rng, TRANSITION_STEPS)
        self._starts[run] = goal, self._rollout.world.save(run)


def _only(call: Call) -> Steps[None]:
    yield call


def _scene(lesson: Lesson, robot: str, rng: np.random.Generator) -> Scene:
    """A block like some demo's, and then its anchor, if there is one."""
    shown = int(rng.integers(len(lesson.blocks)))
    block = _somewhere(lesson.blocks[shown], "block", rng.uniform(*SIZES), rng)
    if not lesson.anchors:
        return Scene((block,), robot, "a practice scene")
    pairs = zip(lesson.blocks, lesson.anchors, strict=True)
    farthest = WIDER * max(math.dist(one.position[:2], other.position[:2]) for one, other in pairs)
    for _ in range(ATTEMPTS):
        like_ = lesson.anchors[shown]
        anchor = _somewhere(like_, "anchor", rng.uniform(*SIZES) if like_.is_solid else 1.0, rng)
        room = block.size * (0.5 if anchor.kind == "pad" else 1.5)
        near = math.dist(block.position[:2], anchor.position[:2]) < farthest
        if near and anchor.beyond(*block.position[:2]) > room:
            return Scene((block, anchor), robot, "a practice scene")
    raise JobError("the demos' block and its target do not fit on the table side by side")


def _somewhere(like: SceneObject, name: str, scale: float, rng: np.random.Generator) -> SceneObject:
    x, y = (rng.uniform(*limits) for limits in WORK_AREA)
    sides = like.sides and (like.sides[0] * scale, like.sides[1] * scale, like.sides[2] * scale)
    thing = replace(like, name=name, size=like.size * scale, sides=sides)
    yaw = rng.uniform(-math.pi, math.pi) * thing.is_solid
    return replace(thing, position=(x, y, thing.height / 2 * thing.is_solid), yaw=yaw)
