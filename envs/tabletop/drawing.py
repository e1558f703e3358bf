"""A scene in words, and as a drawing for notebooks. It needs neither MuJoCo nor numba."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape

from .scene import COLORS, Scene, SceneObject
from .support import HAND, supports
from .vocabulary import TABLE

_PIXELS_PER_M = 500
_VIEW = "-450 150 900 650"  # in mm, as seen from across the table: y to the right, x downward


def whereabouts(scene: Scene, support: Iterable[int]) -> dict[str, str]:
    """For each block, such words as "on b2" or "in tray". `support` is as `supports` gives it."""

    def words(under: int) -> str:
        if under < 0:
            return {TABLE: "on the table", HAND: "in hand"}.get(
                under, "resting squarely on nothing"
            )
        return f"{'in' if scene.objects[under].kind == 'bin' else 'on'} {scene.names[under]}"

    pairs = zip(scene.objects, support, strict=True)
    return {thing.name: words(int(under)) for thing, under in pairs if thing.kind == "block"}


def describe(scene: Scene, support: Iterable[int] | None = None) -> dict[str, str]:
    """For each object, such words as "red block, 0.04 m, on b2"."""
    places = whereabouts(scene, supports(scene.objects) if support is None else support)
    return {
        x.name: ", ".join(
            filter(None, (f"{x.color} {x.kind}", f"{x.size:g} m", places.get(x.name)))
        )
        for x in scene.objects
    }


def html_of(scene: Scene, poses: Sequence[Sequence[float]] | None = None) -> str:
    """The table from above, beside a list of what is where. `poses` are x, y, z and yaw."""
    if poses is not None:
        pairs = zip(scene.objects, poses, strict=True)
        moved = (replace(thing, position=(x, y, z), yaw=yaw) for thing, (x, y, z, yaw) in pairs)
        scene = replace(scene, objects=tuple(moved))
    words = describe(scene)
    lowest_first = sorted(scene.objects, key=lambda thing: thing.position[2])
    shapes = "".join(_shape(thing, words[thing.name]) for thing in lowest_first)
    lines = "\n".join(f"<b>{escape(name)}</b>: {escape(text)}" for name, text in words.items())
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
        f'<svg width="{0.9 * _PIXELS_PER_M:g}" viewBox="{_VIEW}" role="img" '
        f'aria-label="{escape(scene.source)}, from above" '
        'style="background:#d8d4cb;max-width:100%">'
        f'<text x="0" y="180" text-anchor="middle" font-size="26" fill="#444">↑ arm</text>'
        f"{shapes}</svg><pre>{lines}</pre></div>"
    )


def _shape(thing: SceneObject, words: str) -> str:
    (x, y, _), (length, width, _) = (
        [1000 * v for v in part] for part in (thing.position, thing.extents)
    )
    color = thing.color if thing.color in COLORS else "silver"  # ours are CSS's too
    paint = {
        "bin": f'fill="{color}" fill-opacity="0.15" stroke="{color}" stroke-width="8"',
        "pad": f'fill="{color}" fill-opacity="0.55"',
    }.get(thing.kind, f'fill="{color}" stroke="#222" stroke-width="2"')
    return (
        f'<rect x="{-width / 2:.1f}" y="{-length / 2:.1f}" width="{width:.1f}" '
        f'height="{length:.1f}" rx="{thing.is_round * width / 2:.1f}" {paint} '
        f'transform="translate({y:.1f} {x:.1f}) rotate({-math.degrees(thing.yaw):.1f})">'
        f"<title>{escape(thing.name)}: {escape(words)}</title></rect>"
    )
