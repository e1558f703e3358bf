"""Places in a program's text, and the errors that point at them."""

from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError

MAX_QUOTED = 120  # characters of a line that a message shows


class Span(NamedTuple):
    """Lines and columns count from 1, and the end column is just past the last character.

    A place in an imported procedure is the span of the call that leads there, with the place
    itself as `inner`. So a span's lines are always those of the program's own file.
    """

    line: int
    column: int
    end_line: int
    end_column: int
    inner: "Place | None" = None

    def leading_to(self, source: "Source", span: "Span") -> "Span":
        return Span(*self[:4], Place(source, span))

    def to(self, last: "Span") -> "Span":
        return Span(self.line, self.column, last.end_line, last.end_column)


NOWHERE = Span(0, 0, 0, 0)  # the place of syntax that was built rather than parsed


@dataclass(frozen=True)
class Source:
    text: str
    name: str = "<program>"

    def places(self, span: Span) -> list["Place"]:
        """`span`, then each place in an imported file that it leads to."""
        further = span.inner.source.places(span.inner.span) if span.inner else []
        return [Place(self, span), *further]

    def point_at(self, span: Span, message: str, hint: str = "") -> str:
        """`name:line:column: message`, then the line with carets under `span`, then the hint."""
        if span.inner:
            inside = span.inner.source.point_at(span.inner.span, message, hint)
            return f"{inside}\nreached from {self.name}:{span.line}:{span.column}"
        lines = self.text.split("\n")
        if not 1 <= span.line <= len(lines):
            return f"{self.name}: {message}\n{hint}".rstrip()
        line = lines[span.line - 1].replace("\t", " ")
        end = span.end_column if span.end_line == span.line else len(line) + 1
        skipped = max(0, span.column - 1 - MAX_QUOTED // 2) if len(line) > MAX_QUOTED else 0
        carets = " " * (span.column - 1) + "^" * max(1, end - span.column)
        shown = slice(skipped, skipped + MAX_QUOTED)
        heading = f"{self.name}:{span.line}:{span.column}: {message}"
        return f"{heading}\n    {line[shown]}\n    {carets[shown]}\n{hint}".rstrip()


class Place(NamedTuple):
    source: Source
    span: Span


class ProgramError(InputError):
    """A mistake in a program, found before it runs."""

    def __init__(self, source: Source, span: Span, message: str, hint: str = "") -> None:
        super().__init__(source, span, message, hint)
        self.source, self.span, self.message, self.hint = source, span, message, hint

    def reached_from(self, source: Source, span: Span) -> "ProgramError":
        """This mistake in an imported file, as the file that imports it meets it at `span`."""
        through = span.leading_to(self.source, self.span)
        return ProgramError(source, through, self.message, self.hint)

    def __str__(self) -> str:
        return self.source.point_at(self.span, self.message, self.hint)
