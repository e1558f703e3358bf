"""Other ways to read a demo: without its detours, or with sizes that are nearly equal as equal."""

import itertools
from collections.abc import Callable
from dataclasses import replace

from ...dsl.program import Program
from ...envs.tabletop.vocabulary import TABLE
from .explanation import find_mismatch
from .moves import Move, Segmentation
from .traces import Trace

DETOUR_COST = 2.0  # bits, for each move that a reading takes for a slip
ROUNDING_COST = 0.5  # for each demo
SIZE_NOISES = (0.0015, 0.0028)  # metres by which two measurements of one size may differ

Mend = Callable[[Segmentation], Segmentation]


class Readings:
    """One demo, read in each of several ways. Those that come out alike are one `Trace`."""

    def __init__(self, shown: Segmentation) -> None:
        plain = without_fumbles(shown)
        known: dict[object, Trace] = {}
        self.traces: list[Trace] = []
        self.costs: list[float] = []
        gaps = (0, SIZE_NOISES[0], SIZE_NOISES[_measured(plain)])
        for gap, mend in itertools.product(gaps, _MENDS):
            read = mend(with_equal_sizes(plain, gap))
            key = read.moves, read.scene.objects
            self.traces.append(known.get(key) or known.setdefault(key, Trace(read)))
            self.costs.append(
                DETOUR_COST * (len(plain.moves) - len(read.moves))
                + ROUNDING_COST * (read.scene.objects != plain.scene.objects)
            )

    def explained_by(self, program: Program, first: int = 0) -> Trace | None:
        """A reading that `program` explains, if there is one. It tries `first` first."""
        traces = dict.fromkeys([self.traces[first], *self.traces])
        return next((trace for trace in traces if not find_mismatch(program, trace)), None)


def without_fumbles(shown: Segmentation) -> Segmentation:
    """A block that goes from the table to the table, and later on again, was no part of a task."""
    moves = shown.moves

    def is_fumble(index: int) -> bool:
        later = moves[index + 1 :]
        return _is_shift(shown, index) and any(m.block == moves[index].block for m in later)

    return _without(shown, [index for index in range(len(moves)) if is_fumble(index)])


def with_equal_sizes(shown: Segmentation, gap: float) -> Segmentation:
    """Cubes whose sizes are less than `gap` apart get the size that they have on average."""
    cubes = [thing for thing in shown.scene.objects if thing.kind == "block" and not thing.sides]
    groups: list[list[float]] = []
    for size in sorted({thing.size for thing in cubes}):
        groups += [] if groups and size - groups[-1][-1] < gap else [[]]
        groups[-1].append(size)
    equal = {size: round(sum(x) / len(x), 5) for x in groups if len(x) > 1 for size in x}
    objects = (
        replace(thing, size=equal[thing.size]) if thing.size in equal and thing in cubes else thing
        for thing in shown.scene.objects
    )
    return replace(shown, scene=replace(shown.scene, objects=tuple(objects)))


def _measured(shown: Segmentation) -> bool:
    """Whether the sizes come from a sensor. Those that a person typed are whole millimetres."""
    return any(round(thing.size, 3) != thing.size for thing in shown.scene.objects)


def _without_second_tries(shown: Segmentation) -> Segmentation:
    return _without_detours(shown, lambda first, second: second == first + 1)


def _without_any_detour(shown: Segmentation) -> Segmentation:
    return _without_detours(shown, lambda first, second: True)


def _without_detours(shown: Segmentation, counts: Callable[[int, int], bool]) -> Segmentation:
    """Make one move of a block's two, wherever the others could have been made all the same."""
    moves, latest = shown.moves, dict[int, int]()
    for second, move in enumerate(moves):
        first, latest[move.block] = latest.get(move.block), second
        if first is None or "reach" in (move.way, moves[first].way) or not counts(first, second):
            continue
        before, between, after = moves[:first], moves[first + 1 : second], moves[second + 1 :]
        for shorter in ((*before, *between, move, *after), (*before, move, *between, *after)):
            if _is_possible(shown, shorter):
                mended = replace(_without(shown, [first]), moves=shorter)
                return _without_detours(mended, counts)
    return _without(shown, [index for index in range(len(moves)) if _changes_nothing(shown, index)])


def _is_possible(shown: Segmentation, moves: tuple[Move, ...]) -> bool:
    supports, objects = list(shown.supports), shown.scene.objects
    for move in moves:
        if move.way == "reach":
            continue
        full = move.support >= 0 and objects[move.support].kind != "bin"
        taken = full and move.support in supports and supports[move.block] != move.support
        if move.block in supports or taken:
            return False
        move.apply(supports)
    return True


def _changes_nothing(shown: Segmentation, index: int) -> bool:
    move = shown.moves[index]
    return move.way != "reach" and shown.supports_after(index)[move.block] == move.support


def _is_shift(shown: Segmentation, index: int) -> bool:
    return shown.moves[index].support == TABLE and _changes_nothing(shown, index)


def _without(shown: Segmentation, slips: list[int]) -> Segmentation:
    remarks = [
        f"at {move.time:.1f} s it {move.describe(shown.scene)}; that was taken for a slip"
        for move in (shown.moves[index] for index in slips)
    ]
    moves = tuple(move for index, move in enumerate(shown.moves) if index not in slips)
    return replace(shown, moves=moves, remarks=(*shown.remarks, *remarks))


_MENDS: tuple[Mend, ...] = (lambda shown: shown, _without_second_tries, _without_any_detour)
