"""Try one skill by itself, from random starts near its goal, and judge it by the true state."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import Arm, Scene
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLE
from ..envs.tabletop.world import World
from ..errors import InputError
from . import scripted
from .grasping import plan_pick
from .placing import plan_place
from .protocol import HOVER, Command, Controller, Flags, Goal, Observation
from .pushing import MAX_STROKES, plan_push
from .reaching import plan_reach, reach_problem
from .rollout import Call, Ending, Rollout, Steps
from .workspace import Infeasible, Workspace

BATCH_SIZE = 128
MAX_SKILL_STEPS = 150
SETTLE_STEPS = round(0.3 / CONTROL_PERIOD_S)
PLACE_TOLERANCE = 0.004  # from the goal, along each axis
STAY_TOLERANCE = 0.005  # for the blocks that the skill should leave alone
START_SPREAD = ((-0.025, -0.025, -0.005, -0.3), (0.025, 0.025, 0.04, 0.3))  # around the hand-over
_UNSEEN_STREAM = (2, 0)

Watcher = Callable[[Observation, Observation], None]  # given each step as seen, and as it truly is


@dataclass(frozen=True, kw_only=True)
class Variety:
    """Draws scenes of two blocks and a pad, with the blocks and the arm varied."""

    sizes: tuple[float, float] = (0.025, 0.06)
    masses: tuple[float, float] = (0.01, 0.5)  # kg, uniform in the logarithm
    frictions: tuple[float, float] = (0.4, 1.2)
    offset: float = 0.002  # at most, along each axis; more than this takes adapting to
    gains: tuple[float, float] = (0.7, 1.2)
    delayed: float = 0.25  # the share of arms that act one control step late

    def __call__(self, rng: np.random.Generator) -> Scene:
        scene = SceneSampler(blocks=2, pads=1, sizes=self.sizes)(rng)
        *blocks, pad = scene.objects
        mass, friction = math.exp(rng.uniform(*np.log(self.masses))), rng.uniform(*self.frictions)
        blocks = [replace(block, mass=mass, friction=friction) for block in blocks]
        x, y, z = rng.uniform(-self.offset, self.offset, 3).tolist()
        delay = int(rng.random() < self.delayed)
        arm = Arm(offset=(x, y, z), gain=rng.uniform(*self.gains), delay=delay)
        return replace(scene, objects=(*blocks, pad), arm=arm)


def practise(
    skill: str,
    controller: Controller,
    scenes: Sequence[Scene],
    rng: np.random.Generator,
    *,
    calibrated: bool = False,
    watch: Watcher | None = None,
) -> Flags:
    """Whether `controller` succeeds as `skill`, once in each scene, on objects drawn at random.

    The references bring the hand near, and fetch a block for `place`. There is no second try, but
    a push takes as many strokes as its route has.
    """
    succeeded = np.zeros(len(scenes), bool)
    for first in range(0, len(scenes), BATCH_SIZE):
        rollout = Rollout(World(scenes[first : first + BATCH_SIZE]))
        acting = _watched(controller, rollout, watch) if watch else controller
        attempts = [
            _Attempt(rollout, run, acting, calibrated, stream)
            for run, stream in enumerate(rng.spawn(len(rollout.world)))
        ]
        rollout.play({run: attempt.script(skill) for run, attempt in enumerate(attempts)})
        succeeded[first : first + BATCH_SIZE] = [attempt.succeeded for attempt in attempts]
    return succeeded


def unseen_starts(skill: str, controller: Controller, count: int, seed: int) -> Flags:
    """`practise` in varied scenes that no training draws. A seed gives all skills the same."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_UNSEEN_STREAM))
    return practise(skill, controller, [Variety()(rng) for _ in range(count)], rng)


def choices(skill: str, scene: Scene) -> list[tuple[int, int]]:
    """The objects that `skill` can be tried on in `scene`, each with a pad or a target."""
    twin, things = Twin(scene), range(len(scene.objects))
    clear = [block for block in things if not twin.refusal("pick", block)]
    pairs = {
        "pick": ((block, TABLE) for block in clear),
        "place": ((block, to) for block in clear for to in (TABLE, *things) if _is_free(twin, to)),
        "push": ((b, pad) for b in clear for pad in things if not twin.refusal("push", b, pad)),
        "reach": ((thing, TABLE) for thing in things),
    }
    found = [pair for pair in pairs[skill] if pair[1] not in (pair[0], _under(twin, pair[0]))]
    if not found:
        needed = "a block that stands alone, and an empty pad" if skill == "push" else "a block"
        raise InputError(f"{scene.source}: to try {skill}, the scene needs {needed}")
    return found


