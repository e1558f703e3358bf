"""The words of the tabletop. `twin` gives them their meaning."""

from ...dsl.types import CONDITION, NUMBER, Type, a_list, an_object, symbol_code
from ...dsl.vocabulary import Action, Constant, Need, Perception, Superlative, Vocabulary
from .scene import COLORS, KINDS

TABLE = -1  # the table's index among the objects

COLOR = Type("color")
_BLOCK = an_object("block")
_THING = an_object(*KINDS)
_IN_STACK = an_object("block", "pad")

_EMPTY_HAND = Need("holding", False, "a block is already in hand")

PICK = Action(
    "pick",
    (_BLOCK,),
    "pick(block) takes a block that has nothing on it",
    needs=(_EMPTY_HAND,),
    makes=(("holding", True),),
)
PLACE = Action(
    "place",
    (an_object(*KINDS, "table"),),
    "place(target) puts the held block in a bin, on top of whatever stands on a pad or a block, "
    "or on a free spot of the table",
    needs=(Need("holding", True, "nothing is in hand"),),
    makes=(("holding", False),),
)
PUSH = Action(
    "push",
    (_BLOCK, an_object("pad")),
    "push(block, pad) slides a block that stands alone onto an empty pad",
    needs=(_EMPTY_HAND,),
    searched=False,  # whatever a push achieves in the twin, a pick and a place do too
)
REACH = Action(
    "reach",
    (_THING,),
    "reach(x) moves the hand to x, and nothing else",
    needs=(_EMPTY_HAND,),
    searched=False,
)


def _relation(name: str, subject: Type, other: Type, doc: str) -> Perception:
    return Perception(name, (subject, other), CONDITION, f"x.{name}(y): {doc}")


TABLETOP = Vocabulary(
    name="tabletop",
    actions=(PICK, PLACE, PUSH, REACH),
    perceptions=(
        Perception(
            "blocks", (), a_list("block"), "all blocks, those higher in a stack first", True
        ),
        Perception("bins", (), a_list("bin"), "all bins", fixed=True),
        Perception("pads", (), a_list("pad"), "all pads", fixed=True),
        Perception("objects", (), a_list(*KINDS), "all blocks, bins and pads", fixed=True),
        Perception("color", (_THING,), COLOR, "x.color: its color", fixed=True),
        Perception("size", (_THING,), NUMBER, "x.size: its longest edge, in metres", fixed=True),
        Perception("level", (_BLOCK,), NUMBER, "x.level: how many blocks are under it"),
        Perception("clear", (_THING,), CONDITION, "x.clear: nothing is on it, or in it"),
        _relation("on", _BLOCK, an_object("block", "pad", "table"), "x rests directly on y"),
        _relation("inside", _BLOCK, an_object("bin"), "x is in the bin y"),
        _relation("above", _BLOCK, _IN_STACK, "x is anywhere in the stack that stands on y"),
        _relation("below", _IN_STACK, _BLOCK, "y is anywhere in the stack that stands on x"),
        Perception("top", (_IN_STACK,), _IN_STACK, "top(x): the highest block of x's stack, or x"),
        Perception("bottom", (_IN_STACK,), _IN_STACK, "bottom(x): the lowest block of it, or x"),
        Perception("holding", (), CONDITION, "a block is in hand"),
    ),
    constants=(
        Constant("table", an_object("table"), TABLE),
        *(Constant(color, COLOR, symbol_code(color)) for color in COLORS),
    ),
    superlatives=(
        Superlative("largest", "size", descending=True),
        Superlative("smallest", "size", descending=False),
        Superlative("highest", "level", descending=True),
        Superlative("lowest", "level", descending=False),
    ),
    round_limit=1000,
)
