"""The places in a syntax tree at which it can be rewritten."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from . import syntax as s

Put = Callable[[Any], s.Module]

_NOT_VALUES = ("domain", "version", "variable", "alias", "name", "function", "call")


@dataclass(frozen=True)
class Site:
    part: Any  # a block of statements, or an expression
    loops: tuple[s.For, ...]  # that enclose it
    put: Put  # gives the module with something else in the part's place


def sites(module: s.Module) -> Iterator[Site]:
    """Every block and every expression, the outer before the inner."""
    return _within(module, (), lambda whole: whole)


def bodies(statement: s.Statement) -> list[s.Block]:
    if isinstance(statement, s.If):
        return [branch.body for branch in statement.branches]
    return [statement.body] if isinstance(statement, s.For | s.While | s.Repeat) else []


def negation(condition: s.Expression) -> s.Expression:
    return condition.operand if isinstance(condition, s.Not) else s.Not(condition)


def _within(node: s.Syntax, loops: tuple[s.For, ...], put: Put) -> Iterator[Site]:
    for name, value in vars(node).items():
        put_field = partial(_put_field, put, node, name)
        inner = (*loops, node) if name == "body" and isinstance(node, s.For) else loops
        if name == "body" or (isinstance(value, s.Expression) and name not in _NOT_VALUES):
            yield Site(value, inner, put_field)
        if isinstance(value, s.Syntax):
            yield from _within(value, inner, put_field)
        elif name in ("body", "branches", "arguments"):
            for index, part in enumerate(value):
                put_part = partial(_put_part, put_field, value, index)
                if name == "arguments":
                    yield Site(part, inner, put_part)
                yield from _within(part, inner, put_part)


def _put_field(put: Put, node: s.Syntax, name: str, new: Any) -> s.Module:
    return put(replace(node, **{name: new}))


def _put_part(put: Put, parts: tuple[Any, ...], index: int, new: Any) -> s.Module:
    return put((*parts[:index], new, *parts[index + 1 :]))
