"""Programs paired with scenes in which they work, and what they do there in the twin."""

import zlib
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.random import Generator

from ...dsl.formatter import INDENT, format_module
from ...dsl.program import Program
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.twin_rules import Cells
from ...envs.tabletop.vocabulary import TABLETOP
from ...errors import JobError
from .programs import Shape, choose, random_program
from .scenes import BIN, CAST, random_scene

Part = Literal["train", "validation", "test"]

_HELD_OUT: dict[int, Part] = {0: "test", 1: "validation"}  # of ten shares
SCENES_TRIED = 8  # for each program
MAX_SCENES = 2000
_BIN = CAST.index(BIN)


@dataclass(frozen=True, eq=False)
class Task:
    program: Program
    start: Twin
    moves: Cells  # (moves, 2): each block and its target, as the twin numbers them
    states: Cells  # (moves + 1, ...): the twin's state before each move, and at the end

    def is_done_in(self, twin: Twin) -> bool:
        """Whether every block rests where the program leaves it, however it got there."""
        return np.array_equal(twin.state, self.states[-1])


def part_of(text: str) -> Part:
    """A program belongs to one part whatever the seed, so no test program is ever trained on."""
    return _HELD_OUT.get(zlib.crc32(text.encode()) % 10, "train")


def random_tasks(shape: Shape, part: Part, programs: int, rng: Generator) -> list[list[Task]]:
    """For each of so many different programs, its tasks in one scene or several."""
    starts = [Twin(random_scene(rng)) for _ in range(min(programs + SCENES_TRIED, MAX_SCENES))]
    groups, seen = [], set()
    while len(groups) < programs:
        module = random_program(shape, rng)
        if part_of(text := format_module(module)) == part and text not in seen:
            seen.add(text)
            program = Program.from_syntax(module, TABLETOP)
            tried = (_task(program, choose(rng, starts), shape) for _ in range(SCENES_TRIED))
            if group := [task for task in tried if task]:
                groups.append(group)
    return groups


def held_out_tasks(shape: Shape, part: Part, count: int, rng: Generator) -> list[Task]:
    """`count` different programs, each in one scene."""
    return [first for first, *_ in random_tasks(shape, part, count, rng)]


def _task(program: Program, start: Twin, shape: Shape) -> Task | None:
    """None if the program fails, stacks blocks in the bin, or does too little or too much."""
    twin, steps, states = start.copy(), [], [start.state]
    try:
        for step in islice(twin.run(program), 2 * shape.moves.stop):
            steps.append(step)
            if step.action == "place":
                if twin.ask("inside", step.target, _BIN):
                    return None
                states.append(twin.state.copy())
    except JobError:
        return None
    if len(states) - 1 not in shape.moves or np.array_equal(twin.state, start.state):
        return None
    if max(step.span.column for step in steps) // len(INDENT) < shape.depth.start:
        return None  # its deep lines never ran
    moves = np.reshape([step.target for step in steps], (-1, 2))
    return Task(program, start, moves, np.array(states))
