"""A program that has passed its checks. Nothing here needs numba until it is compiled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import suggest
from ..files import StrPath, write_text
from .checker import Checker
from .formatter import format_module
from .imports import File, Reader, load_imports, read_file
from .parser import parse
from .source import ProgramError, Source
from .syntax import Module, Quoted
from .tree import ARGUMENT, FORM, Form, Node
from .vocabulary import Vocabulary

if TYPE_CHECKING:
    from .machine import Machine


@dataclass(frozen=True, eq=False)
class Program:
    source: Source
    module: Module = field(repr=False)
    vocabulary: Vocabulary = field(repr=False)
    nodes: list[Node] = field(repr=False)  # the checked tree, in prefix order
    quoted_objects: list[Quoted] = field(repr=False)
    imports: tuple[File, ...] = field(default=(), repr=False)
    # A `Machine` calls it with the row of `nodes` at each of its stops. The stepper is one.
    observer: Callable[["Machine", int], None] | None = field(default=None, repr=False)

    @staticmethod
    def checked(
        module: Module, vocabulary: Vocabulary, source: Source, read: Reader = read_file
    ) -> "Program":
        """`read` gives the text of each imported file."""
        return Program.of(load_imports(source, module, read), Checker(source, vocabulary))

    @staticmethod
    def of(file: File, checker: Checker) -> "Program":
        nodes, quoted = checker.check(file).flatten(), checker.quoted_objects
        return Program(file.source, file.module, checker.vocabulary, nodes, quoted, file.imports)

    def edited(self, module: Module, source: Source | None = None) -> "Program":
        """Another program with the same imports, which are not read again."""
        source = source or self.source
        return Program.of(File(source, module, self.imports), Checker(source, self.vocabulary))

    @property
    def file(self) -> File:
        return File(self.source, self.module, self.imports)

    @property
    def files(self) -> dict[str, str]:
        """The name and the text of every file that it is made of, its own first."""
        return {file.source.name: file.source.text for file in self.file.with_imports()}

    @staticmethod
    def from_syntax(module: Module, vocabulary: Vocabulary, heading: str = "") -> "Program":
        """Print a tree that was built in code and read it back, so that it has line numbers."""
        comments = "".join(f"# {line}\n" for line in heading.splitlines())
        source = Source(comments + format_module(module))
        return Program.checked(parse(source), vocabulary, source)

    def __str__(self) -> str:
        return self.source.text

    def _repr_html_(self) -> str:
        from .highlight import html_of

        return html_of(self.source.text, self.vocabulary)

    def save(self, path: StrPath) -> None:
        write_text(path, self.source.text)

    @cached_property
    def tree(self) -> NDArray[np.int64]:
        """The compiler's input: a row of (form, argument, number of children) for each node."""
        return np.array([(n.form, n.argument, len(n.children)) for n in self.nodes], np.int64)

    def bytecode(self, names: Sequence[str] = ()) -> NDArray[np.int64]:
        """The compiled program, for a world whose objects are called `names`."""
        from .compiler import compile_tree

        tree = self.tree
        if self.quoted_objects:
            indices = np.array([self._index(quoted, names) for quoted in self.quoted_objects])
            tree, named = tree.copy(), tree[:, FORM] == Form.NAMED
            tree[named, ARGUMENT] = indices[tree[named, ARGUMENT]]
        return compile_tree(tree)

    def _index(self, quoted: Quoted, names: Sequence[str]) -> int:
        if quoted.text not in names:
            message = f"the scene has no object called {quoted.text!r}"
            raise ProgramError(self.source, quoted.span, message, suggest(quoted.text, names))
        return names.index(quoted.text)
