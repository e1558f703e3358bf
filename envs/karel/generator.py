"""The random programs of the demo2program benchmark (Sun, Noh, Somasundaram and Lim, 2018)."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...dsl.derivations import PAD, Cells, Tokens, length_of
from ...dsl.grammar import MAX_TOKENS, Grammar, grammar_for
from ...dsl.productions import END, MAX_COUNT, Dialect
from ...jit import jit, jit_inner
from .trials import draw_worlds, find_starts
from .vocabulary import KAREL

Odds = np.ndarray

LEVELS = 4  # of the tree of statements, in which a sequence of two is a level; the last has actions
SEQUENCE, ACTION = 0.7, 0.16
CONTROLS = {"while": 0.1, "repeat": 0.02, "if": 0.01, "if else": 0.01}
WORD_ODDS = (0.7, 0.1, 0.1, 0.05, 0.05)  # of the actions, and of the perceptions
NEGATION = 0.1
MAX_LEAPS_TOKENS = 50
SEEN, UNSEEN = 10, 5  # demos of each program
TRIES = 100  # worlds, in which a program must give its seen demos
SPLITS = {"test": 5000, "validation": 5000, "train": 25_000}

_CHUNK = 20_000
_STATEMENTS = np.array([SEQUENCE, ACTION, *CONTROLS.values()])
_SEQUENCE, _ACTION, _WHILE, _REPEAT, _IF, _IF_ELSE = range(6)
_LEAPS_TOKENS = {"while": 5, "repeat": 3, "if": 5, "if else": 8, "not": 3, END: 0}  # else 1


class _Numbers(NamedTuple):
    """The grammar's tokens. Actions, controls, perceptions and counts each follow the first."""

    action: int
    control: int
    perception: int
    negation: int
    times: int
    end: int


def karel_grammar() -> Grammar:
    return grammar_for(KAREL, Dialect(least_count=0))


def draw_programs(count: int, rng: Generator, levels: int = LEVELS) -> Tokens:
    """Programs as the generator grows them, short of those with too many tokens."""
    programs = _grow(count, levels, _numbers(), _STATEMENTS, np.array(WORD_ODDS), rng)
    lengths = np.array([*(_LEAPS_TOKENS.get(token, 1) for token in karel_grammar().tokens), 0])
    return programs[4 + lengths[programs].sum(axis=1) <= MAX_LEAPS_TOKENS]


def chances(programs: Tokens, most_levels: int) -> np.ndarray:
    """(programs, most_levels): the chance of growing each, in a tree of 1, 2, ... levels."""
    return _chances(programs, most_levels, _numbers(), _STATEMENTS, np.array(WORD_ODDS))


def distinct_programs(rng: Generator, levels: int = LEVELS) -> Iterator[Tokens]:
    """Endless lots of programs that give enough demos, with none twice."""
    grammar, worlds, seen = karel_grammar(), draw_worlds(1 << 14, rng), set[bytes]()
    while True:
        programs = draw_programs(_CHUNK, rng, levels)
        programs = programs[[key not in seen for key in keys_of(programs)]]
        starts = find_starts(grammar.compile(programs), worlds, SEEN, TRIES, rng)
        programs = programs[starts[:, -1] >= 0]
        news = {key: index for index, key in enumerate(keys_of(programs))}
        seen.update(news)
        yield programs[list(news.values())]


@lru_cache(maxsize=2)
def benchmark_programs(seed: int = 0) -> dict[str, Tokens]:
    """The benchmark's 35,000 programs, dealt at random into its splits."""
    rng, total = np.random.default_rng(seed), sum(SPLITS.values())
    lots, source = [], distinct_programs(rng)
    while sum(map(len, lots)) < total:
        lots.append(next(source))
    programs = rng.permutation(np.concatenate(lots)[:total])
    return dict(zip(SPLITS, np.split(programs, np.cumsum([*SPLITS.values()])), strict=False))


