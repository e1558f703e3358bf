"""The words of Karel. `rules` gives them their meaning."""

from ...dsl.types import CONDITION
from ...dsl.vocabulary import Action, Perception, Vocabulary

KAREL = Vocabulary(
    name="karel",
    actions=(
        Action("move", doc="move() goes one cell forward, or turns round if a wall is there"),
        Action("turn_left", doc="turn_left() turns a quarter to the left"),
        Action("turn_right", doc="turn_right() turns a quarter to the right"),
        Action("pick_marker", doc="pick_marker() takes a marker from this cell, if it has one"),
        Action("put_marker", doc="put_marker() adds a marker to this cell, up to ten"),
    ),
    perceptions=(
        Perception("front_is_clear", (), CONDITION, "the cell ahead is free"),
        Perception("left_is_clear", (), CONDITION, "the cell to the left is free"),
        Perception("right_is_clear", (), CONDITION, "the cell to the right is free"),
        Perception("markers_present", (), CONDITION, "this cell holds a marker"),
        Perception("no_markers_present", (), CONDITION, "this cell holds no marker"),
    ),
)

# How much more often than its fellows a word occurs in LEAPS's random programs.
KAREL_EMPHASIS = (
    *(("move", 5.0), ("turn_left", 1.5), ("turn_right", 1.5)),
    *(("front_is_clear", 5.0), ("left_is_clear", 1.5), ("right_is_clear", 1.5)),
)
