"""The batched rollout loop, which the executor and the learners share.

Each run follows a script: a generator that yields the calls that it wants made, and is sent how
each one ended. At every control step, all the runs that are in the same module act as one batch.

    def script(run):
        goal = plan_pick(rollout.workspace(run, block=0))
        yield Call(transition, goal, rng)
        ending = yield Call(pick, goal, rng)

    rollout = Rollout(World(scenes))
    rollout.play({run: script(run) for run in range(len(scenes))})
"""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from ..envs.tabletop.cameras import Cameras
from ..envs.tabletop.control import ACTION_SIZE
from ..envs.tabletop.kinematics import Array, Indices
from ..envs.tabletop.world import World
from ..errors import JobError
from .protocol import Command, Controller, Detections, Goal, Observation, Perception
from .scripted import ground_truth
from .workspace import Workspace


@dataclass(frozen=True)
class Call:
    controller: Controller
    goal: Goal
    rng: np.random.Generator
    max_steps: int = 100
    calibrated: bool = False  # the controller sees the true hand, whatever the arm reports


class Ending(Enum):
    DONE = "the module ended the call"
    TIMED_OUT = "it ran out of steps"
    DIVERGED = "the simulation diverged"


class ModuleError(JobError):
    """A module raised an error or returned nonsense. It is thrown into the run's script."""

    def __init__(self, module: object, message: str) -> None:
        super().__init__(message)
        self.module = module


T = TypeVar("T")
Steps = Generator[Call, Ending, T]  # a part of a script, which gives a T
Script = Steps[Any]

_OPENING = np.eye(ACTION_SIZE)[-1]


