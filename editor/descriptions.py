"""What the editor says about a word."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from ..dsl.types import Type
from ..dsl.vocabulary import Action, Constant, Perception, Superlative, Word
from .documents import Document
from .outline import Symbol
from .references import origin_of


class Description(NamedTuple):
    signature: str
    text: str = ""


_LANGUAGE = {
    "for": ("for x in list:", "The list is evaluated once, before the first round."),
    "while": ("while condition:", "Repeats for as long as the condition holds."),
    "repeat": ("repeat number:", "Repeats so many times."),
    "expect": ("expect condition", "A stated goal: the run fails here if it does not hold."),
    "def": ("def name(a, b):", "A procedure. It cannot call itself."),
    "from": ("from file import a, b", "Procedures from file.arm, in this file's folder."),
    "domain": ("domain name", "Whose words the program uses. The default is the tabletop."),
    "where": ("list where condition", "The members for which the condition holds."),
    "by": ("list by number", "The members in that order; add 'descending' to reverse it."),
    "as": ("list as x where ...", "A name for the member that is being looked at."),
    "first": ("first(list) -> object", "Its first member. The run fails if there is none."),
    "last": ("last(list) -> object", "Its last member. The run fails if there is none."),
    "any": ("any(list) -> condition", "Whether it has members."),
    "count": ("count(list) -> number", "How many members it has."),
    "all": ("all(list, condition) -> condition", "Whether the condition holds for every member."),
}


def of_language(text: str) -> Description | None:
    return Description(*_LANGUAGE[text]) if text in _LANGUAGE else None


def of_word(word: Word) -> Description:
    match word:
        case Action():
            return Description(f"{word.name}({_spelt(word.parameters)})", word.doc)
        case Perception():
            given = f"({_spelt(word.parameters)})" if word.parameters else ""
            return Description(f"{word.name}{given} -> {_spelt([word.result])}", word.doc)
        case Constant():
            return Description(f"{word.name}: {_spelt([word.type])}")
        case Superlative():
            end = "greatest" if word.descending else "least"
            text = f"The member with the {end} {word.attribute}."
            return Description(f"{word.name}(list) -> object", text)


def of_symbol(document: Document, symbol: Symbol) -> Description:
    if symbol.kind == "file":
        other = symbol.path and document.imported_from(symbol.path)
        return Description(symbol.name, other.source.name if other else "There is no such file.")
    if symbol.kind == "procedure":
        return _of_procedure(*origin_of(document, symbol))
    known = document.findings.types if document.findings else {}
    places = ((use.line, use.lexeme.start) for use in symbol.uses)
    types = dict.fromkeys(_spelt([known[place]]) for place in places if place in known)
    signature = f"{symbol.name}: {' or '.join(types)}" if types else symbol.name
    return Description(signature, f"A {symbol.kind}, from line {symbol.definition.line + 1}.")


def _of_procedure(document: Document, symbol: Symbol) -> Description:
    """Its heading, and the comment lines just above that."""
    line = symbol.definition.line
    above = (document.lines[number] for number in reversed(range(line)))
    comments = [text.lstrip("# ") for text in takewhile(lambda text: text.startswith("#"), above)]
    return Description(document.lines[line].partition(":")[0], "\n".join(reversed(comments)))


def _spelt(types: Iterable[Type]) -> str:
    return ", ".join(str(type_).partition(" ")[2] for type_ in types)
