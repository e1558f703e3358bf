"""Words of one's own for the tabletop: armlet run stamp_heavy.arm --use workshop.py --scene ..."""

import math

import numpy as np

from armlet.envs.tabletop.table import Block, Table, Thing
from armlet.skills import scripted
from armlet.skills.protocol import Command, Observation
from armlet.skills.words import TabletopWords

words = TabletopWords()


@words.attribute
def heavy(block: Block) -> bool:
    """x.heavy: it weighs more than 200 g"""
    return block.weight > 0.2


@words.perception
def near(table: Table, thing: Thing, other: Thing) -> bool:
    """x.near(y): their middles are within 0.12 m"""
    return math.dist(thing.position[:2], other.position[:2]) < 0.12


@words.perception
def stamped(table: Table, block: Block) -> bool:
    """x.stamped: the arm has stamped it"""
    return "stamped" in block.tags


def is_clear(table: Table, block: Block) -> bool:
    """Nothing is on the block."""
    return table.ask("clear", block)


def is_touched(table: Table, block: Block) -> bool:
    """The fingertips are on the block's top."""
    x, y, z, _ = table.hand
    return block.beyond(x, y) < 0 and z - block.position[2] - block.height / 2 < 0.0095


def press(seen: Observation) -> Command:
    """Come down with closed fingers, to 6 mm below where a reach stops."""
    return scripted.reach(seen._replace(goal=seen.goal - np.array([0, 0, 0.006, 0])))


@words.skill(requires=is_clear, ensures=is_touched, controller=press)
def stamp(table: Table, block: Block) -> None:
    """stamp(block) presses on its top"""
    table.tag(block, "stamped")
