"""Calls the modules of one run, and keeps the hand still in between."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..dsl.source import NOWHERE
from ..envs.tabletop.control import ACTION_SIZE
from ..envs.tabletop.kinematics import Array
from ..errors import InputError
from ..skills.protocol import Command, Goal, Observation
from ..skills.registry import Module
from ..skills.rollout import Call, Ending, ModuleError, Rollout, Steps
from ..skills.scripted import hold
from ..skills.workspace import Workspace
from .results import CallEnding, Look, ModuleCall, Run
from .streams import Streams
from .tape import Frames

MAX_CALL_STEPS = 150
REST_SPEED = 0.002  # m/s
REST_STEPS = 4  # between looks at whether all is at rest
MAX_REST_LOOKS = 50
OFF_THE_TAPE = "perception does not lead to the same calls as before; start from the first call"


class Stop(Exception):
    """The run cannot go on. `module` is the one that it stopped in."""

    def __init__(self, module: str | None, reason: str) -> None:
        self.module, self.reason = module, reason

    def and_then(self, later: "Stop") -> "Stop":
        """Putting this right ran into `later`, whose kind says whether to try once more."""
        return type(later)(self.module, f"{self.reason}, and then {later.reason}")


class Absent(InputError):
    """Stands in for a module that a record names and does not hold."""

    def __call__(self, *_: object) -> None:
        raise self


def require(module: Module) -> Module:
    if isinstance(module.implementation, Absent):
        raise module.implementation
    return module


@dataclass(frozen=True)
class Branch:
    """Repeat `parent` from its frames up to one of its calls, and simulate only from there on."""

    parent: Run
    call: int  # an index into its calls
    once: Module | None = None  # makes that one call, in place of the usual module

    @property
    def tape(self) -> Frames:
        return self.parent.frames().frames[: self.parent.calls[self.call].step + 1]


class Caller:
    def __init__(
        self,
        rollout: Rollout,
        run: int,
        modules: Mapping[str, Module],
        streams: Streams,
        branch: Branch | None = None,
    ) -> None:
        self.rollout, self.world, self.run = rollout, rollout.world, run
        self.scene = rollout.world.scenes[run]
        self.calls: list[ModuleCall] = []
        self.span = NOWHERE  # of the latest action
        self.looks: list[Look] = []
        self.actions_done = 0
        self.before_call: Callable[[], None] = lambda: None
        self._modules, self._streams, self._branch = modules, streams, branch

    @property
    def positions(self) -> Array:
        """The true ones, (objects, 3)."""
        return self.world.now.poses[self.run, : len(self.scene.objects), :3]

    @property
    def held(self) -> int | None:
        held = int(self.world.now.held[self.run])
        return held if held >= 0 else None

    @property
    def at_rest(self) -> bool:
        return self.world.now.motion[self.run] <= REST_SPEED

    def workspace(self, block: int) -> Workspace:
        return self.rollout.workspace(self.run, block)

    def call(self, name: str, goal: Goal) -> Steps[None]:
        module, world, run = self._modules[name], self.world, self.run
        rng, index = self._streams.next(name), len(self.calls)
        if (branch := self._branch) and index <= branch.call:
            earlier = branch.parent.calls[index]
            if (earlier.module, earlier.step) != (name, world.steps[run]):
                raise Stop(None, OFF_THE_TAPE)
            if index < branch.call:
                self.calls.append(earlier)
                if earlier.steps:  # the tape moves the hand, whatever the controller says
                    yield from self._make(name, Call(_idle, goal, rng, earlier.steps))
                return
            world.restore(run, earlier.state)
            module = branch.once or module
        start, state = int(world.steps[run]), world.save(run)
        self.calls.append(ModuleCall(name, self.span.line, goal, start, state, self.actions_done))
        self.before_call()
        ending: CallEnding = "left out"
        try:
            if (controller := require(module).implementation) is not None:
                call = Call(controller, goal, rng, MAX_CALL_STEPS, module.is_reference)
                ending = "raised"
                ending = (
                    "done" if (yield from self._make(name, call)) is Ending.DONE else "timed out"
                )
        finally:
            ending = "diverged" if world.diverged[run] else ending
            steps = int(world.steps[run]) - start
            self.calls[-1] = replace(self.calls[-1], steps=steps, ending=ending)
        if ending == "timed out" and module.kind == "transition":
            raise Stop(name, f"it did not hand over within {MAX_CALL_STEPS} steps")

    def rest(self, rise: float = 0.0) -> Steps[None]:
        """Keep the hand still, `rise` above where it is, until the blocks stop moving."""
        pose = self.world.now.hand[self.run] + np.array([0, 0, rise, 0])
        yield from self.hold(REST_STEPS, pose)
        for _ in range(MAX_REST_LOOKS):
            yield from self.hold(REST_STEPS, pose)
            if self.at_rest:
                return

    def hold(self, steps: int, pose: Array | None = None) -> Steps[None]:
        """Keep the hand at `pose`, or where it is."""
        now, run = self.world.now, self.run
        x, y, z, yaw = (now.hand[run] if pose is None else pose).tolist()
        goal = Goal(0, (x, y, z, yaw), float(now.grip[run]), z)
        yield from self._make(
            None, Call(hold, goal, self._streams.next("hold"), steps, calibrated=True)
        )

    def _make(self, name: str | None, call: Call) -> Steps[Ending]:
        try:
            ending = yield call
        except ModuleError as error:
            culprit = name if error.module is call.controller else "perception"
            raise Stop(culprit, str(error)) from error
        if ending is Ending.DIVERGED:
            raise Stop(name, ending.value)
        return ending


def _idle(seen: Observation) -> Command:
    return Command(np.zeros((len(seen.runs), ACTION_SIZE)), np.zeros(len(seen.runs), bool))
