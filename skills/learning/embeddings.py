"""Do the modes separate in the space of task embeddings? A figure and a picture."""

from collections.abc import Sequence

import numpy as np

from ...files import StrPath
from ...pictures import picture


def separation(embeddings: np.ndarray, modes: np.ndarray) -> float:
    """The share of tasks whose nearest other task, by `embeddings` (tasks, n), is of their mode."""
    squares = np.square(embeddings).sum(1)
    distances = squares - 2 * embeddings @ embeddings.T  # squared, less a constant per row
    np.fill_diagonal(distances, np.inf)
    return float((modes[distances.argmin(1)] == modes).mean())


def plot_embeddings(
    path: StrPath, embeddings: np.ndarray, modes: np.ndarray, names: Sequence[str], title: str
) -> None:
    """Draw `embeddings` (tasks, n), coloured by `modes` (tasks,), which indexes `names`."""
    with picture(path, (10, 4.6)) as figure:
        centred = embeddings - embeddings.mean(0)
        views = {
            "Principal axes (blind to the modes)": _principal_axes(centred),
            "Axes that part the modes best": _discriminant_axes(centred, modes),
        }
        for axes, (label, directions) in zip(figure.subplots(1, 2), views.items(), strict=True):
            points = centred @ directions
            for mode, name in enumerate(names):
                axes.scatter(*points[modes == mode].T, s=7, alpha=0.6, linewidths=0, label=name)
            axes.set(title=label, xticks=[], yticks=[])
        figure.legend(handles=figure.axes[0].collections, loc="outside right center", markerscale=3)
        figure.suptitle(title)


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    return np.linalg.svd(centred, full_matrices=False).Vh[:2].T


def _discriminant_axes(centred: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """Fisher's: the principal axes once the spread within the modes is made round."""
    within = centred.astype(float)
    for mode in np.unique(modes):
        within[modes == mode] -= centred[modes == mode].mean(0)
    _, spreads, directions = np.linalg.svd(within, full_matrices=False)
    whitening = directions.T / (spreads + 1e-3 * spreads[0] + 1e-12)
    return whitening @ _principal_axes(centred @ whitening)