class Rollout:
    def __init__(
        self,
        world: World,
        perception: Perception = ground_truth,
        perception_rngs: Sequence[np.random.Generator] | None = None,
    ) -> None:
        count = len(world)
        self.world, self.perception = world, perception
        self.poses = world.now.poses.copy()  # as last perceived
        self._perception_rngs, self._rngs = np.empty((2, count), object)
        self._perception_rngs[:] = perception_rngs or [np.random.default_rng(0) for _ in self._rngs]
        self.cameras = Cameras(world.scenes, [rng.spawn(1)[0] for rng in self._perception_rngs])
        self._scripts: dict[int, Script] = {}
        self._controllers: dict[int, Controller] = {}  # by id, as they need not be hashable
        self._controller_of = np.zeros(count, np.uint64)  # 0 for a run that is in no call
        self._start, self._goal = np.zeros((2, count, 4))
        self._carried, self._calibrated = np.zeros((2, count), bool)
        self._stroke = np.zeros((count, 2))
        self._grasp = np.zeros((count, 4))  # from the carried block to the hand, when last held
        self._goal_opening, self._travel_z, self._width = np.zeros((3, count))
        self._block, self._step, self._max_steps = np.zeros((3, count), np.int64)

    def workspace(self, run: int, block: int) -> Workspace:
        """What a script plans from: the run's table as it is perceived now."""
        world = self.world
        poses, hand = self.poses[run].copy(), world.now.hand[run].copy()
        opening = float(world.now.opening[run])
        return Workspace(world.scenes[run], world.robots[run], poses, hand, block, opening)

    def observe(self, runs: Indices, calibrated: bool = False) -> Observation:
        """What the calls of `runs` see now; or, if `calibrated`, would see on a flawless arm."""
        now, block = self.world.now, self._block[runs]
        # A block shifts a little in the fingers, so its offset is measured anew at every step.
        carrying = runs[self._carried[runs] & (now.held[runs] == block)]
        self._grasp[carrying, :3] = (
            now.hand[carrying, :3] - self.poses[carrying, self._block[carrying], :3]
        )
        seen = Observation(
            hand=now.hand[runs],
            velocity=now.velocity[runs],
            opening=now.opening[runs],
            grip=now.grip[runs],
            holding=now.held[runs] >= 0,
            start=self._start[runs],
            goal=self._goal[runs] + self._grasp[runs],
            goal_opening=self._goal_opening[runs],
            travel_z=self._travel_z[runs],
            stroke=self._stroke[runs],
            block=self.poses[runs, block],
            size=np.where(self._width[runs] > 0, self._width[runs], now.sizes[runs, block]),
            poses=self.poses[runs],
            sizes=now.sizes[runs],
            extents=now.extents[runs],
            kinds=now.kinds[runs],
            step=self._step[runs],
            runs=runs.copy(),
            rngs=self._rngs[runs].tolist(),
        )
        return (
            self._as_reported(seen) if self.world.arm_errors.misreads and not calibrated else seen
        )

    def play(
        self, scripts: Mapping[int, Script], after_step: Callable[[Indices], None] | None = None
    ) -> None:
        """Run each run's script to its end. `after_step` is told which runs have just moved."""
        for runs, actions in self.moves(scripts, after_step):
            self.world.step(actions, runs)

    def moves(
        self, scripts: Mapping[int, Script], after_step: Callable[[Indices], None] | None = None
    ) -> Iterator[tuple[Indices, Array]]:
        """As `play`, but gives each step's runs and actions, for the caller to step the world."""
        self._scripts = dict(scripts)
        runs = np.array(sorted(scripts), np.int64)
        self._controller_of[:] = 0
        errors = self._look(runs)
        for run in runs.tolist():
            self._resume(run, None)
            if run in errors and self._controller_of[run]:
                self._resume(run, errors[run])
        while len(runs := self._controller_of.nonzero()[0]):
            yield from self._advance(runs, after_step)

    def _advance(
        self, runs: Indices, after_step: Callable[[Indices], None] | None
    ) -> Iterator[tuple[Indices, Array]]:
        world = self.world
        actions, done = np.zeros((len(world), ACTION_SIZE)), np.zeros(len(world), bool)

        def act(batch: Indices) -> None:
            actions[batch], done[batch] = self._act(batch)

        errors: dict[int, ModuleError] = {}
        owners = self._controller_of[runs]
        for owner in dict.fromkeys(owners.tolist()):
            errors |= self._each_alone_on_error(act, runs[owners == owner])
        if errors:
            runs = np.setdiff1d(runs, list(errors))
        yield runs, actions[runs]
        self._step[runs] += 1
        errors |= self._look(runs)
        if after_step:
            after_step(runs)
        ended = done[runs] | world.diverged[runs] | (self._step[runs] >= self._max_steps[runs])
        for run in sorted({*runs[ended].tolist(), *errors}):
            stopped = Ending.DONE if done[run] else Ending.TIMED_OUT
            self._resume(run, errors.get(run, Ending.DIVERGED if world.diverged[run] else stopped))

    def _resume(self, run: int, news: Ending | ModuleError | None) -> None:
        script = self._scripts[run]
        try:
            if news is None:
                call = next(script)
            else:
                call = script.throw(news) if isinstance(news, ModuleError) else script.send(news)
        except StopIteration:
            self._controller_of[run] = 0
            return
        goal = call.goal
        self._controllers[id(call.controller)] = call.controller
        self._controller_of[run], self._rngs[run] = id(call.controller), call.rng
        self._start[run], self._goal[run] = self.world.now.hand[run], goal.pose
        self._goal_opening[run], self._travel_z[run] = goal.opening, goal.travel_z
        self._block[run], self._step[run], self._max_steps[run] = goal.block, 0, call.max_steps
        self._carried[run], self._grasp[run], self._width[run] = goal.carried, 0.0, goal.width
        self._stroke[run], self._calibrated[run] = goal.stroke, call.calibrated

    def _as_reported(self, seen: Observation) -> Observation:
        runs, misled = seen.runs, ~self._calibrated[seen.runs, None]
        now, then = (
            misled * self.world.arm_errors.misreading(runs, pose)
            for pose in (seen.hand, seen.start)
        )
        return seen._replace(
            hand=seen.hand + now[:, :4],
            start=seen.start + then[:, :4],
            # A carried block's goal is measured from the block, so an error of position cancels.
            goal=seen.goal + self._carried[runs, None] * now[:, :4] * (1, 1, 1, 0),
            opening=seen.opening + now[:, 4],
            grip=seen.grip + now[:, 4],
        )

    def _act(self, runs: Indices) -> Command:
        seen = self.observe(runs)
        # The fingers obey in the arm's own terms, so a misread gap is also a miscommanded one.
        overstated = (seen.opening - self.world.now.opening[runs])[:, None] * _OPENING
        controller = self._controllers[int(self._controller_of[runs[0]])]
        try:
            action, done = controller(seen)
            done = np.broadcast_to(np.asarray(done, bool), runs.shape)
            action = _numbers("its action", action, (len(runs), ACTION_SIZE))
            return Command(action - overstated, done)
        except Exception as error:
            raise ModuleError(controller, f"{type(error).__name__}: {error}") from error

    def _look(self, runs: Indices) -> dict[int, ModuleError]:
        world = self.world
        if self.perception is ground_truth:  # the reference needs no camera
            self.poses[runs] = world.now.poses[runs]
            return {}
        self.cameras.detect(runs, world.now.poses[runs], world.steps[runs])
        return self._each_alone_on_error(self._perceive, runs)

    def _perceive(self, runs: Indices) -> None:
        now, cameras = self.world.now, self.cameras
        detections = Detections(
            poses=cameras.poses[runs],
            colors=cameras.colors[runs],
            seen=cameras.seen[runs],
            noise=cameras.noise[runs],
            confusion=cameras.confusion[runs],
            sizes=now.sizes[runs],
            extents=now.extents[runs],
            kinds=now.kinds[runs],
            hand=now.hand[runs],
            opening=now.opening[runs],
            grip=now.grip[runs],
            step=self.world.steps[runs],
            runs=runs.copy(),
            rngs=self._perception_rngs[runs].tolist(),
        )
        try:
            poses = self.perception(detections)
            self.poses[runs] = _numbers("its poses", poses, detections.poses.shape)
        except Exception as error:
            raise ModuleError(self.perception, f"{type(error).__name__}: {error}") from error

    @staticmethod
    def _each_alone_on_error(
        work: Callable[[Indices], None], runs: Indices
    ) -> dict[int, ModuleError]:
        """Do `work` for `runs`, such that one run's trouble does not fail the others."""
        try:
            if len(runs):
                work(runs)
        except ModuleError as error:
            if len(runs) == 1:
                return {int(runs[0]): error}
            alone = [Rollout._each_alone_on_error(work, run) for run in runs[:, None]]
            return {run: error for errors in alone for run, error in errors.items()}
        return {}


def _numbers(what: str, values: Array, shape: tuple[int, ...]) -> Array:
    values = np.asarray(values, np.float64)
    if values.shape != shape:
        raise ValueError(f"{what} should have the shape {shape}, not {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError(f"{what} should hold no NaN or infinity")
    return values
