"""The words that could stand at the cursor."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from ..dsl import syntax as s
from ..dsl.expressions import BUILTINS
from ..dsl.imports import SUFFIX
from ..dsl.lexemes import EXPRESSION_WORDS, STATEMENT_WORDS, Lexeme, Role, lexemes, role_of
from ..dsl.vocabulary import Action, Constant, Perception
from ..envs.domains import domain_names
from .descriptions import Description, of_language, of_symbol, of_word
from .documents import Document
from .outline import Kind, indent_of

_IMPORT = re.compile(r"""from\s+(?:(?P<dotted>[\w.]+)|["'](?P<quoted>.*)["'])\s+import\s""")
_PATH = re.compile(r"from\s+(?P<folders>(?:\w+\.)*)\w*$")

Place = Literal["statement", "expression", "attribute"]


class Candidate(NamedTuple):
    label: str
    kind: Role | Kind
    description: Description | None = None


def candidates(document: Document, line: int, column: int) -> list[Candidate]:
    """The program's own names come first. The editor narrows them down by what is typed."""
    typed = document.lines[line][:column]
    before = list(lexemes(typed))
    last = before[-1] if before and before[-1].end == len(typed) else None
    if not document.is_read or (last and last.shape in ("comment", "string", "number")):
        return []
    if last and last.shape != "sign":
        before.pop()  # the word that is being typed
    if found := _IMPORT.match(typed):
        path = s.Name(found["dotted"]) if found["dotted"] else s.Quoted(found["quoted"])
        return list(_procedures(document.imported_from(path)))
    if found := _PATH.match(typed):
        return list(_files(document, found["folders"]))
    previous = before[-1].text if before else ""
    if before and before[0].text == "from" and _PATH.match(typed[: before[-1].end]):
        return [Candidate("import", "keyword")]
    if previous == "domain":
        return [Candidate(name, "file") for name in domain_names(document.project.use)]
    if previous in ("def", "for", "as"):
        return []  # a new name
    goes_on = any(x.line < line <= x.words[-1].line for x in document.code)
    place: Place = "statement" if previous in ("", ":") and not goes_on else "expression"
    words = _words(document, line, indent_of(typed), "attribute" if previous == "." else place)
    return list({candidate.label: candidate for candidate in words}.values())


def _words(document: Document, line: int, indent: int, place: Place) -> Iterator[Candidate]:
    symbols = {x.name: x for x in reversed([*document.outline.visible_at(line, indent)])}
    for symbol in sorted(symbols.values(), key=lambda symbol: symbol.kind == "procedure"):
        if place != "attribute":
            yield Candidate(symbol.name, symbol.kind, of_symbol(document, symbol))
    vocabulary = document.vocabulary
    for word in sorted(vocabulary.words.values(), key=lambda word: isinstance(word, Constant)):
        if place == "attribute":
            fits = isinstance(word, Perception) and [x.name for x in word.parameters[:1]] == [
                "object"
            ]
        else:
            fits = isinstance(word, Action) == (place == "statement")
        if fits:
            yield Candidate(
                word.name, role_of(Lexeme("name", word.name, 0), vocabulary), of_word(word)
            )
    if place == "expression":
        yield from (Candidate(name, "builtin", of_language(name)) for name in BUILTINS)
    keywords = {"statement": (*STATEMENT_WORDS, "from"), "expression": EXPRESSION_WORDS}
    yield from (Candidate(x, "keyword", of_language(x)) for x in keywords.get(place, ()))


def _procedures(document: Document | None) -> Iterator[Candidate]:
    for symbol in document.outline.procedures.values() if document else ():
        if document and not symbol.path:
            yield Candidate(symbol.name, "procedure", of_symbol(document, symbol))


def _files(document: Document, folders: str) -> Iterator[Candidate]:
    own = Path(document.source.name)
    folder = own.parent.joinpath(*folders.split("."))
    names = [path.stem for path in folder.glob(f"*{SUFFIX}") if path != own]
    names += [path.parent.name for path in folder.glob(f"*/*{SUFFIX}")]
    return (Candidate(name, "file") for name in sorted(set(names)) if name.isidentifier())
