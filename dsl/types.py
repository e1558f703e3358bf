"""The types of values, and how each is held in the VM's 64-bit cells."""

import zlib
from dataclasses import dataclass, replace

ONE = 1_000_000  # numbers are held in millionths, so that 0.04 + 0.005 == 0.045
MAX_NUMBER = 10**12


@dataclass(frozen=True)
class Type:
    """`kinds` narrows an object, or a list of objects, to those kinds. Empty means any kind."""

    name: str
    kinds: frozenset[str] = frozenset()

    @property
    def is_symbol(self) -> bool:
        return self.name not in ("number", "condition", "object", "list", "unknown")

    def accepts(self, other: "Type") -> bool:
        """Whether a value of type `other` may fit. What only may be wrong shows at run time."""
        if UNKNOWN in (self, other):
            return True
        overlap = not (self.kinds and other.kinds) or bool(self.kinds & other.kinds)
        return self.name == other.name and overlap

    def either(self, other: "Type") -> "Type":
        if UNKNOWN in (self, other):
            return UNKNOWN
        kinds = self.kinds | other.kinds if self.kinds and other.kinds else frozenset[str]()
        return replace(self, kinds=kinds)

    def __str__(self) -> str:
        kinds = sorted(self.kinds)
        if self.name == "list":
            return f"a list of {' or '.join(f'{kind}s' for kind in kinds or ['object'])}"
        noun = " or ".join(kinds or [self.name])
        return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


NUMBER = Type("number")
CONDITION = Type("condition")
UNKNOWN = Type("unknown")  # a parameter of a procedure that nothing calls


def an_object(*kinds: str) -> Type:
    """An object is held as its index in the world."""
    return Type("object", frozenset(kinds))


def a_list(*kinds: str) -> Type:
    return Type("list", frozenset(kinds))


def symbol_code(name: str) -> int:
    """The cell that holds a symbol, such as a color. It needs no table, so any name will do."""
    return zlib.crc32(name.casefold().encode())


def to_cell(value: float, type_: Type) -> int:
    return round(value * ONE) if type_ == NUMBER else int(value)


def from_cell(cell: int, type_: Type) -> float:
    if type_ == NUMBER:
        return cell / ONE
    return bool(cell) if type_ == CONDITION else cell
