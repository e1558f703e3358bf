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
RISKS = (0.0, 0.004, 0.02, 0.05, 0.1)
MARGINS = (9, 9, 6, 4, 3)
PROBES = 40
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


class _Rival(NamedTuple):
    bits: float
    program: Program
    sentence: str | None = None
    differs: float = 0.0  # in this share of the probes


class Doubts:
    """`others` are programs that are known to fit too."""

    def __init__(self, fit: Fit, search: Search, others: Sequence[Program] = ()) -> None:
        self._fit, self._search, self._others = fit, search, others
        stage = min(len(fit.demos), len(MARGINS)) - 1
        self._margin, self._tolerated = MARGINS[stage], RISKS[stage]

    def question(self, seed: int = 0) -> Question | None:
        if self.risk <= self._tolerated:
            return None
        rng = Random(seed)
        probes = self._first_probes if seed == 0 else self._probes(rng)
        own = _outcomes(self._fit.program, probes)
        theirs = [_outcomes(rival.program, probes) for rival in self.rivals]
        weights = [1.0, *(0.5 ** (rival.bits / HALF_WEIGHT_BITS) for rival in self.rivals)]
        if seed:  # the scenes that tell the likeliest rivals apart may be outside the task
            weights[1:] = (weight * rng.random() ** 3 for weight in weights[1:])
        columns = [*zip(own, *theirs, strict=True)]
        for index in sorted(
            range(len(probes)), key=lambda i: -_worth(columns[i], weights, probes[i])
        ):
            pairs = zip(self.rivals, columns[index][1:], strict=True)
            rival = next((x for x, outcome in pairs if outcome not in (None, own[index])), None)
            if rival and (scene := set_out(probes[index].start, rng)):
                bodies = self._fit.program.module.body, rival.program.module.body
                return Question(rival.sentence or english.question(*bodies), scene)
        return None

    @property
    def risk(self) -> float:
        """The odds that the person meant a rival, which does something else in a new scene."""
        return sum(0.5**rival.bits * rival.differs for rival in self.rivals)

    @cached_property
    def rivals(self) -> list[_Rival]:
        """Each fits the demos, and does what no shorter one does in some probe."""
        traces, probes = self._fit.traces, self._first_probes
        own = _outcomes(self._fit.program, probes)
        found, known = list[_Rival](), {own}
        for rival in itertools.islice(self._candidates(), MAX_TRIED) if probes else ():
            outcomes = _outcomes(rival.program, probes)
            differs = sum(x not in (None, y) for x, y in zip(outcomes, own, strict=True))
            if (
                not differs
                or outcomes in known
                or any(find_mismatch(rival.program, x) for x in traces)
            ):
                continue
            known.add(outcomes)
            found.append(rival._replace(differs=differs / len(probes)))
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
        return self._probes(Random(0))

    def _probes(self, rng: Random) -> list[_Probe]:
        """Scenes in which the program makes sense."""
        demos, found = [trace.shown for trace in self._fit.traces], list[_Probe]()
        for _ in range(PROBES * TRIES):
            start = probe(demos, rng)
            state = start.twin().state
            one = _Probe(start, state, _backwards(state))
            found += [one] * bool(_outcomes(self._fit.program, [one])[0])
            if len(found) == PROBES:
                break
        return found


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

    A scene in which much happens, to blocks of many colors, also catches what no rival says.
    """
    variety = len({thing.color for thing in one.start.scene.objects}) + len(one.state)
    groups = Counter[object]()
    for outcome, weight in zip(outcomes, weights, strict=True):
        groups[outcome] += weight  # type: ignore[assignment]
    possible = sum(weights) - groups.pop(None, 0)
    entropy = -sum(w / possible * math.log2(w / possible) for w in groups.values())
    return (entropy + VARIETY_BITS * variety) * (possible / sum(weights)) ** 2
