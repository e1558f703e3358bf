"""A run's values and calls, written as a program would write them."""

from collections.abc import Iterable, Sequence

from . import syntax as s
from .program import Program
from .types import CONDITION, NUMBER, Type, an_object, from_cell, symbol_code
from .vocabulary import Action


class Speller:
    """`names` are the world's objects', and `symbols` those that have no word, such as colors."""

    def __init__(self, program: Program, names: Sequence[str], symbols: Iterable[str] = ()) -> None:
        self._program, self._names, self._symbols = program, names, symbols

    def call(self, action: Action, cells: Iterable[int]) -> str:
        pairs = zip(action.parameters, cells, strict=False)
        return f"{action.name}({', '.join(self.value(type_, [cell]) for type_, cell in pairs)})"

    def value(self, type_: Type, cells: Sequence[int]) -> str:
        """`cells` are a list's members, or the one cell of any other value."""
        if type_.name == "list":
            return f"[{', '.join(self.value(an_object(), [cell]) for cell in cells)}]"
        (cell,) = cells
        if type_ in (NUMBER, CONDITION):
            return str(from_cell(cell, type_)).lower().removesuffix(".0")
        if type_.name == "object" and 0 <= cell < len(self._names):
            return self._names[cell]
        for constant in self._program.vocabulary.constants:
            if (constant.type.name, constant.cell) == (type_.name, cell):
                return constant.name
        spellings = (*self._symbols, *quoted_in(self._program))
        return next((f'"{x}"' for x in spellings if symbol_code(x) == cell), f"<{type_.name}>")


def quoted_in(program: Program) -> list[str]:
    parts = (node for file in program.file.with_imports() for node in file.module.walk())
    return [node.text for node in parts if isinstance(node, s.Quoted)]
