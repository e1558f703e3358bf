"""The tabletop's actions: each calls its transition and its skill, checks, and tries again."""

import itertools
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import Point
from ..envs.tabletop.vocabulary import TABLE
from ..skills.grasping import plan_pick
from ..skills.placing import plan_place
from ..skills.protocol import HOVER, Goal
from ..skills.pushing import MAX_STROKES, plan_push
from ..skills.reaching import plan_reach, reach_problem
from ..skills.registry import transition_into
from ..skills.rollout import Steps
from ..skills.routing import length, plan_route
from ..skills.words import Skill
from ..skills.workspace import Infeasible, Workspace
from .caller import MAX_CALL_STEPS, Caller, Stop
from .conditions import Ledger
from .own_skills import aim, broken_promise, subject

T = TypeVar("T")

LEAD, AT_CORNER = 0.035, 0.005  # metres, along a route
REACH_STEPS = 16  # for which the hand stays where it has reached
STIRRED = 0.002  # metres that a bystander must move in one call to be worth a closer look


class Disturbed(Stop):
    """A block that the action had no business with is not where it should be."""


class Actions:
    """An action that succeeds is entered in `ledger`. One that cannot raises `Stop`."""

    def __init__(self, caller: Caller, attempts: int) -> None:
        self.ledger, self.retries = Ledger(caller.scene), 0
        self._caller, self._attempts = caller, attempts

    def pick(self, block: int) -> Steps[None]:
        yield from self._grasp(block)
        self.ledger.take(block)

    def uncover(self, block: int) -> Steps[None]:
        """If a full bin made `place` heap another block on this one, give that one its place."""
        twin, heaped = self.ledger.twin, self.ledger.heaped
        cover = next((other for other in heaped if twin.support[other] == block), None)
        if cover is None or twin.refusal("pick", cover):
            return
        try:
            for moved, target in ((cover, TABLE), (block, TABLE), (cover, heaped[cover])):
                yield from self.pick(moved)
                yield from self.place(target)
        except Disturbed as trouble:  # to go on from half-way would leave a block out of its bin
            raise Stop(trouble.module, trouble.reason) from trouble

    def _grasp(self, block: int) -> Steps[None]:
        name = self._caller.scene.objects[block].name
        for attempt in range(self._attempts):
            self.retries += attempt > 0
            goal = self._plan("pick", block, plan_pick)
            yield from self._approach("pick", goal)
            yield from self._call("pick", goal)
            if self._caller.held == block:
                return
            yield from self._caller.rest()
            self.check_bystanders("pick", block)
        raise Stop("pick", f"it did not get hold of {name}{self._tries}")

    def place(self, target: int, spot: Point | None = None) -> Steps[None]:
        block = self.ledger.twin.held
        assert block is not None
        miss = yield from self._try_to_place(block, target, spot)
        for _ in range(self._attempts - 1):
            if miss is None:
                return
            self.retries += 1
            if self._caller.held != block:
                try:
                    yield from self._grasp(block)
                except Stop as stop:
                    raise miss.and_then(stop) from stop
            miss = yield from self._try_to_place(block, target, spot)
        if miss:
            raise Stop(miss.module, miss.reason + self._tries)

    def _try_to_place(self, block: int, target: int, spot: Point | None) -> Steps[Stop | None]:
        """Gives what went wrong, if it is something that another try may put right."""
        ledger, transition = self.ledger, transition_into("place")
        planner = partial(plan_place, target=ledger.surface(target), spot=spot)
        goal = self._plan("place", block, planner)
        yield from self._approach("place", goal)
        if self._caller.held != block:
            yield from self._caller.rest()
            self.check_bystanders(transition, block)
            return Stop(transition, f"it dropped {ledger.twin.name(block)}")
        yield from self._call("place", goal)
        if ledger.put(target, self._caller.positions, self._caller.held):
            yield from self._caller.rest()  # it may still be falling
            self.check_bystanders("place", block)
            if problem := ledger.put(target, self._caller.positions, self._caller.held):
                return Stop("place", problem)
        return None

    def push(self, block: int, pad: int) -> Steps[None]:
        refusal = None
        try:
            yield from self._stroke_towards(block, pad)
        except Infeasible as error:
            refusal = str(error)  # which does not matter if the block is on the pad already
        self.check_bystanders("push", block)
        if problem := self.ledger.slide(block, pad, self._caller.positions, self._caller.held):
            raise Stop("push", refusal or problem)

    def _stroke_towards(self, block: int, pad: int) -> Steps[None]:
        """Plan each stroke anew from where the last one left the block."""
        misses = 0
        for _ in range(MAX_STROKES):
            if not (goal := plan_push(self._caller.workspace(block), pad)):
                return
            end = self._caller.positions[block, :2] + goal.stroke
            yield from self._approach("push", goal)
            yield from self._call("push", goal)
            yield from self._caller.rest(rise=HOVER)
            short_by = np.hypot(*(self._caller.positions[block, :2] - end))
            if short_by > np.hypot(*goal.stroke) / 2 + STIRRED:
                if (misses := misses + 1) >= self._attempts:
                    return
                self.retries += 1
        name = self.ledger.twin.name
        raise Infeasible(f"{MAX_STROKES} strokes did not get {name(block)} to {name(pad)}")

    def reach(self, target: int) -> Steps[None]:
        now, run, problem = self._caller.world.now, self._caller.run, None
        for attempt in range(self._attempts):
            self.retries += attempt > 0
            goal = self._plan("reach", target, plan_reach)
            yield from self._approach("reach", goal)
            yield from self._call("reach", goal)
            yield from self._caller.hold(REACH_STEPS)
            self.check_bystanders("reach")
            problem = reach_problem(self._caller.scene, now.poses[run], target, now.hand[run])
            if not problem:
                return
        raise Stop("reach", f"{problem}{self._tries}")

    def own(self, skill: Skill, *arguments: Any) -> Steps[None]:
        """A user's skill. It is tried again only while the blocks are as they were before it."""
        caller, known, name = self._caller, self.ledger.twin, skill.name
        before = known.seen_at(caller.world.now.poses[caller.run])
        after = before.copy()
        moved, block = after.do(skill, arguments), subject(skill, known, arguments)
        for attempt in range(1, self._attempts + 1):
            goal = self._plan(
                name, block, partial(aim, skill=skill, known=known, arguments=arguments)
            )
            yield from self._approach(name, goal)
            yield from self._call(name, goal, spared=moved)
            ending = caller.calls[-1].ending
            yield from caller.rest()
            self.check_bystanders(name, *moved)
            problem = (
                (f"it did not end within {MAX_CALL_STEPS} steps" if ending == "timed out" else None)
                or broken_promise(caller, skill, before, after, arguments)
                or self.ledger.change(after, moved, caller.positions, caller.held)
            )
            if not problem:
                return
            if attempt == self._attempts or self.ledger.disturbance(caller.positions, caller.held):
                raise Stop(name, problem + self._tries * (attempt == self._attempts))
            self.retries += 1

    def check_bystanders(self, module: str | None, *spared: int) -> None:
        if problem := self.ledger.disturbance(
            self._caller.positions, self._caller.held, but=spared
        ):
            raise Disturbed(module, f"something was knocked meanwhile: {problem}")

    def check_obstacles(self, module: str | None) -> None:
        if (struck := self._caller.world.struck[self._caller.run]) >= 0:
            raise Stop(module, f"the arm hit {self.ledger.twin.name(struck)}")

    def _plan(self, skill: str, block: int, planner: Callable[[Workspace], T]) -> T:
        try:
            return planner(self._caller.workspace(block))
        except Infeasible as error:
            raise Stop(skill, str(error)) from error

    def _approach(self, skill: str, goal: Goal) -> Steps[None]:
        route = self._plan(skill, goal.block, partial(plan_route, goal=goal))
        yield from self._call(transition_into(skill), goal, route)

    def _follow(self, route: Sequence[Array]) -> Steps[None]:
        """Lead the hand along each leg by a point that keeps a little ahead of it."""
        hand = self._caller.world.now.hand[self._caller.run]
        for start, end in itertools.pairwise([hand.copy(), *route]):
            whole = max(length(end - start), 1e-9)
            for _ in range(MAX_CALL_STEPS):
                if (left := length(end - hand)) < AT_CORNER:
                    break
                yield from self._caller.hold(1, end + (start - end) * max(left - LEAD, 0) / whole)

    def _call(
        self, name: str, goal: Goal, route: Sequence[Array] = (), spared: Collection[int] = ()
    ) -> Steps[None]:
        before = self._caller.positions.copy()
        yield from self._follow(route)
        self.check_obstacles(None)
        try:
            yield from self._caller.call(name, goal)
        except Stop:
            self.check_obstacles(name)  # a blow says more than the time-out that it leads to
            raise
        self.check_obstacles(name)
        shifts = np.abs(self._caller.positions - before)
        shifts[goal.block] = 0
        if shifts.max() > STIRRED:
            self.check_bystanders(name, goal.block, *spared)

    @property
    def _tries(self) -> str:
        return f" ({self._attempts} tries)" if self._attempts > 1 else ""
