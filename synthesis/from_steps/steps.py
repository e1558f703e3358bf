"""A demo as a program would have met it: what it could ask in each state, and what it did next."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...dsl import vm
from ...dsl.batch import Batch
from ...dsl.bytecode import Event
from ...dsl.program import Program
from ...jit import jit

Cells = NDArray[np.int64]
Flags = NDArray[np.bool_]

ENDED, STUCK = -1, -2  # what a program does in place of an action

_ROUNDS_PER_STATE = 1000  # of loops that do nothing


@dataclass(frozen=True, eq=False)
class Steps:
    """For a vocabulary whose words take no arguments, and whose perceptions are conditions."""

    source: str
    answers: Flags  # (states, perceptions)
    actions: Flags  # (states, actions): those that lead to the next state; none in the last


@dataclass(frozen=True)
class Mismatch:
    """The first point at which a program and a demo part."""

    demo: str
    description: str

    def __str__(self) -> str:
        return f"{self.demo}: {self.description}"


def contradicted(demos: Sequence[Steps], time: int = 0) -> int:
    """How many of the demos any program must lose, since it acts alike while told alike.

    One action at most must lead from each state to the next.
    """
    while len(demos) > 1 and time < len(demos[0].answers):
        groups = defaultdict[bytes, dict[bytes, list[Steps]]](lambda: defaultdict(list))
        for demo in demos:
            groups[demo.answers[time].tobytes()][demo.actions[time].tobytes()].append(demo)
        time += 1
        if sum(map(len, groups.values())) > 1:
            kept = (
                max(len(x) - contradicted(x, time) for x in g.values()) for g in groups.values()
            )
            return len(demos) - sum(kept)
    return 0


def follows(batch: Batch, demo: Steps) -> Flags:
    """For each program, whether it makes the demo's steps and no others."""
    times, did, _ = _follow(*batch, demo.answers, demo.actions)
    return (times == len(demo.answers) - 1) & (did == ENDED)


def find_mismatch(program: Program, demo: Steps) -> Mismatch | None:
    (time,), (did,), (node,) = _follow(*Batch.of([program]), demo.answers, demo.actions)
    names, is_over = (
        [word.name for word in program.vocabulary.actions],
        not demo.actions[time].any(),
    )
    if is_over and did == ENDED:
        return None
    shown = " or ".join(f"{names[action]}()" for action in np.flatnonzero(demo.actions[time]))
    shown = f"it ends after step {time}" if is_over else f"step {time + 1} is {shown}"
    if did == ENDED:
        return Mismatch(demo.source, f"{shown}, but the program has ended")
    instead = "loops for ever" if did == STUCK else f"does {names[did]}()"
    line = program.nodes[node].span.line
    return Mismatch(demo.source, f"{shown}, but line {line} of the program {instead}")


@jit
def _follow(code: Cells, bounds: Cells, answers: Flags, actions: Flags) -> Cells:
    """Three rows: the state in which each program stops, what it does there, and at which node."""
    stops = np.empty((3, len(bounds) - 1), np.int64)
    for program in range(len(bounds) - 1):
        own, time, did = code[bounds[program] : bounds[program + 1]], 0, STUCK
        memory = np.empty(vm.memory_size(own, 0), np.int64)
        vm.start(own, memory, 0, _ROUNDS_PER_STATE * len(answers), len(answers))
        while True:
            event, word = vm.resume(own, memory)
            if event == Event.ASK:
                vm.answer(memory, answers[time, word])
            elif event == Event.ACT and actions[time, word]:
                time += 1
            elif event != Event.ROUND:
                did = word if event == Event.ACT else ENDED if event == Event.END else STUCK
                break
        stops[0, program], stops[1, program] = time, did
        stops[2, program] = vm.current_node(own, memory)
    return stops
