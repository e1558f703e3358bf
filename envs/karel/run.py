"""Run one program from one start, and say what happened."""

import html
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...dsl import vm
from ...dsl.program import Program
from ...dsl.source import Span
from ...errors import InputError
from . import rules
from .driver import Ending, episode, snapshot_table
from .state import Cell, State
from .tasks import KarelTask
from .vocabulary import KAREL
from .worlds import Worlds

ROUNDING = 1e-9  # a perfect return is a sum of fractions

_REASONS = {
    Ending.FAILED: "this action breaks the task's rules",
    Ending.CALL_LIMIT: "the program has used up its calls",
    Ending.REPEATED_STATE: "this loop has met the same state twice",
    Ending.FAULT: "an expectation does not hold, or a loop or a number has passed its limit",
}


@dataclass(frozen=True)
class KarelRun:
    program: Program = field(repr=False)
    task: KarelTask | None
    start: State
    final: State
    episode_return: float
    ending: Ending
    actions: rules.Grid  # indices into `KAREL.actions`
    calls: int
    span: Span  # where the program stopped

    @property
    def solved(self) -> bool:
        best = self.task.best_return(self.start) if self.task else np.inf
        return self.episode_return > best - ROUNDING

    @property
    def failure(self) -> str | None:
        """What cut the run short, pointing into the program; None if nothing did."""
        if self.solved or self.ending not in _REASONS:
            return None
        return self.program.source.point_at(self.span, _REASONS[self.ending])

    def states(self, every: int = 1) -> Iterator[State]:
        """The start, the state after `every` actions, after as many more, and at the end."""
        for replay in itertools.islice(self._replay(), 0, None, every):
            yield replay.state(0, self.start)
        yield self.final

    def path(self) -> list[Cell]:
        """Where the agent was at the start, and after each action."""
        return [replay.agent(0)[:2] for replay in self._replay()] + [self.final.agent[:2]]

    def _replay(self) -> Iterator[Worlds]:
        """The world before each action."""
        replay = Worlds.of([self.start], self.task)
        for action in self.actions.tolist():
            yield replay
            rules.step(replay.worlds[0], replay.cells[0], action, False)

    def _repr_html_(self) -> str:
        from .picture import text_of_run

        heading = f"{len(self.actions)} actions, return {self.episode_return:.4g}"
        shown = "\n".join([heading, text_of_run(self), self.failure or ""])
        return f"<pre>{html.escape(shown.rstrip())}</pre>"

    def to_json(self) -> dict[str, Any]:
        return {
            "scene": self.start.source,
            "status": "failed" if self.failure else "done",
            "return": self.episode_return,
            "solved": self.solved,
            "ending": self.ending.name.lower(),
            "n_actions": len(self.actions),
            "calls": self.calls,
            "final": self.final.to_json(),
        }


def run_karel(program: Program, start: State, task: KarelTask | None = None) -> KarelRun:
    if program.vocabulary != KAREL:
        hint = "a Karel program is a .leaps file, or starts with the line 'domain karel'"
        raise InputError(f"{program.source.name} is for the {program.vocabulary.name}; {hint}")
    if task:
        task.check(start)
    code, packed = program.bytecode(), Worlds.of([start], task)
    world, table = packed.worlds[0], snapshot_table(packed.worlds)
    memory = np.zeros(vm.memory_size(code, 0), np.int64)
    log = np.empty(world[rules.MAX_CALLS] + 1, np.uint8)
    total, ending, actions, calls = episode(code, memory, world, packed.cells[0], table, log)
    span = program.nodes[0 if ending == Ending.FINISHED else vm.current_node(code, memory)].span
    final = packed.state(0, start)
    return KarelRun(program, task, start, final, total, Ending(ending), log[:actions], calls, span)
