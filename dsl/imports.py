"""Find and parse the files that a program imports procedures from."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from ..errors import InputError
from ..files import read_text
from . import syntax as s
from .parser import parse
from .source import ProgramError, Source

MAX_PROGRAM_BYTES = 1_000_000
MAX_FILES = 100
SUFFIX = ".arm"

Reader = Callable[[str], str]  # a file's name to its text; raises `InputError`


@dataclass(frozen=True, eq=False)
class File:
    source: Source
    module: s.Module
    imports: tuple["File", ...] = ()  # one for each of `module.imports`

    def with_imports(self) -> Iterator["File"]:
        """This file, and then each that it reaches, once."""
        reached: list[File] = [self]
        for file in reached:
            yield file
            reached += [other for other in dict.fromkeys(file.imports) if other not in reached]


def read_file(name: str) -> str:
    return read_text(name, MAX_PROGRAM_BYTES)


def reader_of(files: Mapping[str, str]) -> Reader:
    """Reads from a mapping such as `Program.files`, and never from the disk."""

    def read(name: str) -> str:
        if name not in files:
            raise InputError(f"{name}: it is not among the program's files")
        return files[name]

    return read


def name_of_import(importer: str, path: s.Name | s.Quoted) -> str:
    """`lib.moves` is lib/moves.arm, in the folder of the file called `importer`."""
    relative = path.text if isinstance(path, s.Quoted) else path.text.replace(".", "/") + SUFFIX
    return _normal(PurePath(importer).parent / relative)


def load_imports(source: Source, module: s.Module, read: Reader) -> File:
    """Raises `ProgramError` for a file that is missing or wrong, or that imports itself."""
    loaded: dict[str, File] = {}

    def linked(source: Source, module: s.Module, chain: tuple[str, ...]) -> File:
        return File(source, module, tuple(load(source, x.path, chain) for x in module.imports))

    def load(importer: Source, path: s.Name | s.Quoted, chain: tuple[str, ...]) -> File:
        name = name_of_import(importer.name, path)
        if name in loaded:
            return loaded[name]
        if name in chain:
            circle = " imports ".join((*chain[chain.index(name) :], name))
            hint = "move the procedures that they share to a file of their own"
            raise ProgramError(importer, path.span, f"imports go in a circle: {circle}", hint)
        if len(loaded) + len(chain) >= MAX_FILES:
            raise ProgramError(importer, path.span, f"a program has at most {MAX_FILES} files")
        if not name.lower().endswith(SUFFIX) or "\0" in name:
            raise ProgramError(importer, path.span, f"only {SUFFIX} files can be imported")
        try:
            source = Source(read(name), name)
            loaded[name] = linked(source, parse(source), (*chain, name))
        except ProgramError as error:
            raise error.reached_from(importer, path.span) from None
        except InputError as error:
            hint = "a path starts from the folder of the file that imports it"
            raise ProgramError(importer, path.span, str(error), hint) from None
        return loaded[name]

    return linked(source, module, (_normal(PurePath(source.name)),) if module.imports else ())


def _normal(path: PurePath) -> str:
    return posixpath.normpath(path.as_posix())
