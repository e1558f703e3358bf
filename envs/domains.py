"""Read a program, and check it against the vocabulary of the domain that it names."""

from ..dsl.formatter import format_module
from ..dsl.parser import parse
from ..dsl.program import Program
from ..dsl.source import ProgramError, Source
from ..dsl.syntax import Module
from ..dsl.vocabulary import Vocabulary
from ..errors import InputError, suggest
from ..files import StrPath, read_text
from .karel.leaps import format_leaps, parse_leaps
from .karel.vocabulary import KAREL
from .tabletop.vocabulary import TABLETOP

MAX_PROGRAM_BYTES = 1_000_000
DOMAINS = {vocabulary.name: vocabulary for vocabulary in (TABLETOP, KAREL)}


def load_program(path: StrPath) -> Program:
    if not (text := read_text(path, MAX_PROGRAM_BYTES)).strip():
        raise InputError(f"{path}: the file is empty")
    return parse_program(text, str(path))


def parse_program(text: str, name: str = "<program>") -> Program:
    source = Source(text, name)
    module = parse_leaps(source) if is_leaps(name) else parse(source)
    return Program.checked(module, _vocabulary(module, source), source)


def format_program(program: Program) -> str:
    """The program in the standard layout of the syntax that it was written in."""
    return format_leaps(program) if is_leaps(program.source.name) else format_module(program.module)


def is_leaps(path: StrPath) -> bool:
    return str(path).lower().endswith(".leaps")


def _vocabulary(module: Module, source: Source) -> Vocabulary:
    if module.domain is None:
        return TABLETOP
    name = module.domain.text
    if name not in DOMAINS:
        message = f"unknown domain {name!r}"
        raise ProgramError(source, module.domain.span, message, suggest(name, DOMAINS))
    return DOMAINS[name]
