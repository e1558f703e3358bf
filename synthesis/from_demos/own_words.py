"""Users' own attributes and perceptions, as tests and roles that the search may use."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from ...dsl.program import Program
from ...dsl.tree import Form
from ...dsl.types import CONDITION, NUMBER, from_cell, to_cell
from ...dsl.vocabulary import Perception, Vocabulary
from ...envs.custom.interpreter import Refused
from ...envs.tabletop.twin_rules import OWN_PERCEPTIONS, Cells
from . import terms as t
from .traces import Trace

OWN_COST = 2  # less than a color: whoever adds a word expects to need it
MOST_THRESHOLDS = 6


def own_perceptions(vocabulary: Vocabulary, objects: int) -> list[Perception]:
    """Those that are asked of just so many objects."""
    words = vocabulary.perceptions[OWN_PERCEPTIONS:]
    return [word for word in words if [x.name for x in word.parameters] == ["object"] * objects]


def asks_own_words(program: Program) -> bool:
    return any(node.form == Form.ASK and node.argument >= OWN_PERCEPTIONS for node in program.nodes)


@lru_cache(maxsize=4096)
def answers(trace: Trace, done: int, name: str, cells: int) -> Cells:
    """As `tabulate` in the state after the moves `done`, with 0 where the word does not apply."""
    twin, vocabulary = trace.start.copy(), trace.shown.vocabulary
    twin.state[:], word = trace.state(done), vocabulary.perceptions[vocabulary.index[name]]
    arity = len(word.parameters)
    found = np.zeros((cells, cells if arity > 1 else 1), np.int64)
    for things in itertools.product(range(len(twin.support)), repeat=arity):
        with suppress(Refused):
            found[(*things, 0)[:2]] = to_cell(twin.ask(word, *things), word.result)
    return found


def tests(vocabulary: Vocabulary, word: Perception, seen: Cells) -> Iterator[tuple[int, t.Test]]:
    """With their costs, for a word of one object that gave the answers `seen`."""
    values = np.unique(seen).tolist()
    if word.result == CONDITION:
        yield OWN_COST, t.Is(word.name)
    elif word.result == NUMBER:
        widest = sorted(itertools.pairwise(values), key=lambda gap: gap[0] - gap[1])
        for gap, sign in itertools.product(widest[:MOST_THRESHOLDS], ("<", ">")):
            middle = from_cell(sum(gap) // 2, NUMBER)
            yield t.THRESHOLD_COST - 1, t.Has(word.name, sign, middle)  # type: ignore[arg-type]
    elif word.result.is_symbol:
        named = (x for x in vocabulary.constants if x.type == word.result and x.cell in values)
        yield from ((OWN_COST, t.Has(word.name, "==", constant.name)) for constant in named)


def roles(vocabulary: Vocabulary) -> dict[t.Role, int]:
    """With their costs: relations either way round, and having the same symbol as another."""
    relations = (word for word in own_perceptions(vocabulary, 2) if word.result == CONDITION)
    symbols = (word for word in own_perceptions(vocabulary, 1) if word.result.is_symbol)
    found: dict[t.Role, int] = {(t.Compare(word.name, "=="),): OWN_COST for word in symbols}
    for word, flipped in itertools.product(relations, (False, True)):
        found[t.Relate(word.name, flipped),] = OWN_COST + 2 * flipped
    return found
