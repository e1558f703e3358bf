"""Read a program, and check it against the vocabulary of the domain that it names."""

from collections.abc import Mapping

from ..dsl.formatter import format_module
from ..dsl.imports import Reader, read_file, reader_of
from ..dsl.parser import parse
from ..dsl.program import Program
from ..dsl.source import ProgramError, Source
from ..dsl.syntax import Module
from ..dsl.vocabulary import Vocabulary
from ..dsl.words import Words
from ..errors import InputError, closest, suggest
from ..files import StrPath
from .custom.domain import Domain
from .custom.interpreter import domain_of as domain_of
from .extensions import Use, given_words, installed_names, installed_words
from .extensions import module_choices as module_choices
from .karel.leaps import format_leaps, parse_leaps
from .karel.vocabulary import KAREL
from .tabletop.vocabulary import TABLETOP

DOMAINS = {vocabulary.name: vocabulary for vocabulary in (TABLETOP, KAREL)}


def load_program(path: StrPath, use: Use = ()) -> Program:
    if not (text := read_file(str(path))).strip():
        raise InputError(f"{path}: the file is empty")
    return parse_program(text, str(path), use)


def parse_program(
    text: str, name: str = "<program>", use: Use = (), read: Reader = read_file
) -> Program:
    """Imports start from the folder of `name`, and `read` gives the text of each."""
    source = Source(text, name)
    module = parse_leaps(source) if is_leaps(name) else parse(source)
    return Program.checked(module, vocabulary_of(module, source, use), source, read)


def program_from_files(files: Mapping[str, str], use: Use = ()) -> Program:
    """The program whose `files` these are, its own first. Nothing is read from the disk."""
    name = next(iter(files))
    return parse_program(files[name], name, use, reader_of(files))


def format_program(program: Program) -> str:
    """The program in the standard layout of the syntax that it was written in."""
    return format_leaps(program) if is_leaps(program.source.name) else format_module(program.module)


def is_leaps(path: StrPath) -> bool:
    return str(path).lower().endswith(".leaps")


def vocabulary_of(module: Module, source: Source, use: Use = ()) -> Vocabulary:
    """A program only names its domain: `use` and the installed packages say what that is."""
    if module.domain is None:
        return vocabulary_named(TABLETOP.name, use)
    if (name := module.domain.text) not in (known := domain_names(use)):
        message = f"unknown domain {name!r}"
        raise ProgramError(source, module.domain.span, message, _hint(name, known))
    return vocabulary_named(name, use)


def vocabulary_named(name: str, use: Use = ()) -> Vocabulary:
    """A domain's words, with those that installed packages and `use` add to it."""
    given = [words for words in given_words(use) if words.name == name]
    whole = [words for words in given if isinstance(words, Domain)]
    # A domain that is given stands in for an installed one, as while it is being changed.
    installed = [x for x in installed_words(name) if not (whole and isinstance(x, Domain))]
    if not (parts := tuple(dict.fromkeys((*installed, *given)))) and name not in DOMAINS:
        raise InputError(f"unknown domain {name!r}; {_hint(name, domain_names(use))}")
    return _assembled(name, parts)


def domain_names(use: Use = ()) -> list[str]:
    given = (words.name for words in given_words(use))
    return list(dict.fromkeys((*DOMAINS, *installed_names(), *given)))


def _assembled(name: str, parts: tuple[Words, ...]) -> Vocabulary:
    whole = [words for words in parts if isinstance(words, Domain)]
    if len(whole) + (name in DOMAINS) > 1:
        raise InputError(f"two domains are called {name!r}: rename one, or add words with Words")
    if not whole and name not in DOMAINS:
        raise InputError(f"there are words for the domain {name!r}, but nothing defines it")
    if parts and name == KAREL.name:
        raise InputError("Karel's rules are compiled and take no new words; make a Domain instead")
    vocabulary = whole[0].vocabulary() if whole else DOMAINS[name]
    for words in parts:
        vocabulary = vocabulary if words in whole else words.extend(vocabulary)
    return vocabulary


def _hint(name: str, known: list[str]) -> str:
    if closest(name, known):
        return suggest(name, known)
    return f"give your own with --use FILE.py, or install its package; {suggest(name, known)}"
