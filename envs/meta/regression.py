"""Few-shot regression over five kinds of function (Vuorio et al., 2019)."""

from typing import NamedTuple

import numpy as np

MODES = ("sine", "line", "quadratic", "tanh", "absolute")
X_LIMIT = 5.0
NOISE = 0.3  # standard deviation, on every y


class Points(NamedTuple):
    x: np.ndarray  # (tasks, points)
    y: np.ndarray  # (tasks, points)


def draw_points(rng: np.random.Generator, modes: np.ndarray, points: int) -> Points:
    """Noisy points of one new function per task. `modes` (tasks,) indexes `MODES`."""
    x = rng.uniform(-X_LIMIT, X_LIMIT, (len(modes), points))
    return Points(x, draw_functions(rng, modes, x) + rng.normal(0, NOISE, x.shape))


def draw_functions(rng: np.random.Generator, modes: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The exact values at `x` (tasks, points) of one new function per task."""
    column = (len(modes), 1)
    a, b, c = rng.uniform(-3, 3, (3, *column))
    amplitude, phase = rng.uniform(0.1, 5, column), rng.uniform(0, np.pi, column)
    curvature = rng.uniform(0.02, 0.15, column) * np.sign(a)
    functions = (
        amplitude * np.sin(x - phase),
        a * x + b,
        curvature * (x - c) ** 2 + b,
        a * np.tanh(x - c) + b,
        a * np.abs(x - c) + b,
    )
    return np.choose(modes[:, None], functions)
