"""Tabletop tasks for measuring synthesis: a demonstrator's program, and the scenes it is for.

The synthesizer sees only tracks of the arm doing each task. Its costs were tuned on other
tasks, some of them of the same kinds.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..dsl.program import Program
from ..envs.domains import parse_program
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import COLORS, Scene

Colors = Callable[[np.random.Generator, int], list[str]]  # for the blocks, the pads, then the bins

_SIX = COLORS[:6]


def _with(*sure: str, among: tuple[str, ...] = _SIX, then: tuple[str, ...] = ()) -> Colors:
    """Blocks of the `sure` colors and others from `among`, then places of the colors `then`."""

    def colors(rng: np.random.Generator, blocks: int) -> list[str]:
        drawn = [*sure, *rng.choice(among, blocks - len(sure)).tolist()]
        return [*rng.permutation(drawn).tolist(), *then]

    return colors


def _two_teams(rng: np.random.Generator, blocks: int) -> list[str]:
    pair = tuple(rng.choice(_SIX, 2, replace=False).tolist())
    return _with(*pair, among=pair, then=pair)(rng, blocks)


def _all_but(color: str) -> tuple[str, ...]:
    return tuple(other for other in _SIX if other != color)


def _move(source: str, target: str) -> str:
    return f"for block in {source}:\n    pick(block)\n    place({target})\n"


def _indented(text: str) -> str:
    return "".join(f"    {line}\n" for line in text.splitlines())


@dataclass(frozen=True, kw_only=True)
class Task:
    text: str
    colors: Colors = _with()  # noqa: RUF009 (a function, which nothing changes)
    pads: int = 0
    bins: int = 0
    stacked: bool = False  # the blocks start as one tower
    in_order: bool = False  # which block is at which level of a stack is part of the task

    @cached_property
    def program(self) -> Program:
        return parse_program(self.text)

    def scene(self, rng: np.random.Generator, blocks: int) -> Scene:
        """Blocks have sizes of their own, and objects are listed in any order."""
        sampler = SceneSampler(
            blocks=blocks, pads=self.pads, bins=self.bins, tower=blocks * self.stacked
        )
        scene = sampler(rng)
        while len({thing.size for thing in scene.objects[:blocks]}) < blocks:
            scene = sampler(rng)
        colors = [*self.colors(rng, blocks), *rng.choice(_SIX, self.pads + self.bins).tolist()]
        painted = [replace(o, color=c) for o, c in zip(scene.objects, colors, strict=False)]
        return replace(scene, objects=tuple(painted[i] for i in rng.permutation(len(painted))))


_BIN, _PAD = "first(bins)", "first(pads)"

TASKS = {
    "all-but-blue": Task(
        text=_move("blocks where color != blue", _BIN), colors=_with("blue", "red"), bins=1
    ),
    "neither-red-nor-green": Task(
        text=_move("blocks where color != red and color != green", _BIN),
        colors=_with("red", "green", "yellow"),
        bins=1,
    ),
    "larger-than-yellow": Task(
        text=_move("blocks where size > first(blocks where color == yellow).size", _BIN),
        colors=_with("yellow", among=_all_but("yellow")),
        bins=1,
    ),
    "tower-for-each-pad": Task(
        text="for pad in pads:\n"
        + _indented(_move("blocks where color == pad.color by size descending", "pad")),
        colors=_two_teams,
        pads=2,
        in_order=True,
    ),
    "smallest-for-each-bin": Task(
        text="for bin in bins:\n"
        + _indented("pick(smallest(blocks where color == bin.color))\nplace(bin)"),
        colors=_two_teams,
        bins=2,
    ),
    "green-out-then-tower": Task(
        text=_move("blocks where color == green", _BIN)
        + _move("blocks where color != green by size descending", _PAD),
        colors=_with("green", "red", "blue"),
        pads=1,
        bins=1,
        in_order=True,
    ),
    "largest-and-smallest": Task(
        text=f"pick(largest(blocks))\nplace({_PAD})\npick(smallest(blocks))\nplace({_BIN})",
        pads=1,
        bins=1,
    ),
    "bin-if-any-red": Task(
        text=f"if any(blocks where color == red):\n{_indented(_move('blocks', _BIN))}"
        f"else:\n    pick(largest(blocks))\n    place({_PAD})",
        pads=1,
        bins=1,
    ),
    "dig-out-blue": Task(
        text=_move("blocks where above(blocks where color == blue)", "table")
        + _move("blocks where color == blue", _PAD),
        colors=_with("blue", among=_all_but("blue")),
        pads=1,
        stacked=True,
    ),
    "dig-out-largest": Task(
        text=_move("blocks where above(largest(blocks))", _BIN)
        + f"pick(largest(blocks))\nplace({_PAD})",
        pads=1,
        bins=1,
        stacked=True,
    ),
    "rebuild-on-the-pad": Task(
        text="order = blocks by level\n" + _move("blocks", _BIN) + _move("order", _PAD),
        pads=1,
        bins=1,
        stacked=True,
        in_order=True,
    ),
    "unstack-to-other-bin": Task(
        text=_move("blocks", "first(bins where color != block.color)"),
        colors=_two_teams,
        bins=2,
        stacked=True,
    ),
}
