"""Syntax tree to text, in the one standard layout. Comments and paragraph breaks are kept."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from . import syntax as s
from .source import Span

INDENT = "    "

_SELECTION, _OR, _AND, _NOT, _COMPARISON, _SUM, _ATOM = range(7)
_PRECEDENCE = {"or": _OR, "and": _AND, "+": _SUM, "-": _SUM}


class _Line(NamedTuple):
    depth: int
    text: str
    span: Span


def format_module(module: s.Module) -> str:
    lines = []
    for keyword, value in (("version", module.version), ("domain", module.domain)):
        if value:
            heading = f"{keyword} {format_expression(value)}"
            lines.append(_Line(0, heading, value.span._replace(column=1)))
    lines += (_Line(0, _heading(line, follows=False), line.span) for line in module.imports)
    lines += _block(module.body, 0)
    text, previous = [], None
    for line in _with_comments(lines, deque(module.comments)):
        if previous and line.span.line > previous.span.end_line + 1:
            text.append("\n")
        text.append(f"{INDENT * line.depth}{line.text}\n")
        previous = line
    return "".join(text)


def format_expression(expression: s.Expression, binding: int = _SELECTION) -> str:
    """`binding` is how tightly the surroundings bind: anything looser gets brackets."""
    text, precedence = _expression(expression)
    return f"({text})" if precedence < binding else text


def _expression(expression: s.Expression) -> tuple[str, int]:
    match expression:
        case s.Name(text):
            return text, _ATOM
        case s.Number(value):
            return f"{value:f}", _ATOM
        case s.Truth(value):
            return str(value).lower(), _ATOM
        case s.Quoted(text):
            return (f"'{text}'" if '"' in text else f'"{text}"'), _ATOM
        case s.Call():
            return _call(expression), _ATOM
        case s.Not(operand):
            return f"not {format_expression(operand, _NOT)}", _NOT
        case s.Binary(left, operator, right):
            own = _PRECEDENCE.get(operator, _COMPARISON)
            first = format_expression(left, own + (own == _COMPARISON))
            return f"{first} {operator} {format_expression(right, own + 1)}", own
        case s.Selection(source, alias, condition, key, descending):
            parts = (("", source), (" as ", alias), (" where ", condition), (" by ", key))
            text = "".join(word + format_expression(part, _OR) for word, part in parts if part)
            return text + " descending" * descending, _SELECTION


def _call(call: s.Call) -> str:
    if not call.dotted:
        return f"{call.function.text}({', '.join(map(format_expression, call.arguments))})"
    subject, *others = call.arguments
    rest = _call(s.Call(call.function, tuple(others))) if others else call.function.text
    return f"{format_expression(subject, _ATOM)}.{rest}"


def _block(block: tuple[s.Statement | s.Branch, ...], depth: int) -> Iterator[_Line]:
    for statement in block:
        parts = statement.branches if isinstance(statement, s.If) else (statement,)
        for index, part in enumerate(parts):
            yield _Line(depth, _heading(part, follows=index > 0), part.span)
            yield from _block(getattr(part, "body", ()), depth + 1)


def _heading(statement: s.Syntax, follows: bool) -> str:
    show = format_expression
    match statement:
        case s.Do(call):
            return show(call, _ATOM)
        case s.Assign(variable, value):
            return f"{variable.text} = {show(value)}"
        case s.Expect(condition):
            return f"expect {show(condition)}"
        case s.Return(value):
            return f"return {show(value)}" if value else "return"
        case s.Keyword(word):
            return word
        case s.For(variable, source):
            return f"for {variable.text} in {show(source)}:"
        case s.While(condition):
            return f"while {show(condition)}:"
        case s.Repeat(times):
            return f"repeat {show(times)}:"
        case s.Branch(condition):
            return f"{'elif' if follows else 'if'} {show(condition)}:" if condition else "else:"
        case s.Procedure(name, parameters):
            return f"def {show(s.Call(name, parameters))}:"
        case s.Import(path, names):
            return f"from {show(path)} import {', '.join(map(show, names))}"
    raise TypeError(f"not a statement: {statement!r}")


def _with_comments(lines: list[_Line], comments: deque[s.Comment]) -> Iterator[_Line]:
    columns: list[int] = []  # where each open block started in the source
    for line in lines:
        while comments and comments[0].line < line.span.line:
            yield _own_line(comments.popleft(), columns, line.depth)
        columns[line.depth :] = [line.span.column]
        within = []
        while comments and comments[0].line <= line.span.end_line:
            within.append(comments.popleft().text)
        # A statement that ran over several lines can keep only one comment beside it.
        start = line.span._replace(end_line=line.span.line)
        yield from (_Line(line.depth, text, start) for text in within[:-1])
        yield line._replace(text="  ".join([line.text, *within[-1:]]))
    yield from (_own_line(comment, columns, 0) for comment in comments)


def _own_line(comment: s.Comment, columns: list[int], next_depth: int) -> _Line:
    """A comment belongs to the next line, unless it is indented as part of the block before."""
    depth = max(next_depth, sum(column <= comment.column for column in columns) - 1)
    return _Line(depth, comment.text, Span(comment.line, 1, comment.line, 1))
