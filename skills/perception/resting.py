"""What a network needs to know, to score each thing that a block might rest on or be held by."""

import numpy as np

from ...envs.tabletop.kinematics import Array, Indices
from ...envs.tabletop.scene import BIN_WALL_HEIGHT, KINDS, Scene
from ...envs.tabletop.support import HAND, NOTHING
from ...envs.tabletop.vocabulary import TABLE
from .tracking import LEAST_SPREAD, squashed

FEATURES = 17
IMPOSSIBLE = -1e4  # the score of a support that geometry rules out
THIN = 0.02  # metres: the networks learned from cubes that are at least this high

_BLOCK, _BIN = KINDS.index("block"), KINDS.index("bin")
_TABLE, _HAND = len(KINDS), len(KINDS) + 1


def candidates(scene: Scene) -> Indices:
    """The supports that are scored, and last NOTHING, whose score is always 0."""
    return np.array([*range(len(scene.objects)), TABLE, HAND, NOTHING])


def grasped_height(extents: Array) -> Array:
    """The height of the cube that the hand would hold as high as it does a block of `extents`."""
    height = extents[..., 2]
    return np.where(height == extents[..., 0], height, np.maximum(height, THIN))


def support_features(
    scene: Scene, poses: Array, spreads: Array, hand: Array, opening: float, grip: float
) -> tuple[Array, Array]:
    """(blocks, objects + 2, FEATURES), and what to add to each score: 0 or `IMPOSSIBLE`.

    `poses` is (objects, 4), and `spreads` (objects,) their standard deviations.
    """
    things = scene.objects  # to rest on, an obstacle is as good as a block
    kinds = np.array(
        [*(_BLOCK if o.is_solid else KINDS.index(o.kind) for o in things), _TABLE, _HAND]
    )
    extents = np.array([*(thing.extents for thing in things), (0, 0, 0), (0, 0, 0)])
    boxes = [not o.is_round and bool(o.sides or o.kind != "block") for o in things]
    places = np.vstack([poses, np.zeros(4), hand])
    blocks = np.flatnonzero([thing.kind == "block" for thing in things])
    is_block, is_hand = kinds == _BLOCK, kinds == _HAND
    length, width, height = extents[blocks].T[..., None]
    size = np.where(abs(length - opening) < abs(width - opening), length, width)
    dx, dy, dz = (places[blocks, None, :3] - places[:, :3]).transpose(2, 0, 1)
    cos, sin = np.cos(places[:, 3]), np.sin(places[:, 3])
    along, across = abs(cos * dx + sin * dy), abs(cos * dy - sin * dx)
    margin = np.where(
        [*boxes, False, False],
        np.minimum(extents[:, 0] / 2 - along, extents[:, 1] / 2 - across),
        np.where(is_hand, size, extents[:, 0]) / 2 - np.hypot(dx, dy),
    )
    margin[:, kinds == _TABLE] = 1.0
    # Among thin plates, a gap of a few millimetres is a whole layer.
    thinnest = min([THIN, *(thing.height for thing in things if thing.sides)])
    below = (dz - height / 2 - is_block * extents[:, 2] / 2) * np.where(
        kinds == _BIN, 1, THIN / thinnest
    )
    gap = np.where(is_hand, abs(dz) - grasped_height(extents[blocks])[:, None] / 2, below)
    own = np.append(spreads, (0.0, 0.0))
    spread = np.hypot(own[blocks, None], own) + LEAST_SPREAD
    features = [
        *(kinds == kind for kind in range(_HAND + 1)),
        *(squashed(margin, scale) for scale in (0.002, 0.015, 3 * spread)),
        *(squashed(gap, scale) for scale in (0.003, 0.015)),
        squashed(abs(gap) - 0.006, 3 * spread),
        squashed(gap - BIN_WALL_HEIGHT, 0.015) * (kinds == _BIN),
        squashed(spread, 0.002),
        squashed(size - 0.04, 0.02),
        *(squashed(x, 0.004) * is_hand for x in (opening - size, grip - opening)),
        squashed(opening - 0.6 * size, 0.004) * is_hand,
    ]
    # A block rests only on a lower one, so no scores can make a stack that stands on itself.
    ruled_out = IMPOSSIBLE * (is_block & (dz <= 0))
    return np.stack(np.broadcast_arrays(*features), axis=-1), ruled_out
