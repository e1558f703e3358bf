"""Turn the parser's complaints into messages about what the person typed."""

import re

from lark import Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken

from ..errors import closest
from .source import ProgramError, Source, Span

_LINE_KEYWORDS = ("for", "if", "elif", "else", "while", "repeat", "def", "expect", "return")
_INNER_KEYWORDS = ("in", "where", "by", "descending", "ascending", "and", "or", "as")
_ADVICE = {
    "&": "write 'and'",
    "|": "write 'or'",
    "!": "write 'not'",
    ";": "put each statement on a line of its own",
    "[": "use first(...) or last(...) to take one object from a list",
    "*": "an import has to name each procedure, and numbers only add and subtract",
    "/": "a comment starts with '#'",
    '"': "close the quote on the same line",
    "'": "close the quote on the same line",
}


def span_of(token: Token) -> Span:
    return Span(token.line or 1, token.column or 1, token.end_line or 1, token.end_column or 1)


def start_of_next_line(newline: Token) -> Span:
    _, _, line, column, _ = span_of(newline)
    return Span(line, column, line, column)


def explain_character(source: Source, error: UnexpectedCharacters) -> ProgramError:
    span = Span(error.line, error.column, error.line, error.column + 1)
    return ProgramError(source, span, f"unexpected {error.char!r}", _ADVICE.get(error.char, ""))


def explain_token(source: Source, code: str, error: UnexpectedToken) -> ProgramError:
    """`code` is the text that was parsed: the source without its comments."""
    token, expected = error.token, error.expected
    span = span_of(token)
    if bracket := _unclosed_bracket(code, span.line):
        return ProgramError(source, bracket, "this '(' is never closed")
    if token.type == "_INDENT":
        return ProgramError(source, start_of_next_line(token), "this line is indented too far")
    if expected == {"_INDENT"}:
        hint = "indent the lines that belong to the ':' above, or write 'pass'"
        return ProgramError(source, span, "expected an indented line", hint)
    line = code.split("\n")[span.line - 1]
    if token.type == "FROM" or re.match(r"\s+from\s+[\w\"']", line):
        hint = "it comes after 'domain' and before all other lines, with no indentation"
        return ProgramError(source, span, "an import belongs at the top of the file", hint)
    if re.match(r"\s*(from|import)\s+[\w\"'.]", line):
        hint = 'write: from moves import stack, unstack (or: from "../my-moves.arm" import stack)'
        return ProgramError(source, span, "this import cannot be read", hint)
    if misspelt := _misspelt_keyword(source, line, span.line):
        return misspelt
    if token.type in ("_NEWLINE", "_DEDENT", "$END"):
        end = len(line.rstrip()) + 1
        wanted = "':' at the end of the line" if "COLON" in expected else "more on this line"
        return ProgramError(source, Span(span.line, end, span.line, end), f"expected {wanted}")
    return ProgramError(source, span, f"unexpected {token.value[:40]!r}", _hint(token, line))


def _hint(token: Token, line: str) -> str:
    if token == "=":
        return "to compare, write '=='"
    if token in ("else", "elif"):
        return f"{token.value!r} lines up with its 'if'"
    if token in ("domain", "version"):
        return "'version' and then 'domain' come before all other lines"
    if token.type == "NAME" and re.fullmatch(r"\s*\w+\s+", line[: span_of(token).column - 1]):
        return "put the arguments in brackets, as in pick(block)"
    if token.type == "NAME" and (meant := closest(token, _INNER_KEYWORDS)):
        return f"did you mean {meant!r}?"
    return ""


def _misspelt_keyword(source: Source, line: str, number: int) -> ProgramError | None:
    match = re.match(r"\s*(\w+)(\s+[\w\"']|\s*:)", line)
    if not match or match[1] in _LINE_KEYWORDS or not (meant := closest(match[1], _LINE_KEYWORDS)):
        return None
    span = Span(number, match.start(1) + 1, number, match.end(1) + 1)
    return ProgramError(source, span, f"unknown keyword {match[1]!r}", f"did you mean {meant!r}?")


def _unclosed_bracket(code: str, last_line: int) -> Span | None:
    """The first '(' up to `last_line` that nothing in the rest of the text closes."""
    unclosed: list[Span] = []
    for number, line in enumerate(code.split("\n"), start=1):
        for match in re.finditer(r""""[^"]*"|'[^']*'|[()]""", line):
            if match[0] == "(":
                unclosed.append(Span(number, match.start() + 1, number, match.end() + 1))
            elif match[0] == ")" and unclosed:
                unclosed.pop()
    return unclosed[0] if unclosed and unclosed[0].line <= last_line else None
