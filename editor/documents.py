"""The texts that an editor has open, and all that is worked out from each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..dsl import syntax as s
from ..dsl.formatter import format_module
from ..dsl.imports import MAX_PROGRAM_BYTES, SUFFIX, File, load_imports, name_of_import, read_file
from ..dsl.lexemes import lexemes
from ..dsl.parser import parse
from ..dsl.source import NOWHERE, ProgramError, Source
from ..dsl.vocabulary import Vocabulary
from ..envs.domains import format_program, is_leaps, parse_program, vocabulary_of
from ..envs.extensions import Use
from ..errors import InputError
from .checking import Findings
from .outline import Outline, Sentence, Word, sentences
from .parts import Part, joined, split

_NO_WORDS = Vocabulary(name="", actions=(), perceptions=())


class Document:
    """One version of one file. Lines and columns count from 0, in characters."""

    def __init__(self, name: str, text: str, project: "Project") -> None:
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self.source = Source(text.replace("\r\n", "\n").replace("\r", "\n"), name)
        self.lines, self.project = self.source.text.split("\n"), project
        self.too_large = len(self.source.text.encode(errors="replace")) > MAX_PROGRAM_BYTES
        self.is_read = not (self.too_large or is_leaps(name))  # word by word
        self.parts: list[Part] = []  # those of the latest check, which may be of an earlier version
        self.imported: File | None = None  # likewise
        self.findings: Findings | None = None
        self._mistakes: list[ProgramError] | None = None

    @cached_property
    def code(self) -> list[Sentence]:
        return sentences(self.lines) if self.is_read else []

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.code)

    @cached_property
    def domain(self) -> s.Name | None:
        """As the text names it, even if the rest of its heading is broken."""
        heading = (x.words for x in self.code[:2] if x.opening == "domain" and len(x.words) > 1)
        return next((s.Name(words[1].lexeme.text) for words in heading), None)

    @property
    def vocabulary(self) -> Vocabulary:
        try:
            return self.project.vocabulary(self.domain, self.source)
        except InputError:
            return _NO_WORDS

    def word_at(self, line: int, column: int) -> Word | None:
        """A name that ends at `column` counts, since the cursor is there after typing it."""
        row = lexemes(self.lines[line]) if self.is_read else ()
        near = [x for x in row if x.start <= column <= x.end and x.shape != "sign"]
        return Word(line, near[-1]) if near else None

    def imported_from(self, path: s.Name | s.Quoted) -> "Document | None":
        return self.project.find(name_of_import(self.source.name, path))

    def mistakes(self) -> list[ProgramError]:
        """Those of the latest `check`, if this version has had one."""
        return self.check() if self._mistakes is None else self._mistakes

    def check(self) -> list[ProgramError]:
        """Every mistake that does not follow from another, in the order of the text."""
        self.findings = None
        if self.too_large:
            message = f"the file is larger than the limit of {MAX_PROGRAM_BYTES / 1e6:g} MB"
            return [ProgramError(self.source, NOWHERE, message)]
        mistakes: list[ProgramError] = []
        try:
            if self.is_read:
                self._check(mistakes)
            else:
                parse_program(self.source.text, self.source.name)
        except ProgramError as error:
            mistakes.append(copy(error))
        except InputError as error:
            mistakes.append(ProgramError(self.source, NOWHERE, str(error)))
        self._mistakes = sorted(mistakes, key=lambda mistake: mistake.span[:2])
        return self._mistakes

    def formatted(self) -> str | None:
        """None if the text cannot be parsed. Other mistakes are no obstacle."""
        with suppress(InputError):
            if self.is_read:
                return format_module(parse(self.source))
            if not self.too_large:
                return format_program(parse_program(self.source.text, self.source.name))
        return None

    def _check(self, mistakes: list[ProgramError]) -> None:
        self.parts = split(self.lines, self.code, self.parts)
        module, unread = joined(self.parts), [part for part in self.parts if part.error]
        mistakes += [part.error for part in unread if part.error]
        vocabulary = self.project.vocabulary(module.domain or self.domain, self.source)
        try:
            file = self._with_imports(module)
        except ProgramError as error:
            mistakes.append(copy(error))
            file, unread = File(self.source, replace(module, imports=())), [*unread, self.parts[0]]
        lost = Outline([sentence for part in unread for sentence in part.sentences])
        excused = {symbol.name for symbol in lost.symbols.values()} if unread else None
        self.findings = Findings(file, vocabulary, excused)
        mistakes += self.findings.mistakes.values()

    def _with_imports(self, module: s.Module) -> File:
        """The imported files are parsed again only if one has changed."""
        before, read = self.imported, self.project.read
        with suppress(InputError):
            if before and before.module.imports == module.imports:
                _, *others = before.with_imports()
                if all(read(other.source.name) == other.source.text for other in others):
                    return File(self.source, module, before.imports)
        self.imported = load_imports(self.source, module, read)
        return self.imported


class Project:
    """Files are read as the editor has them if they are open, and otherwise from the disk."""

    def __init__(self, use: Use = ()) -> None:
        self.use = use
        self.open: dict[str, Document] = {}
        self._vocabularies: dict[s.Name | None, Vocabulary] = {}

    def copy(self) -> "Project":
        other = copy(self)
        other.open = self.open.copy()
        return other

    def update(self, name: str, text: str) -> Document:
        document = Document(name, text, self)
        if earlier := self.open.get(name):
            document.parts, document.imported = earlier.parts, earlier.imported
        self.open[name] = document
        return document

    def read(self, name: str) -> str:
        return self.open[name].source.text if name in self.open else read_file(name)

    def find(self, name: str) -> Document | None:
        if name in self.open or not (name.lower().endswith(SUFFIX) and os.path.isfile(name)):  # noqa: PTH113
            return self.open.get(name)
        try:
            return Document(name, read_file(name), self)
        except InputError:
            return None

    def vocabulary(self, domain: s.Name | None, source: Source) -> Vocabulary:
        if domain not in self._vocabularies:
            self._vocabularies[domain] = vocabulary_of(s.Module((), domain), source, self.use)
        return self._vocabularies[domain]

    def documents(self, folders: Sequence[Path]) -> Iterator[Document]:
        """Those that are open, and the programs in `folders`, outside hidden ones."""
        names = dict.fromkeys(self.open)
        for root, inner, files in (entry for folder in folders for entry in os.walk(folder)):
            inner[:] = [
                x for x in inner if x[0] != "." and not Path(root, x, "pyvenv.cfg").exists()
            ]
            names |= {Path(root, x).as_posix(): None for x in files if x.lower().endswith(SUFFIX)}
        return filter(None, map(self.find, names))
