"""One program on one scene, as a script for the rollout loop."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from ..dsl.machine import Machine, ProgramFault
from ..dsl.program import Program
from ..dsl.source import NOWHERE
from ..dsl.vocabulary import Action, Perception
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.support import NOTHING
from ..envs.tabletop.twin import Twin
from ..skills.grasping import plan_pick
from ..skills.placing import plan_place
from ..skills.protocol import HOVER, Goal
from ..skills.pushing import MAX_STROKES, plan_push
from ..skills.reaching import plan_reach, reach_problem
from ..skills.registry import Module, transition_into
from ..skills.rollout import Call, Ending, ModuleError, Rollout, Steps
from ..skills.scripted import hold
from ..skills.workspace import Infeasible, Workspace
from .conditions import Ledger
from .results import Failure, ModuleCall
from .streams import Streams

T = TypeVar("T")

MAX_CALL_STEPS = 150
REST_SPEED = 0.002  # m/s
REST_STEPS = 4  # between looks at whether all is at rest
MAX_REST_LOOKS = 50
REACH_STEPS = 16  # for which the hand stays where it has reached
STIRRED = 0.002  # metres that a bystander must move in one call to be worth a closer look


class _Stop(Exception):
    """The run cannot go on."""

    def __init__(self, module: str | None, reason: str) -> None:
        self.module, self.reason = module, reason


class Episode:
    """The program asks perception and is answered; its actions are checked against the truth."""

    def __init__(
        self,
        program: Program,
        rollout: Rollout,
        run: int,
        modules: Mapping[str, Module],
        streams: Streams,
        retries: int,
    ) -> None:
        self.failure: Failure | None = None
        self.calls: list[ModuleCall] = []
        self.retries = 0
        self._program, self._modules, self._streams = program, modules, streams
        self._rollout, self._world, self._run = rollout, rollout.world, run
        self._scene = rollout.world.scenes[run]
        self._ledger = Ledger(self._scene)
        self._attempts = retries + 1
        self._span = NOWHERE  # of the latest action

    def script(self) -> Steps[None]:
        try:
            yield from self._follow_program()
            yield from self._finish()
        except ProgramFault as fault:
            self.failure = Failure(fault.span.line, None, fault.message, str(fault))
        except _Stop as stop:
            message = f"{stop.module} failed: {stop.reason}" if stop.module else stop.reason
            message = self._program.source.point_at(self._span, message)
            self.failure = Failure(self._span.line or None, stop.module, stop.reason, message)
        if self.failure and not self._world.diverged[self._run]:
            try:
                yield from self._rest()
            except _Stop:
                return  # the first failure is the one to report

    def _follow_program(self) -> Steps[None]:
        yield from self._look()
        machine, belief = Machine(self._program, self._scene.names), None
        actions: dict[str, Callable[..., Steps[None]]] = {
            "pick": self._pick,
            "place": self._place,
            "push": self._push,
            "reach": self._reach,
        }
        while request := machine.resume():
            if isinstance(request.word, Perception):
                belief = belief or Twin(self._scene, self._seen(self._rollout.poses), self._held)
                machine.answer(belief.ask(request.word.name, *request.arguments))
            elif isinstance(request.word, Action):
                action = request.word.name
                self._span, belief = request.span, None
                if reason := self._ledger.twin.refusal(action, *request.arguments):
                    raise _Stop(action, reason)
                yield from actions[action](*request.arguments)

    def _pick(self, block: int) -> Steps[None]:
        yield from self._grasp(block)
        self._ledger.take(block)

    def _grasp(self, block: int) -> Steps[None]:
        name = self._scene.objects[block].name
        for attempt in range(self._attempts):
            self.retries += attempt > 0
            goal = self._plan("pick", block, plan_pick)
            yield from self._call(transition_into("pick"), goal)
            yield from self._call("pick", goal)
            if self._held == block:
                return
            yield from self._rest()
            self._check_bystanders("pick", block)
        raise _Stop("pick", f"it did not get hold of {name}{self._tries}")

    def _place(self, target: int) -> Steps[None]:
        block = self._ledger.twin.held
        assert block is not None
        miss = yield from self._try_to_place(block, target)
        for _ in range(self._attempts - 1):
            if miss is None:
                return
            self.retries += 1
            if self._held != block:
                try:
                    yield from self._grasp(block)
                except _Stop as stop:
                    raise _Stop(miss.module, f"{miss.reason}, and then {stop.reason}") from stop
            miss = yield from self._try_to_place(block, target)
        if miss:
            raise _Stop(miss.module, miss.reason + self._tries)

    def _try_to_place(self, block: int, target: int) -> Steps[_Stop | None]:
        """Gives what went wrong, if it is something that another try may put right."""
        ledger, transition = self._ledger, transition_into("place")
        goal = self._plan("place", block, lambda space: plan_place(space, ledger.surface(target)))
        yield from self._call(transition, goal)
        if self._held != block:
            yield from self._rest()
            self._check_bystanders(transition, block)
            return _Stop(transition, f"it dropped {ledger.twin.name(block)}")
        yield from self._call("place", goal)
        if ledger.put(target, self._positions, self._held):
            yield from self._rest()  # it may still be falling
            self._check_bystanders("place", block)
            if problem := ledger.put(target, self._positions, self._held):
                return _Stop("place", problem)
        return None

    def _push(self, block: int, pad: int) -> Steps[None]:
        refusal = None
        try:
            yield from self._stroke_towards(block, pad)
        except Infeasible as error:
            refusal = str(error)  # which does not matter if the block is on the pad already
        self._check_bystanders("push", block)
        if problem := self._ledger.slide(block, pad, self._positions, self._held):
            raise _Stop("push", refusal or problem)

    def _stroke_towards(self, block: int, pad: int) -> Steps[None]:
        """Plan each stroke anew from where the last one left the block."""
        misses = 0
        for _ in range(MAX_STROKES):
            if not (goal := plan_push(self._rollout.workspace(self._run, block), pad)):
                return
            end = self._positions[block, :2] + goal.stroke
            yield from self._call(transition_into("push"), goal)
            yield from self._call("push", goal)
            yield from self._rest(rise=HOVER)
            if np.hypot(*(self._positions[block, :2] - end)) > np.hypot(*goal.stroke) / 2 + STIRRED:
                if (misses := misses + 1) >= self._attempts:
                    return
                self.retries += 1
        name = self._ledger.twin.name
        raise Infeasible(f"{MAX_STROKES} strokes did not get {name(block)} to {name(pad)}")

    def _reach(self, target: int) -> Steps[None]:
        now, run, problem = self._world.now, self._run, None
        for attempt in range(self._attempts):
            self.retries += attempt > 0
            goal = self._plan("reach", target, plan_reach)
            yield from self._call(transition_into("reach"), goal)
            yield from self._call("reach", goal)
            yield from self._hold(now.hand[run], REACH_STEPS)
            self._check_bystanders("reach", NOTHING)
            if not (problem := reach_problem(self._scene, now.poses[run], target, now.hand[run])):
                return
        raise _Stop("reach", f"{problem}{self._tries}")

    def _finish(self) -> Steps[None]:
        yield from self._rest(rise=HOVER if self.calls else 0.0)
        module = self.calls[-1].module if self.calls else None
        if self._world.now.motion[self._run] > REST_SPEED:
            raise _Stop(module, "the blocks do not come to rest")
        if problem := self._ledger.disturbance(self._positions, self._held):
            raise _Stop(module, f"once all is at rest, {problem}")

    def _plan(self, skill: str, block: int, planner: Callable[[Workspace], Goal]) -> Goal:
        try:
            return planner(self._rollout.workspace(self._run, block))
        except Infeasible as error:
            raise _Stop(skill, str(error)) from error

    def _call(self, name: str, goal: Goal) -> Steps[None]:
        module, world, run = self._modules[name], self._world, self._run
        if module.implementation is None:
            return
        before = self._positions.copy()
        state = world.save(run)
        self.calls.append(ModuleCall(name, self._span.line, goal, int(world.steps[run]), state))
        rng = self._streams.next(name)
        call = Call(module.implementation, goal, rng, MAX_CALL_STEPS, module.is_reference)
        ending = yield from self._make(name, call)
        shifts = np.abs(self._positions - before)
        shifts[goal.block] = 0
        if shifts.max() > STIRRED:
            self._check_bystanders(name, goal.block)
        if ending is Ending.TIMED_OUT and module.kind == "transition":
            raise _Stop(name, f"it did not hand over within {MAX_CALL_STEPS} steps")

    def _check_bystanders(self, module: str, block: int) -> None:
        if problem := self._ledger.disturbance(self._positions, self._held, but=block):
            raise _Stop(module, f"it knocked something over: {problem}")

    def _look(self) -> Steps[None]:
        """Hold still for a step, in which perception has its first sight of the scene."""
        yield from self._hold(self._world.now.hand[self._run], 1)

    def _rest(self, rise: float = 0.0) -> Steps[None]:
        """Keep the hand still, `rise` above where it is, until the blocks stop moving."""
        now, run = self._world.now, self._run
        pose = now.hand[run] + np.array([0, 0, rise, 0])
        yield from self._hold(pose, REST_STEPS)
        for _ in range(MAX_REST_LOOKS):
            yield from self._hold(pose, REST_STEPS)
            if now.motion[run] <= REST_SPEED:
                return

    def _hold(self, pose: Array, steps: int) -> Steps[None]:
        x, y, z, yaw = pose.tolist()
        goal = Goal(0, (x, y, z, yaw), float(self._world.now.grip[self._run]), z)
        rng = self._streams.next("hold")
        yield from self._make(None, Call(hold, goal, rng, steps, calibrated=True))

    def _make(self, name: str | None, call: Call) -> Steps[Ending]:
        try:
            ending = yield call
        except ModuleError as error:
            culprit = name if error.module is call.controller else "perception"
            raise _Stop(culprit, str(error)) from error
        if ending is Ending.DIVERGED:
            raise _Stop(name, ending.value)
        return ending

    def _seen(self, poses: Array) -> Array:
        return poses[self._run, : len(self._scene.objects), :3]

    @property
    def _positions(self) -> Array:
        return self._seen(self._world.now.poses)

    @property
    def _held(self) -> int | None:
        held = int(self._world.now.held[self._run])
        return held if held >= 0 else None

    @property
    def _tries(self) -> str:
        return f" ({self._attempts} tries)" if self._attempts > 1 else ""
