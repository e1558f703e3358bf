"""Parse a text one top-level statement at a time.

A mistake then spoils only its own statement, and an edit parses only the one that it changed.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise

from ..dsl import syntax as s
from ..dsl.parser import parse
from ..dsl.source import ProgramError, Source, Span
from .outline import Sentence

_HEADINGS = ("version", "domain", "from")
_LEAD_IN = "pass\n"  # after which the parser takes no heading


class Part:
    """It has a `module`, or else an `error`."""

    def __init__(self, text: str) -> None:
        self.text, self.module, self.error = text, s.Module(()), None
        self.sentences: Sequence[Sentence] = ()
        self._offset = 0
        try:
            self.module = parse(Source(text))
        except ProgramError as error:
            self.error = copy(error)  # whose traceback would hold on to the whole document
        self._nodes = [*self.module.children()]
        for node in self._nodes:
            self._nodes += node.children()

    def move_to(self, offset: int) -> None:
        """Its nodes are changed in place, which takes a tenth of the time of making new ones."""
        lines, self._offset = offset - self._offset, offset
        for node in self._nodes if lines else ():
            vars(node)["span"] = _lower(node.span, lines)
        if self.error:
            self.error.span = _lower(self.error.span, lines)


def split(lines: Sequence[str], code: list[Sentence], earlier: Sequence[Part]) -> list[Part]:
    """The parts of a text, the first of which is its heading. It takes over `earlier` ones."""
    spare = defaultdict[str, list[Part]](list)
    for part in reversed(earlier):
        spare[part.text].append(part)
    parts = []
    for number, (first, stop) in enumerate(pairwise([0, *_starts(code), len(code)])):
        own, lead_in = code[first:stop], _LEAD_IN * (number > 0)
        start, end = (own[0].line, own[-1].words[-1].line + 1) if own else (0, 0)
        start *= number > 0
        text = lead_in + "\n".join(lines[start:end])
        parts.append(spare[text].pop() if spare[text] else Part(text))
        parts[-1].sentences = own
        parts[-1].move_to(start - lead_in.count("\n"))
    return parts


def joined(parts: Sequence[Part]) -> s.Module:
    """All that could be parsed."""
    heading, *rest = (part.module for part in parts)
    return replace(heading, body=(*heading.body, *(x for module in rest for x in module.body[1:])))


def _starts(code: list[Sentence]) -> Iterator[int]:
    in_heading = True
    for index, sentence in enumerate(code):
        in_heading &= sentence.opening in _HEADINGS or sentence.indent > 0
        if not (in_heading or sentence.indent or sentence.opening in ("elif", "else")):
            yield index


def _lower(span: Span, lines: int) -> Span:
    return Span(span[0] + lines, span[1], span[2] + lines, span[3])
