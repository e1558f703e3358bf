"""The corridor's words, and its tasks `corridor/case1` to `corridor/case3`."""

from numpy.random import Generator

from ..custom.domain import Domain
from ..custom.interpreter import Refused
from .rules import CASES, CELLS, MISS_REWARD, Corridor, starts_of

CORRIDOR = Domain("corridor")


@CORRIDOR.action
def take(world: Corridor) -> Corridor:
    """End the episode, with 5 on the gem and -1 elsewhere."""
    return _do(world, "take")


@CORRIDOR.action
def forward(world: Corridor) -> Corridor:
    """Move one cell to the right, in case 1."""
    return _do(world, "forward")


@CORRIDOR.action
def jump(world: Corridor) -> Corridor:
    """Move two cells to the right, in case 1."""
    return _do(world, "jump")


@CORRIDOR.action
def back(world: Corridor) -> Corridor:
    """Move one cell to the left, in cases 2 and 3."""
    return _do(world, "back")


@CORRIDOR.action
def skip2(world: Corridor) -> Corridor:
    """Move three cells to the right, in cases 2 and 3."""
    return _do(world, "skip2")


@CORRIDOR.perception
def on_gem(world: Corridor) -> bool:
    """The robot is in the gem's cell."""
    return world.on_gem


@CORRIDOR.perception
def gem_behind(world: Corridor) -> bool:
    """The gem is to the left of the robot."""
    return world.gem_behind


@CORRIDOR.perception
def can_skip(world: Corridor) -> bool:
    """A skip2 would stay in the corridor."""
    return world.can_skip


@CORRIDOR.ended
def _ended(world: Corridor) -> bool:
    return world.ended


@CORRIDOR.start
def _anywhere(rng: Generator, size: int = CELLS) -> Corridor:
    starts_of(1, size)  # refuses a bad size in the corridor's own words
    robot, gem = rng.integers(size, size=2).tolist()
    return Corridor(robot=robot, gem=gem, cells=size)


def _do(world: Corridor, action: str) -> Corridor:
    if action not in (actions := CASES[world.case].actions):
        raise Refused(f"case {world.case} has only {', '.join(actions)}")
    return world.after(action)


def _return(world: Corridor) -> float:
    """A policy cannot just stop, so a program that does pays as for a take that misses."""
    return world.earned + (0 if world.ended else MISS_REWARD)


def _add_task(case: int) -> None:
    def start(rng: Generator) -> Corridor:
        robot, gem = rng.choice(starts_of(case)).tolist()
        return Corridor(robot=robot, gem=gem, case=case)

    own = start if CASES[case].starts else None
    CORRIDOR.task(name=f"case{case}", start=own, best=Corridor.best_return)(_return)


for _case in CASES:
    _add_task(_case)
