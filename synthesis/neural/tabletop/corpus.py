"""Many tabletop programs with scenes that suit them, by the rules of `lessons` but compiled."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.random import Generator

from ....dsl import derivations
from ....dsl.derivations import ROOT, Cells, Tokens
from ....dsl.grammar import MAX_TOKENS, Spelling, padded, spelling_of
from ....progress import progress
from ...lessons.lessons import TRIES
from ...lessons.settings import PALETTE, Setting
from .runs import NO_STATEMENT, Scenes, differences, suited_scenes
from .statements import fitted_odds, holds_out, plainer, tabletop_grammar

BLOCKS = (3, 4, 5, 3, 4, 5, 4, 6)  # of scenes, in turn
NAMED = 4  # the most colors that a setting favours
SCENES = 200  # for each setting and number of named colors
KEPT_SCENES = 14  # for each program
WITNESSES = 3  # of those, that must show the need for each of its parts
MOST_STATEMENTS = 3
LENGTH_ODDS = (0.03, 0.75, 0.22)  # of programs as drawn; the longer fail more often

_ROWS = max(BLOCKS) + 4
_PLACES = ("bins", "bins where", "pads", "pads where")  # are all of a size


@dataclass(frozen=True)
class Corpus:
    statements: Tokens
    programs: Cells  # (programs, MOST_STATEMENTS): rows of `statements`
    scenes: Scenes
    places: Cells  # (programs, KEPT_SCENES): rows of `scenes`


def draw_corpus(draws: int, rng: Generator) -> Corpus:
    """What is left of so many random programs. None is held out."""
    chance = Random(int(rng.integers(1 << 62)))
    fitted, parts = fitted_odds(min(5000, 30 + draws // 100), chance), list[Corpus]()
    total = sum(odds[ROOT].sum() for odds in fitted.values())
    with progress("drawing programs", len(fitted)) as report:
        for setting, odds in fitted.items():
            own = int(draws * odds[ROOT].sum() / total) + 1
            scenes = _scenes(setting, min(SCENES, 16 + own // 50), chance)
            parts.append(_for_setting(odds, scenes, own, rng))
            report(len(parts))
    statements = np.cumsum([0, *(len(part.statements) for part in parts)])
    scenes = np.cumsum([0, *(len(part.scenes.sizes) for part in parts)])
    programs = [x.programs + n * (x.programs >= 0) for x, n in zip(parts, statements, strict=False)]
    return Corpus(
        np.concatenate([part.statements for part in parts]),
        np.concatenate(programs),
        Scenes(*map(np.concatenate, zip(*(part.scenes for part in parts), strict=True))),
        np.concatenate([part.places + n for part, n in zip(parts, scenes, strict=False)]),
    )


def _scenes(setting: Setting, count: int, rng: Random) -> Scenes:
    """So many with no named color, so many with one, and so on."""
    settings = [replace(setting, named=PALETTE[:named]) for named in range(NAMED + 1)]
    blocks = [*itertools.islice(itertools.cycle(BLOCKS), count)]
    states = [one.scene(rng, number).twin().state for one in settings for number in blocks]
    packed = np.zeros((len(states), _ROWS, states[0].shape[1]), np.int64)
    for rows, state in zip(packed, states, strict=True):
        rows[: len(state)] = state
    return Scenes(packed, np.array([len(state) for state in states]))


def _for_setting(odds: np.ndarray, scenes: Scenes, draws: int, rng: Generator) -> Corpus:
    grammar, rooms = tabletop_grammar(), np.full(draws, MAX_TOKENS)
    tables = grammar.tables._replace(odds=odds + 1e-9 * grammar.tables.odds)
    drawn = derivations.sample(tables, ROOT, rooms, MAX_TOKENS, rng)
    drawn = drawn[~_has_pair(drawn, ("largest", "smallest", "highest", "lowest"), _PLACES)]
    # "for block where" says the same, and a second spelling would slip past `holds_out`.
    loops = [name for name in grammar.tokens if name.startswith("for block")]
    drawn = drawn[~_has_pair(drawn, loops, ["blocks where"])]
    keys = (drawn * rng.integers(1 << 56, size=MAX_TOKENS)).sum(axis=1)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    statements = drawn[firsts]
    batch, each = grammar.compile(statements), len(scenes.sizes) // (NAMED + 1)
    colors = (statements[..., None] == [grammar.tokens[x] for x in PALETTE[:NAMED]]).any(axis=1)
    named = np.append((colors * np.arange(1, NAMED + 1)).max(axis=1), 0)
    free_pad = np.append(_has_pair(statements, ["pads where"], ["it.clear"]), False)

    def suited(programs: Cells, wanted: int) -> tuple[Cells, Cells]:
        ranges = each * (named[programs].max(axis=1)[:, None] + np.arange(2))
        any_pad = free_pad[programs].max(axis=1)
        places = suited_scenes(batch, programs, any_pad, scenes, ranges, wanted, TRIES // 2, rng)
        return programs[places[:, -1] >= 0], places[places[:, -1] >= 0]

    able = suited(np.arange(len(statements))[:, None], 3)[0][:, 0]
    if not len(able):
        return Corpus(
            statements, np.empty((0, MOST_STATEMENTS), int), scenes, np.empty((0, KEPT_SCENES), int)
        )
    weights = counts[able] ** 0.5
    programs = rng.choice(able, (draws, MOST_STATEMENTS), p=weights / weights.sum())
    lengths = rng.choice(MOST_STATEMENTS, draws, p=LENGTH_ODDS)
    programs[np.arange(MOST_STATEMENTS) > lengths[:, None]] = NO_STATEMENT
    alone = np.pad(able[:, None], ((0, 0), (0, MOST_STATEMENTS - 1)), constant_values=NO_STATEMENT)
    programs, places = suited(np.concatenate([programs, alone]), KEPT_SCENES)

    spelled = {n: spelling_of(statements[n]) for n in np.unique(programs[programs >= 0]).tolist()}
    kept = _all_needed(spelled, programs, scenes, places)
    for index in np.flatnonzero(kept):
        kept[index] = not holds_out(spelled[n] for n in programs[index].tolist() if n >= 0)
    used, programs = np.unique(np.append(programs[kept], NO_STATEMENT), return_inverse=True)
    programs = programs[:-1].reshape(-1, MOST_STATEMENTS) - 1
    return Corpus(statements[used[1:]], programs, scenes, places[kept])


def _all_needed(
    spelled: dict[int, Spelling], programs: Cells, scenes: Scenes, places: Cells
) -> np.ndarray:
    """For each program, whether no statement, and no part of one, can be left out."""
    kept, known = np.ones(len(programs), np.bool_), dict[Spelling, int]()
    if not spelled:
        return kept
    numbers = {n: known.setdefault(x, len(known)) for n, x in spelled.items()}
    rivals = {
        numbers[n]: [NO_STATEMENT, *(known.setdefault(x, len(known)) for x in plainer(spelling))]
        for n, spelling in spelled.items()
    }
    own = [[numbers.get(n, NO_STATEMENT) for n in program] for program in programs.tolist()]
    trials = [
        (index, at, rival)
        for index, program in enumerate(own)
        for at, statement in enumerate(program)
        for rival in rivals.get(statement, ())
    ]
    index, at, rival = np.array(trials).T
    originals = np.array(own)[index]
    others = originals.copy()
    others[np.arange(len(others)), at] = rival
    batch = tabletop_grammar().compile(padded([*known]))
    kept[index[differences(batch, originals, others, scenes, places[index]) < WITNESSES]] = False
    return kept


def _has_pair(statements: Tokens, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
    one, other = ([tabletop_grammar().tokens[name] for name in x] for x in (firsts, seconds))
    return (np.isin(statements[:, :-1], one) & np.isin(statements[:, 1:], other)).max(axis=1)
