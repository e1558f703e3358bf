"""Random programs that say what a person might, in a sentence or two.

They are written as text, from a grammar of their own that shares nothing with the synthesizer.
Many make no sense, such as picking a block that is covered; `lessons` keeps those that do.
"""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from textwrap import indent
from typing import TypeVar

from .settings import PALETTE, Setting, Start

T = TypeVar("T")

_PLACES = [(1, 0), (1, 0), (2, 0), (0, 1), (0, 1), (0, 2), (0, 3), (1, 1), (1, 1), (1, 1), (1, 2)]
_STARTS: list[Start] = ["loose", "loose", "loose", "loose", "tower", "stacks", "binned", "padded"]


def random_task(rng: Random) -> tuple[str, Setting]:
    """A program's text, and the scenes that it is meant for."""
    bins, pads = rng.choice(_PLACES)
    start = rng.choice(_STARTS)
    start = "loose" if not {"binned": bins, "padded": pads}.get(start, 1) else start
    author = _Author(rng, bins, pads, start)
    text = author.program()
    return text, replace(author.setting, named=tuple(author.named))


class _Author:
    def __init__(self, rng: Random, bins: int, pads: int, start: Start) -> None:
        self.rng, self.bins, self.pads, self.start = rng, bins, pads, start
        self.stacked = start in ("tower", "stacks")
        self.named: list[str] = []
        self.setting = Setting(bins=(bins,), pads=(pads,), start=start)

    def choose(self, *options: tuple[float, Callable[[], T]]) -> T:
        odds, makers = zip(*options, strict=True)
        return self.rng.choices(makers, odds)[0]()

    def either(self, *words: str) -> str:
        return self.rng.choice(words)

    def program(self) -> str:
        def branch(otherwise: bool) -> str:
            text = f"if {self.scene_condition()}:\n{_indented(self.phase())}"
            return text + f"else:\n{_indented(self.phase())}" if otherwise else text

        return self.choose(
            (4, self.phase),
            (8, lambda: self.phase() + self.phase()),
            (3, lambda: self.phase() + self.phase() + self.phase()),
            (2.5, lambda: branch(otherwise=True)),
            (0.3, lambda: branch(otherwise=False) + self.phase()),
        )

    def phase(self) -> str:
        def while_loop() -> str:
            source = f"blocks where clear and {self.test()}"
            chosen = f"{self.either('first', 'largest', 'smallest')}({source})"
            return f"while any({source}):\n{_indented(_move(chosen, self.place()))}"

        def repeated() -> str:
            chosen = f"{self.extreme()}(blocks where on(table))"
            return f"repeat 2:\n{_indented(_move(chosen, self.place()))}"

        return self.choose(
            (10, lambda: self.loop(self.selection(), self.destination())),
            (3, lambda: _move(self.block(), self.place())),
            (1.5 * (max(self.bins, self.pads) > 1), self.for_each_place),
            (0.5 * self.stacked, while_loop),
            (0.2, repeated),
        )

    def loop(self, source: str, placing: str) -> str:
        order = self.choose((6, str), (2, lambda: " by size descending"), (1, lambda: " by size"))
        return f"for block in {source}{order}:\n    pick(block)\n{_indented(placing)}"

    def for_each_place(self) -> str:
        name = "bin" if self.bins > 1 else "pad"
        own = f"blocks where color == {name}.color"
        body = self.choose(
            (2, lambda: self.loop(own, f"place({name})\n")),
            (2, lambda: _move(f"{self.extreme()}({own})", name)),
        )
        return f"for {name} in {name}s:\n{_indented(body)}"

    def selection(self) -> str:
        return self.choose(
            (2.5, lambda: "blocks"),
            (6, lambda: f"blocks where {self.test()}"),
            (1.5, lambda: f"blocks where {self.test()} and {self.test()}"),
            (0.4, lambda: f"blocks where color == {self.color()} or color == {self.color()}"),
        )

    def test(self, x: str = "") -> str:
        """About the member of a `where`, or about `x` if that is "block."."""
        sign, maybe = self.either("==", "==", "!="), self.either("", "not ")
        kind = self.either(*["bins"] * self.bins, *["pads"] * self.pads)
        return self.choose(
            (5, lambda: f"{x}color {sign} {self.color()}"),
            (1.5, lambda: f"{x}color {sign} {self.color_model()}.color"),
            (1, lambda: f"{x}size {self.either('<', '>')} {self.one_of_color()}.size"),
            (0.7, lambda: self.either(f"{x}size < {_LARGEST}.size", f"{x}size > {_SMALLEST}.size")),
            (1, lambda: f"{maybe}any({kind} where color == block.color)"),
            (0 if x else 1.5, lambda: f"{maybe}{self.position()}"),
        )

    def position(self) -> str:
        return self.choose(
            (1, lambda: "on(table)"),
            (self.bins, lambda: "inside(bins)"),
            (self.pads and 1, lambda: self.either("on(pads)", "above(pads)")),
            (2 * self.stacked, lambda: self.either("clear", "on(blocks)")),
            (2 * self.stacked, lambda: f"above(blocks where color == {self.color()})"),
            (self.stacked, lambda: f"on(blocks where color == {self.color()})"),
            (self.stacked, lambda: f"above({self.extreme()}(blocks))"),
        )

    def color(self) -> str:
        again = self.named and self.rng.random() < 0.35
        color = self.rng.choice(self.named if again else PALETTE)
        self.named += [color] * (color not in self.named)
        return color

    def color_model(self) -> str:
        return self.choose(
            (self.bins == 1, lambda: "first(bins)"),
            (self.pads == 1, lambda: "first(pads)"),
            (1, lambda: f"{self.extreme()}(blocks)"),
            (self.start == "tower", lambda: f"{self.either('highest', 'lowest')}(blocks)"),
            (self.start == "padded" and self.pads == 1, lambda: "top(first(pads))"),
        )

    def extreme(self) -> str:
        return self.either("largest", "smallest")

    def one_of_color(self) -> str:
        return f"first(blocks where color == {self.color()})"

    def block(self) -> str:
        return self.choose(
            (3, lambda: f"{self.extreme()}(blocks)"),
            (3, lambda: f"{self.extreme()}(blocks where {self.test()})"),
            (1, self.one_of_color),
            (2 * self.stacked, lambda: "highest(blocks)"),
            (self.stacked, lambda: f"top({self.one_of_color()})"),
        )

    def place(self) -> str:
        """Somewhere that does not depend on the block."""
        return self.choose(
            (4 * (self.bins == 1), lambda: "first(bins)"),
            (4 * (self.pads == 1), lambda: "first(pads)"),
            (self.bins > 1, lambda: f"first(bins where color == {self.color()})"),
            (self.pads > 1, lambda: f"first(pads where color == {self.color()})"),
            (self.pads > 1, lambda: "first(pads where clear)"),
            (2 * (self.start != "loose"), lambda: "table"),
            (0.5, self.one_of_color),
            (0.5, lambda: _LARGEST),
        )

    def target(self) -> str:
        sign = self.either("==", "==", "==", "!=")
        return self.choose(
            (3, self.place),
            (4 * (self.bins > 1), lambda: f"first(bins where color {sign} block.color)"),
            (3 * (self.pads > 1), lambda: f"first(pads where color {sign} block.color)"),
            (0.2, lambda: "largest(blocks where color == block.color)"),
        )

    def destination(self) -> str:
        def arm(word: str, test: str, target: str) -> str:
            return f"{word}{test and ' '}{test}:\n    place({target})\n"

        def own_place(word: str) -> str:
            own = f"{'pads' if self.pads else 'bins'} where color == block.color"
            return arm(word, f"any({own})", f"first({own})")

        def tested(word: str) -> str:
            return arm(word, self.test("block."), self.target())

        def case(word: str) -> str:
            return self.choose((1, lambda: own_place(word)), (3, lambda: tested(word)))

        return self.choose(
            (6, lambda: f"place({self.target()})\n"),
            (3, lambda: case("if") + arm("else", "", self.target())),
            (1, lambda: case("if") + case("elif") + arm("else", "", self.target())),
        )

    def scene_condition(self) -> str:
        def optional_bin() -> str:
            self.setting = replace(self.setting, bins=(0, 1))
            return "any(bins)"

        return self.choose(
            (3, lambda: f"any(blocks where color == {self.color()})"),
            (self.bins == 1, optional_bin),
            (1, lambda: f"any(blocks where color == {self.color_model()}.color)"),
            (0.5, lambda: f"{self.extreme()}(blocks).color == {self.color()}"),
        )


_LARGEST, _SMALLEST = "largest(blocks)", "smallest(blocks)"


def _move(block: str, target: str) -> str:
    return f"pick({block})\nplace({target})\n"


def _indented(text: str) -> str:
    return indent(text, "    ")
