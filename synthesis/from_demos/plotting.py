"""Draw the moves that were found in a demo over its tracks."""

from typing import Any

import numpy as np

from ...envs.tabletop.demo import Demo
from ...errors import import_extra
from ...files import StrPath
from ...pictures import picture
from .mending import mended
from .moves import Segmentation
from .rests import tracking_noise

MAX_LABELLED = 20
_DASHES = ("-", "--", ":", "-.")


def plot_moves(demo: Demo, shown: Segmentation, path: StrPath) -> None:
    """The table from above, and the blocks' heights in time. Numbers are those of the moves."""
    with picture(path, (12, 5)) as figure:
        above, heights = figure.subplots(1, 2, width_ratios=(2, 3))
        demo, _ = mended(demo, tracking_noise(demo))
        colors, lines, names = [], [], []
        for thing, track in zip(shown.scene.objects, demo.tracks, strict=True):
            color = _ink(thing.color)
            (x, y, _), (length, width, _) = thing.position, thing.extents
            corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length, width) / 2 + (x, y)
            above.fill(*corners.T, color=color, alpha=0.7 if thing.kind == "block" else 0.2)
            if thing.kind == "block":
                style = {"color": color, "linestyle": _DASHES[colors.count(color) % len(_DASHES)]}
                above.plot(*track.positions[:, :2].T, linewidth=1, **style)
                lines += heights.plot(track.times, track.positions[:, 2], linewidth=1.3, **style)
                colors.append(color)
                names.append(thing.name)
            else:
                above.text(x, y + width / 2, thing.name, va="bottom", ha="center", parse_math=False)
        for number, move in enumerate(shown.moves, start=1):
            track = demo.tracks[move.block]
            x, y, z = (np.interp(move.time, track.times, axis) for axis in track.positions.T)
            _badge(above, x, y, number)
            _badge(heights, move.time, z, number)
        above.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", title="From above")
        heights.set(xlabel="time (s)", ylabel="z (m)", title="Heights of the blocks")
        legend = figure.legend(
            lines[:MAX_LABELLED], names[:MAX_LABELLED], loc="outside right upper"
        )
        for text in (*legend.get_texts(), figure.suptitle(demo.source)):
            text.set_parse_math(False)


def _ink(color: str) -> str:
    known = import_extra("matplotlib.colors", "plot").is_color_like(color)
    return {"white": "silver", "yellow": "gold"}.get(color, color if known else "gray")


def _badge(axes: Any, x: float, y: float, number: int) -> None:
    box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": "black"}
    axes.text(x, y, str(number), ha="center", va="center", fontsize=8, bbox=box)
