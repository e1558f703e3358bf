"""What a network needs to know, to score each thing that a block might rest on or be held by."""

import numpy as np

from ...envs.tabletop.kinematics import Array, Indices
from ...envs.tabletop.scene import BIN_WALL_HEIGHT, KINDS, Scene
from ...envs.tabletop.support import HAND, NOTHING
from ...envs.tabletop.vocabulary import TABLE
from .tracking import LEAST_SPREAD, squashed

FEATURES = 17
IMPOSSIBLE = -1e4  # the score of a support that geometry rules out

_BLOCK, _BIN = KINDS.index("block"), KINDS.index("bin")
_TABLE, _HAND = len(KINDS), len(KINDS) + 1


def candidates(scene: Scene) -> Indices:
    """The supports that are scored, and last NOTHING, whose score is always 0."""
    return np.array([*range(len(scene.objects)), TABLE, HAND, NOTHING])


def support_features(
    scene: Scene, poses: Array, spreads: Array, hand: Array, opening: float, grip: float
) -> tuple[Array, Array]:
    """(blocks, objects + 2, FEATURES), and what to add to each score: 0 or `IMPOSSIBLE`.

    `poses` is (objects, 4), and `spreads` (objects,) their standard deviations.
    """
    kinds = np.array([*(KINDS.index(thing.kind) for thing in scene.objects), _TABLE, _HAND])
    sizes = np.array([*(thing.size for thing in scene.objects), 0.0, 0.0])
    places = np.vstack([poses, np.zeros(4), hand])
    blocks = np.flatnonzero(kinds == _BLOCK)
    size, is_block, is_hand = sizes[blocks, None], kinds == _BLOCK, kinds == _HAND
    dx, dy, dz = (places[blocks, None, :3] - places[:, :3]).transpose(2, 0, 1)
    cos, sin = np.cos(places[:, 3]), np.sin(places[:, 3])
    square = np.maximum(abs(cos * dx + sin * dy), abs(cos * dy - sin * dx))
    margin = np.where(is_hand, size, sizes) / 2 - np.where(
        is_block | is_hand, np.hypot(dx, dy), square
    )
    margin[:, kinds == _TABLE] = 1.0
    gap = np.where(is_hand, abs(dz), dz) - size / 2 - is_block * sizes / 2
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
