"""If other programs fit the demos about as well, ask which is meant, and for a telling demo."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import NamedTuple

from ...dsl.program import Program
from ...envs.tabletop.scene import Scene
from ...envs.tabletop.twin_rules import SUPPORT, Cells
from . import english, phrasing
from . import plans as p
from .doubting import QUICK_RUNGS, RUNGS
from .explanation import find_mismatch
from .fitting import Fit, confirmed, program_of, start_of
from .moves import Segmentation
from .plays import Made, play, result, shown
from .probes import probe
from .rivals import Rivals
from .search import Search
from .sketches import set_out
from .traces import Trace

# For one demo, two, and so on: the risk that is worth a question, and the bits by which a rival
# may be longer. The more demos there are, the less likely did the person leave a case out of all.
RISKS = (0.0, 0.008, 0.03, 0.08, 0.1)
MARGINS = (9, 9, 6, 4, 3)
FEW_DEMOS = 3
PROBES = 40  # in which the program works
FAILING_PROBES = 8
TRIES = 4  # for each of them
ENUMERATED_PROBES = 8
MAX_TRIED, MAX_RIVALS = 100, 30
MAX_OBJECTS = 400  # in all the demos; beyond it, enumerating takes long and finds no rival
HALF_WEIGHT_BITS = 3  # a rival that is so much longer counts half
VARIETY_BITS = 0.25
SECONDS = 5.0

Outcomes = tuple[object, ...]  # what a program does in each probe; None if it makes no sense there


@dataclass(frozen=True)
class Question:
    sentence: str
    scene: Scene  # in which a demo would settle it


class _Probe(NamedTuple):
    start: Segmentation
    state: Cells
    backwards: Cells  # with the objects in the opposite order
    novelty: int  # colors of blocks that it has and no demo has, or lacks and every demo has


class _Rival(NamedTuple):
    bits: float
    program: Program
    sentence: str | None = None
    differs: float = 0.0  # in this share of the probes
    goes_on: float = 0.0  # in this share, where the program fails


class Doubts:
    """`others` are programs that are known to fit too."""

    def __init__(self, fit: Fit, search: Search, others: Sequence[Program] = ()) -> None:
        self._fit, self._search, self._others = fit, search, others
        stage = min(len(fit.demos), len(MARGINS)) - 1
        self._margin, self._tolerated = MARGINS[stage], RISKS[stage]
        # With more demos, a kind of scene that none of them has is taken to be outside the task.
        self._is_young = len(fit.demos) <= FEW_DEMOS

    def question(self, seed: int = 0) -> Question | None:
        """The likeliest rivals may part only in scenes that the task is not meant for. So other
        seeds weigh the rivals otherwise, and keep to scenes in which the program works."""
        if self.risk(beyond=seed == 0) <= self._tolerated:
            return None
        rng = Random(seed)
        probes = self._probes(rng, beyond=False) if seed else self._first_probes
        own = _outcomes(self._fit.program, probes)
        theirs = [_outcomes(rival.program, probes) for rival in self.rivals]
        weights = [
            0.5 ** (rival.bits / HALF_WEIGHT_BITS) * (rng.random() ** 3 if seed else 1)
            for rival in self.rivals
        ]
        columns = [*zip(own, *theirs, strict=True)]
        worths = [_worth(x, [1.0, *weights], one) for x, one in zip(columns, probes, strict=True)]
        # A scene in which the program fails is asked for last, when nothing else is in doubt.
        is_last = self.risk(beyond=False) <= self._tolerated
        for index in sorted(
            range(len(probes)), key=lambda i: ((own[i] is None) != is_last, -worths[i])
        ):
            pairs = zip(self.rivals, columns[index][1:], strict=True)
            rival = next((x for x, outcome in pairs if outcome not in (None, own[index])), None)
            if rival and (scene := set_out(probes[index].start, rng)):
                bodies = self._fit.program.module.body, rival.program.module.body
                return Question(rival.sentence or english.question(*bodies), scene)
        return None

    def risk(self, beyond: bool = True) -> float:
        """The odds that the person meant a rival, which does something else in a new scene.

        `beyond` counts the scenes in which the program fails too.
        """
        return sum(0.5**x.bits * (x.differs + beyond * x.goes_on) for x in self.rivals)

    @cached_property
    def rivals(self) -> list[_Rival]:
        """Each fits the demos, and does what no shorter one does in some probe."""
        traces, probes = self._fit.traces, self._first_probes
        own = _outcomes(self._fit.program, probes)
        found, known = list[_Rival](), {own}
        for rival in itertools.islice(self._candidates(), MAX_TRIED) if probes else ():
            outcomes = _outcomes(rival.program, probes)
            pairs = [*zip(outcomes, own, strict=True)]
            differs = sum(y is not None and x not in (None, y) for x, y in pairs)
            goes_on = sum(y is None and bool(x) for x, y in pairs) * self._is_young
            if (
                not (differs or goes_on)
                or outcomes in known
                or any(find_mismatch(rival.program, x) for x in traces)
            ):
                continue
            known.add(outcomes)
            found.append(rival._replace(differs=differs / PROBES, goes_on=goes_on / PROBES))
            if len(found) == MAX_RIVALS:
                break
        return found

    def _candidates(self) -> Iterator[_Rival]:
        fit, probes = self._fit, self._first_probes[:ENUMERATED_PROBES]
        yield from (_Rival(0, program) for program in self._others)
        if not fit.plan.body or sum(len(x.scene.objects) for x in fit.traces) > MAX_OBJECTS:
            return
        runs = play(fit.program, [one.state for one in probes])
        traces = [Trace(shown(x.start, made)) for x, made in zip(probes, runs, strict=True) if made]
        rivals, start = Rivals(traces, self._margin), start_of(fit.traces)
        bodies: list[tuple[float, p.Body, str | None]] = [
            (bits, body, None) for bits, body in (*rivals.of(fit.plan.body), *self._other_plans())
        ]
        for bits, condition, holds in rivals.guards(start):
            sides = (fit.plan.body, ())[:: 1 if holds else -1]
            fact = english.fact(phrasing.condition(condition, {}), holds)
            sentence = f"Is the task always the same, or only if {fact}?"
            bodies.append((bits, (p.Branch(condition, *sides, moment=start),), sentence))
        for bits, body, sentence in sorted(bodies, key=lambda entry: entry[0]):
            if bits <= self._margin and body != fit.plan.body and (program := program_of(body, [])):
                yield _Rival(bits, program, sentence)

    def _other_plans(self) -> list[tuple[float, p.Body]]:
        """Plans of other shapes, from the search."""
        plan, traces, found = self._fit.plan, self._fit.traces, []

        def note(other: p.Plan) -> None:
            if other.body != plan.body and len(found) < MAX_RIVALS:
                exact = confirmed(other, traces)
                found.extend([(max(0.0, exact.cost - plan.cost), exact.body)] if exact else [])

        effort = replace(RUNGS[QUICK_RUNGS - 1].effort, size=plan.size + self._margin, visits=20)
        self._search.deadline = time.monotonic() + SECONDS
        self._search.best(start_of(traces), effort, plan.cost + self._margin, note)
        return found

    @cached_property
    def _first_probes(self) -> list[_Probe]:
        return self._probes(Random(0), beyond=self._is_young)

    def _probes(self, rng: Random, beyond: bool) -> list[_Probe]:
        """Scenes in which the program makes sense, then if `beyond`, a few in which it does not."""
        demos, found, failing = [x.shown for x in self._fit.traces], list[_Probe](), list[_Probe]()
        colors = [*map(_block_colors, demos)]
        ever, always = set.union(*colors), set.intersection(*colors)
        for _ in range(PROBES * TRIES):
            start = probe(demos, rng)
            state, own = start.twin().state, _block_colors(start)
            one = _Probe(start, state, _backwards(state), len(own - ever) + len(always - own))
            (outcome,) = _outcomes(self._fit.program, [one])
            (failing if outcome is None else found).append(one)
            if len(found) == PROBES:
                break
        return found + failing[: FAILING_PROBES * beyond]


def _block_colors(shown: Segmentation) -> set[str]:
    return {thing.color for thing in shown.scene.objects if thing.kind == "block"}


def _backwards(state: Cells) -> Cells:
    other = state.copy()
    other[:-1] = state[-2::-1]
    other[other[:, SUPPORT] >= 0, SUPPORT] = len(state) - 2 - other[other[:, SUPPORT] >= 0, SUPPORT]
    return other


def _outcomes(program: Program, probes: Sequence[_Probe]) -> Outcomes:
    runs = play(program, [state for one in probes for state in (one.state, one.backwards)])
    return tuple(map(_outcome, probes, runs[::2], runs[1::2]))


def _outcome(one: _Probe, made: Made | None, again: Made | None) -> object:
    """None if the program fails, or the order of objects decides which blocks it moves."""
    last = len(one.state) - 2
    if made is None or again is None:
        return None
    if {block for block, *_ in made} != {last - block for block, *_ in again}:
        return None
    return result([move for move in made if one.start.supports[move[0]] != move[1]])


def _worth(outcomes: Sequence[object], weights: Sequence[float], one: _Probe) -> float:
    """The bits that a demo in a scene would give, times the chance that one can be given there.

    A scene that is full, and unlike the demos', also catches what no rival says.
    """
    variety = 2 * one.novelty + len(_block_colors(one.start)) / 2 + len(one.state)
    groups = Counter[object]()
    for outcome, weight in zip(outcomes, weights, strict=True):
        groups[outcome] += weight  # type: ignore[assignment]
    possible = sum(weights) - groups.pop(None, 0)
    if not groups:
        return 0.0
    entropy = -sum(w / possible * math.log2(w / possible) for w in groups.values())
    return (entropy + VARIETY_BITS * variety) * (possible / sum(weights)) ** 2
