"""Few-shot classification tasks, drawn from sets of images."""

from collections.abc import Sequence

import numpy as np

from .image_sets import SIDE

WAYS = 5


def draw_images(
    rng: np.random.Generator, sets: Sequence[np.ndarray], modes: np.ndarray, per_class: int
) -> np.ndarray:
    """Distinct images (tasks, per_class, WAYS, SIDE, SIDE) of WAYS classes of each task's set.

    `sets` are each (classes, images, SIDE, SIDE), and `modes` (tasks,) indexes them.
    """
    drawn = np.empty((len(modes), per_class, WAYS, SIDE, SIDE), np.float32)
    for task, mode in enumerate(modes):
        images = sets[mode]
        classes = rng.choice(len(images), WAYS, replace=False)
        picks = rng.random((images.shape[1], WAYS)).argpartition(per_class - 1, axis=0)
        drawn[task] = images[classes, picks[:per_class]]
    return drawn


def turned_and_mirrored(images: np.ndarray) -> np.ndarray:
    """Eight times the classes of `images` (classes, images, SIDE, SIDE), to train on."""
    turned = np.concatenate([np.rot90(images, turns, axes=(2, 3)) for turns in range(4)])
    return np.concatenate([turned, turned[..., ::-1]])


def spliced(images: np.ndarray) -> np.ndarray:
    """A class for each pair of classes: the top half of one above the bottom half of the other."""
    top = np.arange(SIDE)[:, None] < SIDE // 2
    pairs = np.where(top, images[:, None], images[None, :])
    return pairs.reshape(-1, *images.shape[1:])
