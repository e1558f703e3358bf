"""A pick that comes in from the side, as a stand-in for a user's own skill."""

import numpy as np

from ..skills import scripted
from ..skills.encoding import turned
from ..skills.protocol import Command, Observation

SIGHT = (0.05, 0.15)  # how far ahead of the fingers it can see a block
FIELD_OF_VIEW = 0.6  # radians to each side
HIGHEST = 0.05  # from further above the block, it looks over it


def side_pick(seen: Observation) -> Command:
    """Line up behind the block, slide the fingers around it, and lift it.

    It looks ahead along the hand's x axis, and gives up unless it starts with the block in sight.
    """
    cos, sin = np.cos(seen.goal[:, 3]), np.sin(seen.goal[:, 3])
    x, y, z, turn = (seen.goal - seen.start).T
    ahead, aside = turned(x, y, cos, -sin)
    in_range = (SIGHT[0] < ahead) & (np.hypot(x, y) < SIGHT[1]) & (-z < HIGHEST)
    in_sight = in_range & (np.abs(np.arctan2(aside, ahead) + turn) < FIELD_OF_VIEW)

    x, y, z, turn = (seen.goal - seen.hand).T
    ahead, aside = turned(x, y, cos, -sin)
    askew = np.abs(aside) + np.abs(z) + scripted.TURN_RADIUS * np.abs(turn)
    behind = np.clip(10 * (askew - 0.005), 0, np.maximum(ahead, 0))
    sliding = np.column_stack(
        [*turned(ahead - behind, aside, cos, sin), z, turn, seen.goal_opening]
    )
    grasping = scripted.pick(seen)
    around = (np.abs(ahead) < 0.004) | (seen.grip < seen.size / 2)
    action = np.where(around[:, None], grasping.action, sliding)
    action[~in_sight, :4] = 0
    return Command(action, (around & grasping.done) | ~in_sight)