def _is_free(twin: Twin, target: int) -> bool:
    return target == TABLE or twin.scene.objects[target].kind == "bin" or twin.ask("clear", target)


def _under(twin: Twin, block: int) -> int | None:
    return int(twin.support[block]) if twin.support[block] >= 0 else None


def _watched(controller: Controller, rollout: Rollout, watch: Watcher) -> Controller:
    def acting(seen: Observation) -> Command:
        watch(seen, rollout.observe(seen.runs, calibrated=True))
        return controller(seen)

    return acting


@dataclass
class _Attempt:
    rollout: Rollout
    run: int
    controller: Controller
    calibrated: bool
    rng: np.random.Generator
    succeeded: bool = False

    def script(self, skill: str) -> Steps[None]:
        """Try the first of the scene's choices, in a random order, that geometry allows."""
        world, run = self.rollout.world, self.run
        attempt = {"pick": self._pick, "place": self._place, "push": self._push}.get(
            skill, self._reach
        )
        before = self._poses.copy()
        for thing, target in self.rng.permutation(choices(skill, world.scenes[run])).tolist():
            try:
                worked = yield from attempt(thing, target)
            except Infeasible:
                if world.steps[run] == 0:
                    continue
                return
            shifts = np.abs(self._poses - before)[:, :3].max(axis=1)
            shifts[thing] *= skill == "reach"
            self.succeeded = bool(worked and shifts.max() < STAY_TOLERANCE)
            return

    def _pick(self, block: int, _: int) -> Steps[bool]:
        ended = yield from self._try(plan_pick(self._space(block)))
        yield from self._hold(rise=HOVER)
        return ended and self._held == block

    def _place(self, block: int, target: int) -> Steps[bool]:
        goal = plan_pick(self._space(block))
        yield Call(scripted.transition, goal, self.rng, calibrated=True)
        yield Call(scripted.pick, goal, self.rng, calibrated=True)
        goal = plan_place(self._space(block), None if target == TABLE else target)
        ended = yield from self._try(goal)
        yield from self._hold(rise=HOVER)
        miss = np.abs(self._poses[block, :3] - goal.pose[:3]).max()
        return ended and self._held < 0 and miss < PLACE_TOLERANCE

    def _push(self, block: int, pad: int) -> Steps[bool]:
        for _ in range(MAX_STROKES):
            if not (goal := plan_push(self._space(block), pad)):
                return Twin(self._scene, self._poses[:, :3]).ask("on", block, pad)
            if not (yield from self._try(goal)):
                break
            yield from self._hold(rise=HOVER)
        return False

    def _reach(self, thing: int, _: int) -> Steps[bool]:
        ended = yield from self._try(plan_reach(self._space(thing)))
        yield from self._hold(rise=0.0)
        hand = self.rollout.world.now.hand[self.run]
        return ended and not reach_problem(self._scene, self._poses, thing, hand)

    def _try(self, goal: Goal) -> Steps[bool]:
        """Whether the controller, started somewhere near `goal`, ends its call itself."""
        x, y, z, yaw = (goal.pose + self.rng.uniform(*START_SPREAD)).tolist()
        near = replace(goal, pose=(x, y, z, yaw))
        yield Call(scripted.transition, near, self.rng, calibrated=True)
        ending = yield Call(self.controller, goal, self.rng, MAX_SKILL_STEPS, self.calibrated)
        return ending is Ending.DONE

    def _hold(self, rise: float) -> Steps[None]:
        now = self.rollout.world.now
        x, y, z, yaw = now.hand[self.run].tolist()
        goal = Goal(0, (x, y, z + rise, yaw), float(now.grip[self.run]), z)
        yield Call(scripted.hold, goal, self.rng, SETTLE_STEPS, calibrated=True)

    def _space(self, thing: int) -> Workspace:
        return self.rollout.workspace(self.run, thing)

    @property
    def _scene(self) -> Scene:
        return self.rollout.world.scenes[self.run]

    @property
    def _poses(self) -> Array:
        return self.rollout.world.now.poses[self.run, : len(self._scene.objects)]

    @property
    def _held(self) -> int:
        return int(self.rollout.world.now.held[self.run])
