"""Where a name is defined and used, across files, and how to rename it."""

from collections.abc import Iterable, Iterator

from ..dsl.expressions import BUILTINS
from ..dsl.imports import name_of_import
from ..dsl.lexemes import Lexeme, lexemes
from ..errors import InputError
from .documents import Document
from .outline import Symbol, Word

Uses = dict[Document, list[Word]]


def origin_of(document: Document, symbol: Symbol) -> tuple[Document, Symbol]:
    """An imported procedure in its own file, if it is there; any other symbol as it is."""
    if symbol.kind == "procedure" and symbol.path:
        other = document.imported_from(symbol.path)
        if other and (found := other.outline.procedures.get(symbol.name)) and not found.path:
            return other, found
    return document, symbol


def uses_of(document: Document, symbol: Symbol, others: Iterable[Document]) -> Uses:
    """`others` are the files that may import a procedure."""
    home, symbol = origin_of(document, symbol)
    uses = {home: sorted(symbol.uses, key=_place)}
    for other in others if symbol.kind == "procedure" else ():
        if symbol.name in other.source.text and "import" in other.source.text:
            twin = other.outline.procedures.get(symbol.name)
            if (
                twin
                and twin.path
                and name_of_import(other.source.name, twin.path) == home.source.name
            ):
                uses[other] = sorted(twin.uses, key=_place)
    return uses


def check_renaming(uses: Uses, name: str) -> None:
    """Raises `InputError` unless every program would mean what it does now."""
    if lexemes(name) != (Lexeme("name", name, 0),):
        raise InputError(f"{name!r} is not a name: use letters, digits and _, and no keyword")
    project = next(iter(uses)).project.copy()
    renamed = [project.update(x.source.name, _renamed(x, words, name)) for x, words in uses.items()]
    try:
        for old, new in zip(uses, renamed, strict=True):
            taken = name in BUILTINS or name in old.vocabulary.words
            if taken or [*_meaning(old)] != [*_meaning(new)]:
                raise InputError(f"{name!r} already has a meaning in {old.source.name}")
    finally:
        project.open.clear()  # or it and its documents wait for a long collection


def _renamed(document: Document, words: list[Word], name: str) -> str:
    lines = document.lines.copy()
    for line, lexeme in reversed(words):
        lines[line] = lines[line][: lexeme.start] + name + lines[line][lexeme.end :]
    return "\n".join(lines)


def _meaning(document: Document) -> Iterator[object]:
    """Which names are one and the same, what is wrong, and the tree that would be compiled."""
    numbers: dict[Symbol | None, int] = {}
    for sentence in document.code:
        symbols = map(document.outline.symbol_at, sentence.words)
        yield [numbers.setdefault(symbol, len(numbers)) for symbol in symbols]
    yield [mistake.span.line for mistake in document.mistakes()]
    if document.findings and document.findings.tree:
        yield [(node.form, node.argument) for node in document.findings.tree.flatten()]


def _place(word: Word) -> tuple[int, int]:
    return word.line, word.lexeme.start
