"""Improve a person's draft with few changes.

The edits work on syntax, so a draft may use the whole language, and keeps its names and comments.
"""

import difflib
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from ...dsl import syntax as s
from ...dsl.batch import Batch
from ...dsl.formatter import format_module
from ...dsl.program import Program
from ...dsl.sites import sites
from ...dsl.source import ProgramError
from ...errors import InputError
from .annealing import Annealing
from .cleanup import reprinted
from .draft_edits import Editor
from .spaces import Population, Space
from .task import Task, batch_of

_ANOTHER_EDIT = 0.25


@dataclass(frozen=True, kw_only=True)
class Improving(Annealing):
    """Annealing from `draft`, in which a program's size is how much of it has changed."""

    draft: Program
    size_cost: float = 0.7
    attempt_size: int = 30_000
    patience: int = 4000
    keeps_dead_code: bool = True

    def space(self, task: Task) -> Space:
        if self.draft.vocabulary != task.grammar.vocabulary:
            domains = f"the domain {self.draft.vocabulary.name!r}, and {task.name} is not"
            raise InputError(f"{self.draft.source.name} is a program for {domains}")
        return _DraftSpace(self.draft, task)


def diff(draft: Program, improved: Program) -> str:
    """A unified diff of the two, each in the standard layout."""
    before, after = (format_module(x.module).splitlines(keepends=True) for x in (draft, improved))
    return "".join(difflib.unified_diff(before, after, draft.source.name, "improved"))


@dataclass(frozen=True)
class _Version:
    program: Program
    changes: int  # nodes of the syntax tree that were added or removed


class _DraftSpace:
    def __init__(self, draft: Program, task: Task) -> None:
        self.draft, self.task = draft, task
        self._editor = Editor(task.grammar, draft.module)
        self._matcher = difflib.SequenceMatcher(None, [], _outline(draft.module), autojunk=False)

    def first(self, count: int, rng: Generator) -> Population:
        return np.array([_Version(self.draft, 0)] * count)

    def neighbours(self, population: Population, rng: Generator) -> Population:
        return np.array([self._neighbour(version.program.module, rng) for version in population])

    def sizes(self, population: Population) -> np.ndarray:
        return np.array([version.changes for version in population])

    def compile(self, population: Population) -> Batch:
        return batch_of(self.task, [version.program for version in population])

    def program(self, candidate: Any) -> Program:
        return reprinted(candidate.program.module, self.draft)

    def _neighbour(self, module: s.Module, rng: Generator) -> _Version:
        while True:
            edited = module
            for _ in range(rng.geometric(1 - _ANOTHER_EDIT)):
                edited = self._editor.edit(list(sites(edited)), rng)
            with suppress(ProgramError):
                program = self.draft.edited(edited)
                return _Version(program, self._changes(edited))

    def _changes(self, module: s.Module) -> int:
        self._matcher.set_seq1(_outline(module))
        runs = self._matcher.get_opcodes()
        return sum(max(i2 - i1, j2 - j1) for tag, i1, i2, j1, j2 in runs if tag != "equal")


def _outline(node: s.Syntax) -> list[object]:
    """The tree as a flat list, in which a block's end is an entry too."""
    if isinstance(node, s.Name | s.Number | s.Quoted | s.Truth | s.Keyword):
        return [node]
    own = [] if isinstance(node, s.Do | s.Call | s.If) else [(type(node), *_settings(node))]
    inner = [entry for child in node.children() for entry in _outline(child)]
    return own + inner + ["end"] * hasattr(node, "body")


def _settings(node: s.Syntax) -> list[object]:
    return [value for value in vars(node).values() if isinstance(value, str | bool)]
