"""A picture of a transition's proximity predictor, from above and from the side."""

from typing import Any

import numpy as np

from ...envs.tabletop.kinematics import Array
from ...envs.tabletop.scene import WORK_AREA
from ...files import StrPath
from ...pictures import picture
from ..protocol import Observation
from .learned import LearnedTransition
from .teacher import with_hands

BORDER = 0.1  # around the work area
HEIGHTS = np.linspace(0, 0.2, 21)  # above the goal
SPACING = 0.01


def plot_proximity(path: StrPath, transition: LearnedTransition, seen: Observation) -> Array:
    """Draw the first row of `seen`, with the hand at its goal's yaw.

    Returns where proximity is highest: x, y and z from the goal, and then the proximity.
    """
    with picture(path, (11, 4)) as figure:
        goal = seen.goal[0]
        xs, ys = (np.arange(low - BORDER, high + BORDER, SPACING) for low, high in WORK_AREA)
        grid = np.stack(np.meshgrid(xs, ys, goal[2] + HEIGHTS, goal[3], indexing="ij"), axis=-1)
        values = np.array(
            [transition.proximity(with_hands(seen, 0, slab.reshape(-1, 4))) for slab in grid]
        ).reshape(grid.shape[:3])
        peak = np.unravel_index(values.argmax(), values.shape)
        best = grid[peak][0]

        above, side = figure.subplots(1, 2, width_ratios=(len(ys), len(xs)))
        colors = {"vmin": 0, "vmax": 1, "rasterized": True}
        mesh = above.pcolormesh(ys, xs, values[:, :, peak[2]], **colors)
        above.set(title=f"From above, at z = {best[2]:.2f}", xlabel="y (m)", ylabel="x (m)")
        above.invert_xaxis()  # as seen from the arm's base
        side.pcolormesh(xs, goal[2] + HEIGHTS, values[:, peak[1]].T, **colors)
        side.set(title=f"From the side, at y = {best[1]:.2f}", xlabel="x (m)", ylabel="z (m)")
        _draw_objects(above, seen)
        for axes, (across, up) in ((above, (1, 0)), (side, (0, 2))):
            axes.plot(goal[across], goal[up], "r+", clip_on=False, label="the skill's goal")
            axes.plot(best[across], best[up], "k*", clip_on=False, label="highest proximity")
            axes.set_aspect("equal")
        above.legend(loc="best")
        figure.colorbar(mesh, ax=side, label="proximity")
        figure.suptitle(f"Proximity to a start from which {transition.skill} succeeds")
    return np.append((best - goal)[:3], values[peak])


def _draw_objects(axes: Any, seen: Observation) -> None:
    for (x, y, _, yaw), size in zip(seen.poses[0], seen.sizes[0], strict=True):
        corners, radius = yaw + np.pi / 4 + np.arange(5) * np.pi / 2, size / np.sqrt(2)
        axes.plot(y + radius * np.sin(corners), x + radius * np.cos(corners), "w", linewidth=1)
