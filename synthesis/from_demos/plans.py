"""The statements that the search puts together, and what each costs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from . import terms as t
from .moves import Way
from .traces import Episodes

STEP_COST = 2  # a `for` loop, or a single move
WHILE_COST = 5
NESTING_COST = 3
IF_COST = 3
LATE_IF_COST = 3  # a condition on a scene that the program has already changed
MIRROR_COST = 3  # an `else` that repeats the `if` with other colors
GUARD_COST = 0  # an `if` with no `else` costs only its condition
KEY_COST = {"size": 4, "level": 5}
PLAIN_CONDITION_COST = 6  # whether there is a bin, a red block, or a stack
MAX_CHOSEN_COST = 9  # of a list from which a program takes just any one object
MIN_STEP_COST = 4  # no statement that moves a block is cheaper

# What the demos show and a program leaves open is paid for too, so that the search prefers a
# program that predicts the demos to one that merely allows them. The weights are per bit.
ORDER_WEIGHT = 0.65  # the order of moves; an order is kept if chance gives it under 1% of the time
STACKING_WEIGHT = 1.5  # the order of moves, where it shows in the result
CHOICE_WEIGHT = 2.5  # which block is moved, or where it goes
ORDER_DEPENDENCE_COST = 4  # for each demo whose outcome the program leaves to the order of objects
IDLE_KEY_COST = 3  # for each demo that breaks an order which changes nothing in it
REORDER_COST = 2  # for each demo whose order differs from the program's, harmlessly


def scene_condition_limit(episodes: Episodes) -> int:
    """The dearest condition on a whole scene. Among dearer ones, some fit any demos by chance."""
    return max(PLAIN_CONDITION_COST, min(len(episodes) + 1, 5 + int(0.7 * len(episodes))))


def term_limit(episodes: Episodes) -> int:
    """The dearest term, for the same reason: each block shown is about one bit of evidence."""
    kinds = [thing.kind for episode in episodes for thing in episode.trace.scene.objects]
    return 10 + int(0.55 * kinds.count("block"))


class Key(NamedTuple):
    attribute: str
    descending: bool


@dataclass(frozen=True)
class Arm:
    """Where the block goes if `condition` holds, or in any case if there is none."""

    condition: t.Condition | None
    target: t.Term
    way: Way


Rule = tuple[Arm, ...]


@dataclass(frozen=True)
class Statement:
    moment: Episodes = field(kw_only=True, repr=False, compare=False)  # as it starts
    moves: tuple[int, ...] = field(default=(), kw_only=True, repr=False, compare=False)  # its own


@dataclass(frozen=True)
class MoveEach(Statement):
    """A saved `source` is ordered when it is saved."""

    source: t.Term
    key: Key | None
    rule: Rule


@dataclass(frozen=True)
class MoveOne(Statement):
    source: t.Term
    optional: bool  # there may be no such block
    rule: Rule


@dataclass(frozen=True)
class MoveWhile(Statement):
    source: t.Term
    rule: Rule


@dataclass(frozen=True)
class Choose(Statement):
    """Any one object will do, as long as the statements that follow keep to it."""

    chosen: t.Saved


@dataclass(frozen=True)
class ForEach(Statement):
    source: t.Term
    body: "Body"


@dataclass(frozen=True)
class Branch(Statement):
    condition: t.Condition
    then: "Body"
    otherwise: "Body"


Body = tuple[Statement, ...]


class Plan(NamedTuple):
    body: Body = ()
    size: float = 0.0  # bits of program
    open_bits: float = 0.0  # bits for what it leaves open

    @property
    def cost(self) -> float:
        return self.size + self.open_bits

    def then(self, rest: "Plan") -> "Plan":
        return Plan(self.body + rest.body, self.size + rest.size, self.open_bits + rest.open_bits)


class Budget(NamedTuple):
    """What is left of the limits on a plan's size, and on its cost."""

    size: float
    cost: float

    @property
    def bits(self) -> float:
        """How much more program there is room for."""
        return min(self.size, self.cost)

    def minus(self, size: float, open_bits: float = 0.0) -> "Budget":
        return Budget(self.size - size, self.cost - size - open_bits)

    def below(self, cost: float) -> "Budget":
        return Budget(self.size, min(self.cost, cost - 0.01))
