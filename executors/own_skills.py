"""The parts of doing a user's skill that are the user's: where to aim, and whether it worked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..envs.tabletop.table import Table, called, promise
from ..envs.tabletop.twin import Twin
from ..skills.grasping import plan_pick
from ..skills.protocol import Goal
from ..skills.reaching import plan_reach
from ..skills.words import Skill
from ..skills.workspace import Workspace
from .caller import Caller, Stop


def subject(skill: Skill, known: Twin, arguments: Sequence[Any]) -> int:
    """The block in hand; or else the first object that the skill is given."""
    pairs = zip(arguments, skill.parameters, strict=True)
    objects = (cell for cell, type_ in pairs if type_.name == "object" and cell >= 0)
    return next(objects, 0) if known.held is None else known.held


def aim(space: Workspace, skill: Skill, known: Twin, arguments: Sequence[Any]) -> Goal:
    if not skill.aim:
        return plan_pick(space) if skill.like == "pick" else plan_reach(space)
    given = Table(known.seen_at(space.poses)).arguments(skill, arguments)
    goal = called(skill, skill.aim, space, *given)
    if not isinstance(goal, Goal):
        raise Stop(skill.name, f"its aim gave {repr(goal)[:60]}, and not a Goal from space.goal")
    return replace(goal, pose=tuple(map(float, goal.pose)))


def broken_promise(
    caller: Caller, skill: Skill, before: Twin, after: Twin, arguments: Sequence[Any]
) -> str | None:
    """How the true state falls short of what the skill ensures, or None."""
    assert skill.ensures
    now = caller.world.now
    table = Table(after.seen_at(now.poses[caller.run]))
    table.hand, table.before = tuple(now.hand[caller.run].tolist()), Table(before)
    if called(skill, skill.ensures, table, *table.arguments(skill, arguments)):
        return None
    return f"it did not ensure {promise(skill.ensures)}"