def keys_of(programs: Tokens) -> list[bytes]:
    """Something hashable for each."""
    return np.ascontiguousarray(programs + 1, np.uint8).view(f"S{MAX_TOKENS}").ravel().tolist()


def _numbers() -> _Numbers:
    firsts = (KAREL.actions[0].name, "while", KAREL.perceptions[0].name, "not", "0 times", END)
    return _Numbers(*(karel_grammar().tokens[name] for name in firsts))


@jit_inner
def _choose(odds: Odds, rng: Generator) -> int:
    left, index = rng.random(), 0
    while index < len(odds) - 1 and left >= odds[index]:
        left, index = left - odds[index], index + 1
    return index


@jit
def _grow(
    count: int, levels: int, numbers: _Numbers, statements: Odds, words: Odds, rng: Generator
) -> Tokens:
    programs = np.empty((count, MAX_TOKENS), np.int64)
    program = np.empty(8 << levels, np.int64)
    pending: Cells = np.empty(4 * levels, np.int64)  # each statement's level, or 0 to end a block
    for index in range(count):
        pending[0], pending[1], depth, at = 0, 1, 2, 0
        while depth:
            depth -= 1
            level = pending[depth]
            kind = _choose(statements, rng) if 0 < level < levels else _ACTION
            if level == 0:
                program[at], at = numbers.end, at + 1
            elif kind == _SEQUENCE:
                pending[depth], pending[depth + 1], depth = level + 1, level + 1, depth + 2
            elif kind == _ACTION:
                program[at], at = numbers.action + _choose(words, rng), at + 1
            else:
                program[at], at = numbers.control + kind - _WHILE, at + 1
                if kind == _REPEAT:
                    program[at] = numbers.times + int(rng.random() * (MAX_COUNT + 1))
                else:
                    if rng.random() < NEGATION:
                        program[at], at = numbers.negation, at + 1
                    program[at] = numbers.perception + _choose(words, rng)
                at += 1
                for _ in range(2 if kind == _IF_ELSE else 1):
                    pending[depth], pending[depth + 1], depth = 0, level + 1, depth + 2
        for place in range(MAX_TOKENS):  # one that is cut short has too many LEAPS tokens as well
            programs[index, place] = program[place] if place < at else PAD
    return programs


@jit
def _chances(
    programs: Tokens, levels: int, numbers: _Numbers, statements: Odds, words: Odds
) -> np.ndarray:
    """The inside algorithm: `now[start, stop]` is the chance that a statement is those tokens."""
    found = np.zeros((len(programs), levels))
    for index in range(len(programs)):
        tokens, length = programs[index], length_of(programs[index]) - 1
        now = np.zeros((length + 4, length + 4))
        for level in range(levels):
            below, now = now, np.zeros((length + 4, length + 4))
            for start in range(length):
                action, kind = tokens[start] - numbers.action, tokens[start] - numbers.control
                kind, body, head = kind + _WHILE, start + 2, 0.0
                if 0 <= action < len(words):
                    now[start, start + 1] = words[action] * (statements[_ACTION] if level else 1.0)
                elif kind == _REPEAT:
                    head = statements[kind] / (MAX_COUNT + 1)
                elif _WHILE <= kind <= _IF_ELSE:
                    negated = tokens[start + 1] == numbers.negation
                    body, head = body + negated, NEGATION if negated else 1 - NEGATION
                    head *= statements[kind] * words[tokens[body - 1] - numbers.perception]
                for stop in range(start + 2, length + 1):
                    chance, closed = 0.0, head * (tokens[stop - 1] == numbers.end)
                    for middle in range(start + 1, stop):
                        chance += statements[_SEQUENCE] * below[start, middle] * below[middle, stop]
                        if kind == _IF_ELSE and tokens[middle] == numbers.end:
                            chance += closed * below[body, middle] * below[middle + 1, stop - 1]
                    now[start, stop] = chance + closed * below[body, stop - 1] * (kind != _IF_ELSE)
            found[index, level] = now[0, length]
    return found
