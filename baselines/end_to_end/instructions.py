"""A program as the words that a network reads: its own tokens, or English made by templates."""

import re
from dataclasses import dataclass

from numpy.random import Generator

from ...dsl import syntax as s
from ...dsl.formatter import INDENT
from ...dsl.program import Program
from .forms import Form
from .programs import choose
from .scenes import BIN, CAST, PADS

# Every branch and loop has a closing phrase, so the sentences are as exact as the program.
PHRASES = {
    "move": ("put {} {}", "move {} {}", "take {} and set it {}", "place {} {}"),
    "if": ("if {}, {}", "in case {}, {}", "provided {}, {}"),
    "else": ("{}; otherwise {}", "{}; if not, {}", "{}; or else {}"),
    "end if": ("{}; either way", "{}; regardless"),
    "while": ("while {}, {}; check again", "as long as {}, {}; repeat"),
    "for": ("for each block that {}, {}; next block", "with every block which {}, {}; next one"),
    "then": ("{}, then {}", "{}, and {}", "{}, after that {}"),
    "top": ("the top block over {}", "whatever is highest above {}"),
    "member": ("that block", "this block"),
    "clear": ("is clear", "is uncovered", "has nothing on it"),
    "not clear": ("is not clear", "is covered", "has something on it"),
    "rests": ("is {}", "sits {}", "lies {}"),
    "not rests": ("is not {}", "does not sit {}", "does not lie {}"),
    "on": ("on {}", "upon {}"),
    "in": ("in {}", "inside {}"),
}
_KEYWORDS = "pick place if elif else while for in blocks where not clear on inside top dedent"


def _split(text: str) -> list[str]:
    return re.findall(r"[a-z]+|;", text)


_WORDS = _split(f"{_KEYWORDS} the pad block " + " ".join(map(" ".join, PHRASES.values())))
LEXICON = tuple(dict.fromkeys((*CAST, "table", *_WORDS)))  # objects have the twin's numbers
_NUMBERS = {word: number for number, word in enumerate(LEXICON)}


def words(program: Program, form: Form, rng: Generator) -> list[int]:
    """Indices into `LEXICON`."""
    text = _with_dedents(program) if form == Form.TOKENS else in_english(program, rng)
    return [_NUMBERS[word] for word in _split(text.lower())]


def in_english(program: Program, rng: Generator) -> str:
    sentences = _Speaker(rng).clauses(program.module.body)
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


def _with_dedents(program: Program) -> str:
    marked, before = [], 0
    for line in (*str(program).splitlines(), ""):
        depth = (len(line) - len(line.lstrip())) // len(INDENT)
        marked.append("dedent " * (before - depth) + line)
        before = depth
    return " ".join(marked)


@dataclass(frozen=True)
class _Speaker:
    rng: Generator

    def clauses(self, body: s.Block) -> list[str]:
        match body:
            case ():
                return []
            case (s.Do(s.Call(_, (block,))), s.Do(s.Call(_, (target,))), *rest):
                clause = self._say("move", self._thing(block), self._place(target))
            case (s.If(branches), *rest):
                clause = self._branches(branches)
            case (s.While(condition, inner), *rest):
                clause = self._say("while", " ".join(self._test(condition)), self._body(inner))
            case (s.For(_, s.Selection(condition=condition), inner), *rest) if condition:
                clause = self._say("for", self._test(condition)[1], self._body(inner))
            case _:
                raise ValueError(f"no template for {body[0]}")
        return [clause, *self.clauses(tuple(rest))]

    def _body(self, body: s.Block) -> str:
        text, *others = self.clauses(body)
        for clause in others:
            text = self._say("then", text, clause)
        return text

    def _branches(self, branches: tuple[s.Branch, ...]) -> str:
        first, *others = branches
        if first.condition is None:
            return self._body(first.body)
        text = self._say("if", " ".join(self._test(first.condition)), self._body(first.body))
        if others:
            text = self._say("else", text, self._branches(tuple(others)))
        return self._say("end if", text)

    def _test(self, test: s.Expression, sign: str = "") -> tuple[str, str]:
        """Its subject, and what is said of it."""
        match test:
            case s.Not(operand):
                return self._test(operand, "not ")
            case s.Call(_, (block,)):
                return self._thing(block), self._say(f"{sign}clear")
            case s.Call(_, (block, support)):
                return self._thing(block), self._say(f"{sign}rests", self._place(support))
        raise ValueError(f"no template for {test}")

    def _place(self, target: s.Expression) -> str:
        return self._say("in" if target == s.Quoted(BIN) else "on", self._thing(target))

    def _thing(self, thing: s.Expression) -> str:
        match thing:
            case s.Call(_, (block,)):
                return self._say("top", self._thing(block))
            case s.Name("table" as name) | s.Quoted("bin" as name):
                return f"the {name}"
            case s.Quoted(color):
                return f"the {color} {'pad' if color in PADS else 'block'}"
        return self._say("member")

    def _say(self, phrase: str, *parts: str) -> str:
        return choose(self.rng, PHRASES[phrase]).format(*parts)
