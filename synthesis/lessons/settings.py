"""The kinds of scene that a task is for, and random scenes of each kind."""

from dataclasses import dataclass
from random import Random
from typing import Literal

from ...envs.tabletop.sampling import BIN_SIZE, PAD_SIZE
from ...envs.tabletop.scene import COLORS, Kind
from ...envs.tabletop.support import NOTHING
from ...envs.tabletop.vocabulary import TABLE
from ..from_demos.moves import Segmentation
from ..from_demos.sketches import SIZES, sketch

PALETTE = COLORS[:6]

# How the blocks start: all loose, as one stack, as a few stacks, or some in a bin or on pads.
Start = Literal["loose", "tower", "stacks", "binned", "padded"]


@dataclass(frozen=True, kw_only=True)
class Setting:
    bins: tuple[int, ...] = (0,)  # each scene has one of these numbers of them
    pads: tuple[int, ...] = (0,)
    start: Start = "loose"
    named: tuple[str, ...] = ()  # colors that the task speaks of, which most scenes have

    def scene(self, rng: Random, blocks: int) -> Segmentation:
        """Blocks have sizes of their own. Objects are listed in any order, and have no place."""
        pads, bins = rng.choice(self.pads), rng.choice(self.bins)
        named = [color for color in self.named if rng.random() < 0.8]
        others = [color for color in rng.sample(PALETTE, 6) if color not in self.named]
        pad_colors, bin_colors = (
            ([*named, *others] if rng.random() < 0.5 else rng.sample(PALETTE, 6))[:count]
            for count in (pads, bins)
        )
        places = rng.choice([pad_colors or bin_colors, bin_colors or pad_colors])
        sure = [*dict.fromkeys(named + places * (rng.random() < 0.6))][:blocks]
        among = rng.choice([PALETTE, [*named, *others[:2]], others, places or PALETTE]) or PALETTE
        colors = rng.sample([*sure, *rng.choices(among, k=blocks - len(sure))], blocks)
        things: list[tuple[Kind, str, float]] = [
            *(("block", *pair) for pair in zip(colors, rng.sample(SIZES, blocks), strict=True)),
            *(("pad", color, PAD_SIZE) for color in pad_colors),
            *(("bin", color, BIN_SIZE) for color in bin_colors),
        ]
        supports = [*self._supports(rng, blocks, pads, bins), *[NOTHING] * (pads + bins)]
        return sketch(things, supports).renumbered(rng.sample(range(len(things)), len(things)))

    def _supports(self, rng: Random, blocks: int, pads: int, bins: int) -> list[int]:
        supports = [TABLE] * blocks
        if self.start == "tower":
            supports[1:] = range(blocks - 1)
        elif self.start == "stacks":
            for block in rng.sample(range(1, blocks), rng.randint(1, max(1, blocks - 2))):
                supports[block] = block - 1
        elif self.start == "binned" and bins:
            for block in range(rng.randint(1, min(4, blocks - 1))):
                supports[block] = blocks + pads + rng.randrange(bins)
        elif self.start == "padded" and pads:
            for block in range(rng.randint(1, min(pads, blocks - 1))):
                supports[block] = blocks + block
        return supports
