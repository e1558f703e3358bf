"""Split any text, however broken, into the language's words, for highlighting and for editors."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from .expressions import BUILTINS
from .vocabulary import Action, Constant, Perception, Vocabulary

Shape = Literal["comment", "string", "number", "name", "keyword", "sign"]
Role = Shape | Literal["action", "perception", "constant", "builtin"]

STATEMENT_WORDS = (
    *("for", "if", "elif", "else", "while", "repeat", "def", "expect"),
    *("return", "break", "continue", "pass", "domain", "version"),
)
EXPRESSION_WORDS = (
    *("where", "by", "ascending", "descending", "as", "in"),
    *("and", "or", "not", "true", "false"),
)
KEYWORDS = frozenset((*STATEMENT_WORDS, *EXPRESSION_WORDS, "True", "False"))

_LEXEME = re.compile(
    r"""(?P<comment>\#.*) | (?P<string>"[^"]*"?|'[^']*'?) | (?P<name>[^\W\d]\w*)
    | (?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+) | (?P<sign>[=!<>]=|\S)""",
    re.VERBOSE,
)
_IMPORT = re.compile(r"""from\s+[\w"']""")


class Lexeme(NamedTuple):
    shape: Shape
    text: str
    start: int  # in the line, from 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@lru_cache(maxsize=20_000)
def lexemes(line: str) -> tuple[Lexeme, ...]:
    keywords = KEYWORDS | {"from", "import"} if _IMPORT.match(line) else KEYWORDS
    return tuple(
        Lexeme("keyword" if found[0] in keywords else found.lastgroup, found[0], found.start())  # type: ignore[arg-type]
        for found in _LEXEME.finditer(line)
    )


def role_of(lexeme: Lexeme, vocabulary: Vocabulary) -> Role:
    """Still "name" for one of the program's own variables and procedures."""
    if lexeme.shape != "name":
        return lexeme.shape
    match vocabulary.words.get(lexeme.text):
        case Action():
            return "action"
        case Perception():
            return "perception"
        case Constant():
            return "constant"
        case word:
            return "builtin" if word or lexeme.text in BUILTINS else "name"
