"""Choose the moves that put the blocks back as they were before something knocked them."""

from typing import NamedTuple

from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import Point
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLE
from .caller import Stop
from .conditions import Ledger


class Repair(NamedTuple):
    """Pick `block`; or, if it is in hand, place it on `target`, and at `spot` if there is one."""

    block: int
    target: int = TABLE
    spot: Point | None = None


def next_repair(wanted: Ledger, now: Twin, positions: Array) -> Repair | None:
    """None if all is as `wanted` says. What is in the way goes to the table first."""
    goal, kinds = wanted.twin.support.tolist(), [thing.kind for thing in wanted.scene.objects]
    in_hand = wanted.twin.held

    def settled(thing: int) -> bool:
        if thing < 0 or kinds[thing] != "block":
            return True
        return not wanted.problem(thing, now, positions) and settled(goal[thing])

    def can_go_home(block: int) -> bool:
        home = goal[block]
        roomy = home < 0 or kinds[home] == "bin" or now.ask("clear", home)
        return block in astray and settled(home) and roomy

    astray = [block for block in range(len(kinds)) if block != in_hand and not settled(block)]
    if not astray and now.held == in_hand:
        return None
    if (held := now.held) is not None:
        return (
            Repair(held, max(goal[held], TABLE), wanted.spot(held))
            if can_go_home(held)
            else Repair(held)
        )
    loose = [block for block in (*astray, in_hand) if block is not None and now.ask("clear", block)]
    in_the_way = [block for block in loose if not astray or now.support[block] != TABLE]
    if not (choices := [*filter(can_go_home, loose), *in_the_way]):
        raise Stop(None, "no block can be put back")
    return Repair(choices[0])
