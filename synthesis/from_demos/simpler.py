"""A program with one part taken out, to see whether some demos show the need for that part."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...dsl import syntax as s
from ...dsl.program import Program
from ...dsl.source import ProgramError


def simpler_programs(program: Program) -> Iterator[Program]:
    for module in _simpler(program.module):
        with suppress(ProgramError):
            yield Program.checked(module, program.vocabulary, program.source)


def _simpler(node: s.Syntax) -> Iterator:
    """Every way to drop a test, an order, a branch, a statement, a choice or a loop's rounds."""
    match node:
        case s.For(_, _, body):
            yield replace(node, body=(*body, s.Keyword("break")))
        case s.Call(s.Name("largest" | "smallest" as word)):
            yield replace(node, function=s.Name("largest" if word == "smallest" else "smallest"))
        case s.Selection():
            yield from [replace(node, condition=None)] * bool(node.condition)
            yield from [replace(node, key=None, descending=False)] * bool(node.key)
        case s.Binary(left, "and" | "or", right):
            yield from (left, right)
        case s.If(branches):
            always = s.Branch(s.Truth(True), ())
            for index, branch in enumerate(branches):
                yield s.If((replace(always, body=branch.body),))
                if len(branches) > 2:
                    yield s.If((*branches[:index], *branches[index + 1 :]))
    for name, value in vars(node).items():
        if isinstance(value, s.Syntax):
            yield from (replace(node, **{name: other}) for other in _simpler(value))
        parts: tuple = value if type(value) is tuple else ()
        for index, part in enumerate(parts):
            before, after = parts[:index], parts[index + 1 :]
            if isinstance(part, s.For | s.While | s.Repeat) and before + after:
                yield replace(node, **{name: before + after})
            if isinstance(part, s.Do) and after and isinstance(after[0], s.Do):
                yield replace(node, **{name: before + after[1:]})
            if isinstance(part, s.Syntax):
                yield from (replace(node, **{name: (*before, x, *after)}) for x in _simpler(part))
