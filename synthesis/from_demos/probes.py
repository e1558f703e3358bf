"""Scenes like the demos' but fuller, in which programs that agree on the demos may part."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from ...envs.tabletop.scene import COLORS, Kind
from ...envs.tabletop.vocabulary import TABLE
from .moves import Segmentation
from .sketches import SIZES, sketch

MOST_BLOCKS = 7  # a person has to set the scene up, and show the task in it
MOST_IN_BIN = 4


def probe(demos: Sequence[Segmentation], rng: Random) -> Segmentation:
    """It has the bins and pads of one demo, and blocks that stand as that demo's do."""
    model = rng.choice(demos)
    objects = model.scene.objects
    kept = [i for i, thing in enumerate(objects) if thing.kind in ("bin", "pad")][:MOST_BLOCKS]
    blocks = [i for i, thing in enumerate(objects) if thing.kind == "block"]
    kept += sorted(blocks, key=lambda i: objects[i].position[2])[:MOST_BLOCKS]
    places = sum(objects[index].kind != "block" for index in kept)
    supports = [model.supports[index] for index in kept]
    supports = [kept.index(x) if x in kept else min(x, TABLE) for x in supports]
    count = max(len(kept) - places, rng.choice((5, 6, 6, 6, MOST_BLOCKS, MOST_BLOCKS)))
    while len(supports) < places + count:
        under = supports[rng.randrange(places, len(kept))]
        while under >= places and under in supports:
            under = supports.index(under)
        is_bin = 0 <= under < places and objects[kept[under]].kind == "bin"
        has_room = under >= places or (is_bin and supports.count(under) < MOST_IN_BIN)
        supports.append(under if has_room else TABLE)
    colors = _colors([objects[index].color for index in kept], places, count, demos, rng)
    things: list[tuple[Kind, str, float]] = [
        *((objects[i].kind, colors[n], objects[i].size) for n, i in enumerate(kept[:places])),
        *(("block", *x) for x in zip(colors[places:], _sizes(count, demos, rng), strict=True)),
    ]
    drawn = sketch(things, supports).renumbered(rng.sample(range(len(things)), len(things)))
    return replace(drawn, scene=replace(drawn.scene, robot=model.scene.robot))


def _colors(
    given: list[str], places: int, count: int, demos: Sequence[Segmentation], rng: Random
) -> list[str]:
    """For the places, then for `count` blocks. A task may need some of the `given` colors once."""
    palette = sorted({*COLORS[:6], *(o.color for demo in demos for o in demo.scene.objects)})
    fixed, shown = given[:places], given[places:]
    among = rng.choice([shown, palette, [x for x in palette if x not in shown] or palette])
    among = among if rng.random() < 0.5 else rng.sample(among, min(len(among), 2))
    sure = rng.choice(
        [shown, [*dict.fromkeys(shown)], rng.sample(shown, rng.randrange(len(shown)))]
    )
    colors = [*fixed, *rng.sample([*sure, *rng.choices(among, k=count - len(sure))], count)]
    if rng.random() < 0.5:
        one, other = rng.choice(colors), rng.choice(palette)
        everywhere = rng.random() < 0.7
        swapped = [{one: other, other: one}.get(color, color) for color in colors]
        colors = swapped if everywhere else [*swapped[:places], *colors[places:]]
    return colors


def _sizes(count: int, demos: Sequence[Segmentation], rng: Random) -> list[float]:
    """If the demos' blocks are all of one size, there may be no others to be had."""
    shown = {o.size for demo in demos for o in demo.scene.objects if o.kind == "block"}
    return [*shown] * count if len(shown) == 1 else rng.sample(SIZES, count)
