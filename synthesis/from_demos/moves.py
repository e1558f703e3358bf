"""What a demo shows, in the twin's terms: a scene, and the moves made in it."""

from collections.abc import MutableSequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ...dsl.vocabulary import Vocabulary
from ...envs.tabletop.scene import Scene
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.vocabulary import TABLE, TABLETOP

Way = Literal["place", "push", "reach"]


@dataclass(frozen=True)
class Move:
    """Objects are indices into the scene. A reach has what it reaches for as both of them."""

    block: int
    support: int  # the bin, pad or block that it ends in or on, or TABLE
    time: float = 0.0  # seconds, while it is under way
    way: Way = "place"  # which follows a pick

    def apply(self, supports: MutableSequence[int]) -> None:
        if self.way != "reach":
            supports[self.block] = self.support

    def describe(self, scene: Scene) -> str:
        def named(index: int) -> str:
            if index == TABLE:
                return "the table"
            thing = scene.objects[index]
            said = thing.color in thing.name.casefold()
            return thing.name if said else f"{thing.color} {thing.kind} {thing.name}"

        if self.way == "reach":
            return f"reaches for {named(self.block)}"
        into = self.support != TABLE and scene.objects[self.support].kind == "bin"
        verb = "pushes" if self.way == "push" else "puts"
        return f"{verb} {named(self.block)} {'into' if into else 'onto'} {named(self.support)}"


@dataclass(frozen=True)
class Segmentation:
    scene: Scene  # as the demo starts; its `source` is the demo's
    supports: tuple[int, ...]  # what each object rests on then
    moves: tuple[Move, ...]
    remarks: tuple[str, ...] = ()  # the flaws that were mended to read the demo this way
    vocabulary: Vocabulary = field(default=TABLETOP, repr=False, compare=False)  # to explain it in

    def twin(self, moves: int = 0) -> Twin:
        """The state after so many of the moves."""
        twin = Twin(self.scene)
        twin.support[:] = self.supports_after(moves)
        return twin

    def supports_after(self, moves: int) -> list[int]:
        supports = list(self.supports)
        for move in self.moves[:moves]:
            move.apply(supports)
        return supports

    def renumbered(self, order: list[int]) -> "Segmentation":
        """The same demo, with its objects listed in `order`."""
        new = {old: number for number, old in enumerate(order)}
        return Segmentation(
            replace(self.scene, objects=tuple(self.scene.objects[old] for old in order)),
            tuple(new.get(self.supports[old], self.supports[old]) for old in order),
            tuple(
                replace(m, block=new[m.block], support=new.get(m.support, TABLE))
                for m in self.moves
            ),
            self.remarks,
            self.vocabulary,
        )

    def listing(self) -> str:
        """The moves and the remarks, a line each, under the demo's name."""
        moves = [
            f"{number:4}  {move.time:6.1f} s  {move.describe(self.scene)}"
            for number, move in enumerate(self.moves, start=1)
        ]
        remarks = [f"  note: {remark}" for remark in self.remarks]
        return "\n".join([self.scene.source, *(moves or ["  no moves"]), *remarks])

    def record(self) -> dict[str, object]:
        """The same, for JSON. A move to the table has no `target`."""
        names = self.scene.names
        moves = [
            {"time": round(float(move.time), 3), "action": move.way, "object": names[move.block]}
            | {"target": None if move.support == TABLE else names[move.support]}
            for move in self.moves
        ]
        return {"demo": self.scene.source, "moves": moves, "remarks": self.remarks}

    def without_reaches(self) -> "Segmentation":
        return replace(self, moves=tuple(move for move in self.moves if move.way != "reach"))
