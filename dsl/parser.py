"""Text to syntax tree."""

import re
from collections.abc import Generator, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, cast

from lark import Lark, Token, Transformer, v_args
from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.indenter import DedentError, PythonIndenter

from . import syntax as s
from .source import ProgramError, Source, Span
from .syntax_errors import explain_character, explain_token, span_of, start_of_next_line

_CODE_THEN_COMMENT = re.compile(r"""((?:[^#"']|"[^"]*"|'[^']*')*+)(#.*)""")


def parse(source: Source) -> s.Module:
    code, comments = _split_comments(source.text)
    try:
        module = cast(s.Module, _lark().parse(code))
    except UnexpectedToken as error:
        raise explain_token(source, code, error) from None
    except UnexpectedCharacters as error:
        raise explain_character(source, error) from None
    except _LayoutError as error:
        raise ProgramError(source, *error.args) from None
    _check_nesting(source, module)
    if module.version and module.version.value != s.LANGUAGE_VERSION:
        message = f"this armlet reads version {s.LANGUAGE_VERSION} of the language"
        raise ProgramError(source, module.version.span, message, "upgrade armlet")
    return replace(module, comments=comments)


def _split_comments(text: str) -> tuple[str, tuple[s.Comment, ...]]:
    lines, comments = text.split("\n"), []
    for index, line in enumerate(lines):
        if "#" in line and (match := _CODE_THEN_COMMENT.match(line)):
            lines[index] = match[1]
            comments.append(s.Comment(index + 1, len(match[1]) + 1, match[2].rstrip()))
    # Text pasted from a web page is indented with no-break spaces.
    return "\n".join(lines).replace("\u00a0", " ") + "\n", tuple(comments)


def _check_nesting(source: Source, module: s.Module) -> None:
    level: list[s.Syntax] = [module]
    for _ in range(s.MAX_NESTING):
        level = [child for node in level for child in node.children()]
    if level:
        message = f"this is nested more than {s.MAX_NESTING} deep"
        raise ProgramError(source, level[0].span, message, "split it up with variables")


class _LayoutError(Exception):
    """Holds a span and a message."""


class _Indenter(PythonIndenter):
    """Lark's indenter, with a place for each mistake that it would report without one."""

    tab_len = 4

    def process(self, stream: Iterator[Token]) -> Generator[Token, None, None]:
        return super().process(self._balanced(stream))

    def handle_NL(self, token: Token) -> Iterator[Token]:
        try:
            yield from super().handle_NL(token)
        except DedentError:
            message = "this line's indentation matches no line above it"
            raise _LayoutError(start_of_next_line(token), message) from None

    def _balanced(self, stream: Iterator[Token]) -> Iterator[Token]:
        for token in stream:
            if token.type == "RPAR" and not self.paren_level:
                raise _LayoutError(span_of(token), "this ')' closes nothing")
            yield token


@cache
def _lark() -> Lark:
    return Lark(
        Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"),
        start="module",
        parser="lalr",
        lexer="basic",
        postlex=_Indenter(),
        transformer=_Builder(),
    )


def _cover(first: Token | s.Syntax, last: Token | s.Syntax) -> Span:
    start, end = (p.span if isinstance(p, s.Syntax) else span_of(p) for p in (first, last))
    return start.to(end)


Order = tuple[s.Expression, bool, Span]  # the key, whether it descends, and the clause's span


