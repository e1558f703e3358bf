"""The reference modules: hand-written, and stateless functions of what they observe."""

import numpy as np

from ..envs.tabletop.control import ACTION_SIZE, MAX_MOVE, MAX_TURN
from ..envs.tabletop.kinematics import Array
from .protocol import HOVER, STANDOFF, Command, Detections, Flags, Observation

TURN_RADIUS = 0.04  # turns an error of yaw into one of distance, at about a finger's offset
WITHDRAWAL = 0.015  # a skill ends this far above its goal
PUSH_MOVE = 0.025  # a step of a stroke, while the block slides freely
GENTLY = 0.65  # of the way down in one step: an arm that acts late must not overshoot


def pick(seen: Observation) -> Command:
    """Come down around the block, close the fingers, and lift it off its support."""
    height = seen.hand[:, 2] - seen.goal[:, 2]
    miss = _miss(seen)
    squeezing = seen.grip < seen.size / 2
    closing = (height < np.where(squeezing, 0.008, 0.004)) & (miss < np.where(squeezing, 1, 0.004))
    too_narrow = np.maximum(seen.goal_opening - 0.004 - seen.opening, 0)
    descent = np.where(closing, 0.0, _funnel(miss + too_narrow))
    action = _towards(seen, np.where(seen.holding, 2 * WITHDRAWAL, descent))
    action[:, 4] = np.where(closing | seen.holding, 0.0, seen.goal_opening)
    closed_on_nothing = closing & (seen.opening < seen.size / 2)
    return Command(action, (seen.holding & (height > WITHDRAWAL / 3)) | closed_on_nothing)


def place(seen: Observation) -> Command:
    """Lower the block onto its support, let go, and start upwards."""
    height = seen.hand[:, 2] - seen.goal[:, 2]
    miss = _miss(seen)
    landed = (height < 0.002) & (miss < 0.003)
    loose = seen.opening > (seen.size + seen.goal_opening) / 2
    released = ~seen.holding & loose
    action = _towards(seen, np.where(released, 2 * WITHDRAWAL, _funnel(miss) * seen.holding))
    action[:, 2] *= np.where(seen.holding, GENTLY, 1.0)
    action[:, 4] = np.where(landed | ~seen.holding, seen.goal_opening, 0.0)
    return Command(action, released & (height > WITHDRAWAL / 3))


def push(seen: Observation) -> Command:
    """Come down behind the block, slide it along the stroke, and back off."""
    heading, height = seen.heading, seen.hand[:, 2] - seen.goal[:, 2]
    progress = ((seen.hand - seen.goal)[:, :2] * heading).sum(axis=1)
    to_go = np.hypot(*seen.stroke.T) + STANDOFF - progress
    under_way = (progress > 0.01) & (height < 0.025)
    down = np.maximum(np.clip((0.012 - height) / 0.006, 0, 1), under_way)
    # A tilted block falls back a little as the fingers leave, which must not call them back.
    leaving = (seen.speed < -0.015) & (progress > 0.01)
    arrived = (down > 0) & (seen.to_slide < np.where(leaving, 0.012, 0.004))
    # A block that grips the table wedges under the fingers. Easing them upwards frees it.
    stalled = down * ~arrived * (progress > 0.005) * np.clip(1 - np.abs(seen.speed) / 0.1, 0, 1)
    forward = np.minimum(0.5 * seen.to_slide + 0.004, PUSH_MOVE) + 0.006 * stalled
    goal = seen.goal.copy()
    goal[:, :2] += heading * (down * (progress + np.where(arrived, -0.012, forward)))[:, None]
    wanted = np.where(down > 0, 0.015 * stalled, _funnel(_miss(seen)))
    action = _towards(seen._replace(goal=goal), wanted)
    action[:, 2] *= np.where(down > 0, 1.0, GENTLY)
    action[:, 4] = seen.goal_opening
    # Fingers that went up while they still touch the block would fling it.
    clear = to_go - seen.to_slide > 0.014
    return Command(action, (arrived & clear) | ((down > 0) & (to_go < 0)))


def reach(seen: Observation) -> Command:
    """Come down to the goal."""
    miss = _miss(seen)
    action = _towards(seen, _funnel(miss))
    action[:, 2] *= GENTLY
    action[:, 4] = seen.goal_opening
    return Command(action, (miss < 0.003) & (np.abs(seen.hand[:, 2] - seen.goal[:, 2]) < 0.002))


def transition(seen: Observation) -> Command:
    """Go up until the way is clear, across, and down to hover above the goal."""
    height = seen.hand[:, 2] - seen.goal[:, 2]
    miss = _miss(seen)
    cruise = np.maximum(seen.travel_z - seen.goal[:, 2], HOVER)
    wanted = HOVER + (cruise - HOVER) * np.clip((miss - 0.01) / 0.02, 0, 1)
    beside_start = np.hypot(*(seen.hand - seen.start)[:, :2].T) < 0.02
    rising = beside_start & (height < wanted - 0.015)
    action = _towards(seen, wanted + 0.02 * rising, rising)
    # Fingers that opened wider while they are down among other things would push them.
    action[:, 4] = np.where(rising | seen.holding, seen.grip, seen.goal_opening)
    return Command(action, (miss < 0.02) & (np.abs(height - HOVER) < 0.03))


def hold(seen: Observation) -> Command:
    """Keep the hand at its goal for as long as the call lasts."""
    action = _towards(seen, np.zeros(len(seen.hand)))
    action[:, 4] = seen.goal_opening
    return Command(action, np.zeros(len(action), bool))


def ground_truth(detections: Detections) -> Array:
    """The rollout loop gives the reference the true poses, whatever the camera sees."""
    return detections.poses


def latest_detections(detections: Detections) -> Array:
    return detections.poses


def _miss(seen: Observation) -> Array:
    """How far the hand is from the vertical through its goal, yaw included."""
    dx, dy, _, turn = (seen.goal - seen.hand).T
    return np.sqrt(dx * dx + dy * dy + (TURN_RADIUS * turn) ** 2)


def _funnel(miss: Array) -> Array:
    """The height above the goal to come down to, which is 0 only once the hand is centred."""
    return np.clip(8 * (miss - 0.004), 0, HOVER)


def _towards(seen: Observation, height: Array, stay: Flags | None = None) -> Array:
    """An action that heads for `height` above the goal, straight over the start where `stay`."""
    target = seen.goal.copy() if stay is None else np.where(stay[:, None], seen.start, seen.goal)
    target[:, 2] = seen.goal[:, 2] + height
    action = np.zeros((len(target), ACTION_SIZE))
    move = target - seen.hand
    longest = np.abs(move[:, :2]).max(axis=1, keepdims=True)
    action[:, :2] = move[:, :2] * (MAX_MOVE / np.maximum(longest, MAX_MOVE))
    action[:, 2] = np.clip(move[:, 2], -MAX_MOVE, MAX_MOVE)
    action[:, 3] = np.clip(move[:, 3], -MAX_TURN, MAX_TURN)
    return action
