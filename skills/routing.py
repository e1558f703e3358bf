"""Find a way for the whole arm past fixed obstacles: over them if it can, or else round them."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from ..envs.tabletop.collisions import SIGHT
from ..envs.tabletop.kinematics import Array, can_reach
from ..envs.tabletop.robot import WRIST_TURN
from .protocol import HOVER, Goal
from .workspace import HEADROOM, Infeasible, Workspace

MARGINS = (0.02, 0.008)  # around the arm on its way, roomiest first
GRAZE = -0.002  # the gap that will do right where the way starts and ends
STEP = 0.012  # between the poses that are checked
BESIDE = 0.07  # a tall block this near either end of the way calls for care
CLIMB_STEP, HIGHEST = 0.04, 0.8
SAMPLES, STRIDE = 400, 0.12  # of the search for a way round
METRIC = np.array([1, 1, 1, 0.12])  # a turn counts as the distance that the palm's end moves


def plan_route(space: Workspace, goal: Goal) -> list[Array]:
    """Poses to join by straight lines, up to where the skill starts.

    There are none if no obstacle and no tall block is near the ways that a transition might take.
    """
    if not space.fixed or (router := _Router(space, goal)).is_open():
        return _among_tall_blocks(space, goal)
    for margin in MARGINS:
        router.margin = margin
        if route := next(filter(router.is_clear, router.over()), None) or router.round():
            return router.straightened(route)
    names = " and ".join(space.scene.objects[index].name for index in sorted(router.blockers))
    raise Infeasible(
        f"there is no way for the arm to get there: {names or 'an obstacle'} "
        f"{'are' if len(router.blockers) > 1 else 'is'} in the way"
    )


def _among_tall_blocks(space: Workspace, goal: Goal) -> list[Array]:
    """Straight up, across and straight down, since the least brush would topple one."""
    ends = space.hand, _hover(space, goal)
    tall = [
        space.poses[index, :2]
        for index, thing in enumerate(space.scene.objects)
        if thing.is_tall and index != goal.block
    ]
    if not any(math.dist(spot, end[:2]) < BESIDE for spot in tall for end in ends):
        return []
    corners = [np.array([x, y, max(goal.travel_z, ends[1][2]), yaw]) for x, y, _, yaw in ends]
    return [*corners, ends[1]] if all(can_reach(space.robot.chain, x) for x in corners) else []


def _hover(space: Workspace, goal: Goal) -> Array:
    """The hand's pose where the skill starts."""
    return np.add(goal.pose, (0, 0, HOVER + goal.carried * space.grasp_height, 0))


class _Router:
    def __init__(self, space: Workspace, goal: Goal) -> None:
        self.margin, self.blockers = MARGINS[0], set[int]()
        self._space, self._travel_z = space, goal.travel_z
        self._probe = space.probe(space.opening, loaded=goal.carried)
        self._end = _hover(space, goal)
        # The fingers are still down around what they last handled.
        lifted = np.add(space.hand, (0, 0, HOVER, 0))
        self._start = lifted if self._fits(lifted, GRAZE) else space.hand

    def is_open(self) -> bool:
        """Whether obstacles keep well off the upright plane between the hand and the goal."""
        hand, end = self._space.hand, self._end
        low, high = min(hand[2], end[2]), max(hand[2], end[2], self._travel_z) + HEADROOM
        heights = np.linspace(low, high, 2 + int((high - low) / SIGHT))
        spots = np.linspace(hand[:2], end[:2], 2 + int(math.dist(hand[:2], end[:2]) / SIGHT))
        for z, spot, yaw in itertools.product(heights, spots, (hand[3], end[3])):
            gaps = self._probe.gaps(np.array([*spot, z, yaw]))
            if gaps is not None and gaps[self._space.fixed].min() < SIGHT:
                return False
        return True

    def over(self) -> Iterator[list[Array]]:
        """Up, across and down, ever higher."""
        start, end = self._start, self._end
        for z in np.arange(max(start[2], end[2]), HIGHEST, CLIMB_STEP):
            up, across = (np.array([*pose[:2], z, pose[3]]) for pose in (start, end))
            if not (self._fits(up) and self._fits(across)):
                return
            yield [start, up, across, end]

    def round(self) -> list[Array] | None:
        """By growing a tree of straight moves from each end until they meet (RRT-Connect)."""
        rng, (near, far) = np.random.default_rng(0), self._space.robot.reach
        trees = [[[self._start]], [[self._end]]]  # each node as the path to it from its root
        for count in range(SAMPLES):
            radius, bearing, z, turn = rng.uniform((near, -1.6, 0.05, -1), (far, 1.6, 0.6, 1))
            spot = radius * math.cos(bearing), radius * math.sin(bearing)
            own, other = trees[count % 2], trees[1 - count % 2]
            if not self._grow(own, np.array([*spot, z, bearing + turn * WRIST_TURN])):
                continue
            while self._grow(other, own[-1][-1]):
                if other[-1][-1] is own[-1][-1]:
                    return trees[0][-1] + trees[1][-1][-2::-1]
        return None

    def straightened(self, route: list[Array]) -> list[Array]:
        kept, at = [route[0]], 0
        while at < len(route) - 1:
            farther = range(len(route) - 1, at + 1, -1)
            at = next((to for to in farther if self.is_clear([route[at], route[to]])), at + 1)
            kept.append(route[at])
        return kept

    def is_clear(self, route: list[Array]) -> bool:
        return all(
            self._fits(pose)
            for start, end in itertools.pairwise(route)
            for pose in np.linspace(end, start, math.ceil(length(end - start) / STEP), False)
        )

    def _grow(self, tree: list[list[Array]], towards: Array) -> bool:
        distances = length(np.array([path[-1] for path in tree]) - towards)
        path, distance = tree[distances.argmin()], distances.min()
        if distance > STRIDE:
            towards = path[-1] + (towards - path[-1]) * STRIDE / distance
        if grown := self.is_clear([path[-1], towards]):
            tree.append([*path, towards])
        return grown

    def _fits(self, pose: Array, margin: float | None = None) -> bool:
        """The margin narrows towards the two ends, which may be right beside things."""
        if margin is None:
            aside = min(length((pose - end) * (1, 1, 0, 1)) for end in (self._start, self._end))
            margin = min(self.margin, GRAZE + float(aside) / 2)
        if not self._space.within_reach(pose, -STEP) or (gaps := self._probe.gaps(pose)) is None:
            return False
        if gaps.min() >= margin:
            return True
        self.blockers.update(index for index in self._space.fixed if gaps[index] < margin)
        return False


def length(moves: Array) -> Array:
    """Of each move between poses, (..., 4)."""
    return np.linalg.norm(moves * METRIC, axis=-1)
