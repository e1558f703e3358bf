"""A program that has passed its checks. Nothing here needs numba until it is compiled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import suggest
from ..files import StrPath, write_text
from .checker import check
from .formatter import format_module
from .parser import parse
from .source import ProgramError, Source
from .syntax import Module, Quoted
from .tree import ARGUMENT, FORM, Form, Node
from .vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Program:
    source: Source
    module: Module = field(repr=False)
    vocabulary: Vocabulary = field(repr=False)
    nodes: list[Node] = field(repr=False)  # the checked tree, in prefix order
    quoted_objects: list[Quoted] = field(repr=False)

    @staticmethod
    def checked(module: Module, vocabulary: Vocabulary, source: Source) -> "Program":
        tree, quoted_objects = check(module, vocabulary, source)
        return Program(source, module, vocabulary, tree.flatten(), quoted_objects)

    @staticmethod
    def from_syntax(module: Module, vocabulary: Vocabulary, heading: str = "") -> "Program":
        """Print a tree that was built in code and read it back, so that it has line numbers."""
        comments = "".join(f"# {line}\n" for line in heading.splitlines())
        source = Source(comments + format_module(module))
        return Program.checked(parse(source), vocabulary, source)

    def __str__(self) -> str:
        return self.source.text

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
