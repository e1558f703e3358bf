"""Random statements like those of `lessons`, drawn as tokens by the grammar's compiled sampler."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from random import Random

import numpy as np

from ....dsl.derivations import PAD, Tokens, symbols_of
from ....dsl.grammar import Grammar, Spelling, grammar_for, spelling_of
from ....dsl.productions import Dialect
from ....dsl.recognition import tokens_of
from ....envs.domains import parse_program
from ....envs.tabletop.vocabulary import TABLETOP
from ....errors import InputError
from ...lessons.programs import random_task
from ...lessons.settings import PALETTE, Setting

HELD_OUT = 5  # one program in so many is never trained on
SHARED_ODDS = 0.15  # of a setting's own examples, what those of all settings count for

_STATEMENT = re.compile(r"(?:pick.*\nplace.*\n|.*\n(?:(?: |else).*\n)*)")
_COLOR = re.compile("|".join(PALETTE))


@cache
def tabletop_grammar() -> Grammar:
    return grammar_for(TABLETOP, Dialect(spoken=True))


def fitted_odds(tasks: int, rng: Random) -> dict[Setting, np.ndarray]:
    """For each kind of scene, how often random tasks for it fill each hole with each token."""
    grammar, counts = tabletop_grammar(), dict[Setting, np.ndarray]()
    for _ in range(tasks):
        text, setting = random_task(rng)
        own = counts.setdefault(replace(setting, named=()), np.zeros(grammar.tables.odds.shape))
        text = _COLOR.sub(lambda color, named=setting.named: PALETTE[named.index(color[0])], text)
        for tokens in map(_tokens, _STATEMENT.findall(text)):
            if tokens is not None:
                symbols = symbols_of(grammar.tables, tokens[None])[0]
                np.add.at(own, (symbols[tokens != PAD], tokens[tokens != PAD]), 1)
    shared = sum(counts.values()) / len(counts)
    return {setting: own + SHARED_ODDS * shared for setting, own in counts.items()}


def is_held_out(text: str) -> bool:
    """Whether no training takes this program of `random_task`, in these colors or in others."""
    statements = [*map(_tokens, _STATEMENT.findall(text))]
    if any(tokens is None for tokens in statements):  # the network cannot even say it
        return zlib.crc32(text.encode()) % HELD_OUT == 0
    return holds_out(spelling_of(tokens) for tokens in statements if tokens is not None)


def holds_out(program: Iterable[Spelling]) -> bool:
    names = [*tabletop_grammar().tokens]
    words = " ".join(names[token] for statement in program for token in statement)
    return zlib.crc32(_COLOR.sub("_", words).encode()) % HELD_OUT == 0


def plainer(statement: Spelling) -> Iterator[Spelling]:
    """Every way to leave out one test, order or branch."""
    tokens = tabletop_grammar().tokens
    names, arity = [*tokens], tabletop_grammar().tables.arity.tolist()
    ends = [0] * len(statement)
    for at in reversed(range(len(statement))):
        bounds = [at + 1]
        for _ in range(arity[statement[at]]):
            bounds.append(ends[bounds[-1]])
        ends[at], name = bounds[-1], names[statement[at]]
        parts = [statement[start:stop] for start, stop in pairwise(bounds)]
        options: list[Spelling] = []
        if name in ("and", "or", "if place"):
            options = parts[-2:]
        elif name in ("if", "if else"):
            options = [block[:-1] + parts[-1] for block in parts[1:-1]]
        elif name.startswith("for block where"):
            options = [(tokens[name.replace(" where", "")], tokens["blocks"], *parts[1], *parts[2])]
        elif name.endswith(" where"):
            options = [(tokens[name.removesuffix(" where")],)]
        if " from " in name:
            unordered = (tokens[name.partition(" from ")[0]], *statement[at + 1 : ends[at]])
            options = [*options, unordered]
        yield from (statement[:at] + option + statement[ends[at] :] for option in options)


@cache
def _tokens(text: str) -> Tokens | None:
    with suppress(InputError):
        return tokens_of(parse_program(text), tabletop_grammar())
