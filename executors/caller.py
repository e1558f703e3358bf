"""Calls the modules of one run, and keeps the hand still in between."""

from collections.abc import Mapping

import numpy as np

from ..dsl.source import NOWHERE
from ..envs.tabletop.kinematics import Array
from ..skills.protocol import Goal
from ..skills.registry import Module
from ..skills.rollout import Call, Ending, ModuleError, Rollout, Steps
from ..skills.scripted import hold
from ..skills.workspace import Workspace
from .results import ModuleCall
from .streams import Streams

MAX_CALL_STEPS = 150
REST_SPEED = 0.002  # m/s
REST_STEPS = 4  # between looks at whether all is at rest
MAX_REST_LOOKS = 50


class Stop(Exception):
    """The run cannot go on. `module` is the one that it stopped in."""

    def __init__(self, module: str | None, reason: str) -> None:
        self.module, self.reason = module, reason

    def and_then(self, later: "Stop") -> "Stop":
        """Putting this right ran into `later`, whose kind says whether to try once more."""
        return type(later)(self.module, f"{self.reason}, and then {later.reason}")


class Caller:
    def __init__(
        self, rollout: Rollout, run: int, modules: Mapping[str, Module], streams: Streams
    ) -> None:
        self.rollout, self.world, self.run = rollout, rollout.world, run
        self.scene = rollout.world.scenes[run]
        self.calls: list[ModuleCall] = []
        self.span = NOWHERE  # of the latest action
        self._modules, self._streams = modules, streams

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
        if module.implementation is None:
            return
        self.calls.append(
            ModuleCall(name, self.span.line, goal, int(world.steps[run]), world.save(run))
        )
        rng = self._streams.next(name)
        call = Call(module.implementation, goal, rng, MAX_CALL_STEPS, module.is_reference)
        if (yield from self._make(name, call)) is Ending.TIMED_OUT and module.kind == "transition":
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
