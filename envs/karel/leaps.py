"""Read and print Karel programs in the token syntax of LEAPS (Trivedi et al., 2021)."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal

from ...dsl import syntax as s
from ...dsl.formatter import format_expression
from ...dsl.program import Program
from ...dsl.source import ProgramError, Source, Span
from ...errors import InputError, suggest
from .vocabulary import KAREL

MAX_COUNT = 19
MAX_DEPTH = s.MAX_NESTING // 2 - 3  # an `if` is two levels of syntax

_TOKENS = {name: re.sub("_(.)", lambda m: m[1].upper(), name) for name in KAREL.words}
_ACTIONS = {_TOKENS[word.name]: word.name for word in KAREL.actions}
_PERCEPTIONS = {_TOKENS[word.name]: word.name for word in KAREL.perceptions}
_COUNTS = {f"R={count}": count for count in range(MAX_COUNT + 1)}
_STATEMENTS = (*_ACTIONS, "WHILE", "REPEAT", "IF", "IFELSE")


def parse_leaps(source: Source) -> s.Module:
    reader = _Reader(source)
    reader.skip("DEF", "run")
    body = reader.block("m", depth=0)
    if reader.token:
        raise ProgramError(source, reader.span, "the program has already ended with 'm)'")
    return s.Module(body, s.Name(KAREL.name))


def format_leaps(program: Program) -> str:
    """One line of tokens. Raises `ProgramError` at what the token syntax cannot say."""
    if program.vocabulary != KAREL:
        raise InputError(f"only Karel programs have LEAPS tokens, not {program.vocabulary.name}'s")
    return " ".join(["DEF run", *_Printer(program.source).block("m", program.module.body)]) + "\n"


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._rest = (
            (word[0], Span(row, word.start() + 1, row, word.end() + 1))
            for row, line in enumerate(source.text.split("\n"), 1)
            for word in re.finditer(r"\S+", line)
        )
        self.token, self.span = next(self._rest, ("", Span(1, 1, 1, 1)))

    def take(self, expected: Collection[str], hint: str = "") -> tuple[str, Span]:
        token, span = self.token, self.span
        if token not in expected:
            message = f"unexpected {token[:40]!r}" if token else "the program ends too early"
            raise ProgramError(self.source, span, message, hint or suggest(token, expected))
        self.token, self.span = next(self._rest, ("", span._replace(column=span.end_column)))
        return token, span

    def skip(self, *tokens: str) -> None:
        for token in tokens:
            self.take([token], f"expected {token!r}, with a space on each side")

    def block(self, letter: str, depth: int) -> s.Block:
        if depth > MAX_DEPTH:
            raise ProgramError(self.source, self.span, f"this is nested more than {MAX_DEPTH} deep")
        self.skip(f"{letter}(")
        body = [self._statement(depth)]
        while self.token and not self.token.endswith(")"):
            body.append(self._statement(depth))
        self.skip(f"{letter})")
        return tuple(body)

    def _statement(self, depth: int) -> s.Statement:
        token, span = self.take(_STATEMENTS)
        if token in _ACTIONS:
            return s.Do(s.Call(s.Name(_ACTIONS[token], span=span), span=span), span=span)
        if token == "REPEAT":
            count, at = self.take(_COUNTS, f"expected a count, from R=0 to R={MAX_COUNT}")
            times = s.Number(Decimal(_COUNTS[count]), span=at)
            return s.Repeat(times, self.block("r", depth + 1), span=span)
        condition = self._condition()
        if token == "WHILE":
            return s.While(condition, self.block("w", depth + 1), span=span)
        branches = [s.Branch(condition, self.block("i", depth + 1), span=span)]
        if token == "IFELSE":
            _, at = self.take(["ELSE"])
            branches.append(s.Branch(None, self.block("e", depth + 1), span=at))
        return s.If(tuple(branches), span=span)

    def _condition(self, words: Collection[str] = (*_PERCEPTIONS, "not")) -> s.Expression:
        self.skip("c(")
        token, span = self.take(words)
        if token == "not":
            condition = s.Not(self._condition(_PERCEPTIONS), span=span)
        else:
            condition = s.Name(_PERCEPTIONS[token], span=span)
        self.skip("c)")
        return condition


class _Printer:
    def __init__(self, source: Source) -> None:
        self.source = source

    def block(self, letter: str, body: s.Block) -> Iterator[str]:
        yield f"{letter}("
        for statement in body or (s.Keyword("pass"),):
            yield from self._statement(statement)
        yield f"{letter})"

    def _statement(self, statement: s.Statement) -> Iterator[str]:
        match statement:
            case s.Do(call):
                yield self._word(call)
            case s.Keyword("pass"):
                yield "REPEAT R=0 r( move r)"  # a block may not be empty
            case s.While(condition, body):
                yield from ("WHILE", self._condition(condition), *self.block("w", body))
            case s.Repeat(s.Number(count), body) if count <= MAX_COUNT:
                yield from (f"REPEAT R={int(count)}", *self.block("r", body))
            case s.If((s.Branch(condition, body), *others)) if condition:
                yield "IFELSE" if others else "IF"
                yield from (self._condition(condition), *self.block("i", body))
                if others:
                    otherwise = (s.If(tuple(others)),) if others[0].condition else others[0].body
                    yield from ("ELSE", *self.block("e", otherwise))
            case _:
                raise self._unsayable(statement, "this statement")

    def _condition(self, condition: s.Expression) -> str:
        if isinstance(condition, s.Not):
            return f"c( not c( {self._word(condition.operand)} c) c)"
        return f"c( {self._word(condition)} c)"

    def _word(self, expression: s.Expression) -> str:
        name = expression.function if isinstance(expression, s.Call) else expression
        if not isinstance(name, s.Name) or name.text not in _TOKENS:
            raise self._unsayable(expression, repr(format_expression(expression)))
        return _TOKENS[name.text]

    def _unsayable(self, at: s.Syntax, what: str) -> ProgramError:
        hint = f"it has actions, while, if, else, not, and repeat up to {MAX_COUNT}"
        return ProgramError(self.source, at.span, f"the LEAPS syntax cannot say {what}", hint)