@v_args(inline=True)
class _Builder(Transformer):
    """One method for each rule of the grammar."""

    def module(self, *parts: Any) -> s.Module:
        version, domain, imports, body = parts
        return s.Module(body, domain, version, imports=imports)

    def import_line(self, *parts: Any) -> s.Import:
        keyword, path, word, *names = parts
        if word.text != "import":
            raise _LayoutError(word.span, "expected 'import'")
        return s.Import(path, tuple(names), span=_cover(keyword, names[-1]))

    def dotted(self, *names: s.Name) -> s.Name:
        return s.Name(".".join(name.text for name in names), span=_cover(names[0], names[-1]))

    def version(self, number: s.Number) -> s.Number:
        return number

    def domain(self, name: s.Name) -> s.Name:
        return name

    def block(self, *items: s.Syntax) -> tuple[s.Syntax, ...]:
        return items

    imports = statements = parameters = arguments = block

    def do(self, call: s.Expression) -> s.Do:
        return s.Do(call, span=call.span)

    def assign(self, variable: s.Name, _: Token, value: s.Expression) -> s.Assign:
        return s.Assign(variable, value, span=_cover(variable, value))

    def expect(self, keyword: Token, condition: s.Expression) -> s.Expect:
        return s.Expect(condition, span=_cover(keyword, condition))

    def give_back(self, keyword: Token, value: s.Expression | None) -> s.Return:
        return s.Return(value, span=_cover(keyword, value or keyword))

    def keyword(self, word: Token) -> s.Keyword:
        return s.Keyword(word.value, span=span_of(word))

    def for_loop(self, *parts: Any) -> s.For:
        keyword, variable, _, source, colon, body = parts
        return s.For(variable, source, body, span=_cover(keyword, colon))

    def while_loop(self, word: Token, test: s.Expression, colon: Token, body: s.Block) -> s.While:
        return s.While(test, body, span=_cover(word, colon))

    def repeat_loop(self, word: Token, n: s.Expression, colon: Token, body: s.Block) -> s.Repeat:
        return s.Repeat(n, body, span=_cover(word, colon))

    def conditional(self, *branches: s.Branch) -> s.If:
        return s.If(branches, span=branches[0].span)

    def branch(self, word: Token, test: s.Expression, colon: Token, body: s.Block) -> s.Branch:
        return s.Branch(test, body, span=_cover(word, colon))

    def else_branch(self, word: Token, colon: Token, body: s.Block) -> s.Branch:
        return s.Branch(None, body, span=_cover(word, colon))

    def procedure(self, *parts: Any) -> s.Procedure:
        keyword, name, _, parameters, _, colon, body = parts
        return s.Procedure(name, parameters, body, span=_cover(keyword, colon))

    def selection(
        self,
        source: s.Expression,
        alias: s.Name | None,
        condition: s.Expression | None,
        order: Order | None,
    ) -> s.Selection:
        key, descending, end = order or (None, False, (condition or source).span)
        return s.Selection(source, alias, condition, key, descending, span=source.span.to(end))

    def ordering(self, source: s.Expression, alias: s.Name | None, order: Order) -> s.Selection:
        return self.selection(source, alias, None, order)

    def order(self, word: Token, key: s.Expression, direction: Token | None = None) -> Order:
        return key, direction == "descending", _cover(word, direction or key)

    def binary(self, *parts: Any) -> s.Binary:
        left, *words, right = parts
        return s.Binary(left, cast(s.Operator, " ".join(words)), right, span=_cover(left, right))

    def negate(self, word: Token, operand: s.Expression) -> s.Not:
        return s.Not(operand, span=_cover(word, operand))

    def call(self, name: s.Name, _: Token, given: tuple[s.Expression, ...], end: Token) -> s.Call:
        return s.Call(name, given, span=_cover(name, end))

    def attribute(self, subject: s.Expression, _: Token, name: s.Name) -> s.Call:
        return s.Call(name, (subject,), dotted=True, span=_cover(subject, name))

    def method(self, *parts: Any) -> s.Call:
        subject, _, name, _, given, end = parts
        return s.Call(name, (subject, *given), dotted=True, span=_cover(subject, end))

    def group(self, opening: Token, inside: s.Expression, closing: Token) -> s.Expression:
        return replace(inside, span=_cover(opening, closing))

    def name(self, token: Token) -> s.Name:
        return s.Name(token.value, span=span_of(token))

    def number(self, token: Token) -> s.Number:
        return s.Number(Decimal(token), span=span_of(token))

    def negative(self, sign: Token, token: Token) -> s.Number:
        return s.Number(Decimal(f"-{token}"), span=_cover(sign, token))

    def quoted(self, token: Token) -> s.Quoted:
        return s.Quoted(token[1:-1], span=span_of(token))

    def truth(self, token: Token) -> s.Truth:
        return s.Truth(token.lower() == "true", span=span_of(token))
