"""Choose how to push a block onto a pad: in straight strokes, each square to one of its sides."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..envs.tabletop.kinematics import Array, can_reach
from ..envs.tabletop.robot import WRIST_TURN
from .clearance import clearance
from .protocol import HOVER, STANDOFF, Goal
from .workspace import Infeasible, Workspace

MAX_STROKES = 12
ARRIVED = 0.01  # from the middle of the pad, or a quarter of the edge of a smaller pad
MAX_SKEW = 0.15  # radians off square at which a block still turns to follow the fingers
PUSH_HEIGHT = 0.018  # lower, the fingertips catch on the table; higher, the block tips over
PUSH_DEPTH = 0.032  # deeper than this below a block's top, the palm would hit it
LOW_PUSH_HEIGHT = 0.0125  # for a plate that the fingertips would pass over
FINGERS_WIDTH = 0.026  # the fingers spread until their outer edges are just inside the block's
MARGINS = (0.016, 0.004)  # around the block and the hand, for their drift; roomiest first
DIP = 0.003  # of the hand, as it meets the block
LEAST_GAP = 0.002
COMFORT = 0.06  # a block this far within the arm's reach can be pushed from any side
LONGEST_STROKE = 0.3  # over more than this, the block drifts off the fingers
LANE_STEP = 0.03  # between the lines along which a detour may run
STROKE_COST = 0.3  # one more stroke is as bad as this many metres more

_ABOVE = np.array([0, 0, HOVER / 2, 0])

Node = tuple[float, float]  # from the block's centre, along its own axes


def plan_push(space: Workspace, pad: int) -> Goal | None:
    """The next stroke of the shortest clear route to `pad`, or None once the block is there."""
    mark = space.scene.objects[pad]
    x, y, _, yaw = space.poses[space.block].tolist()
    dx, dy = space.poses[pad, 0] - x, space.poses[pad, 1] - y
    tolerance = min(ARRIVED, mark.size / 4)
    if (distance := math.hypot(dx, dy)) <= tolerance:
        return None
    for index, what in ((space.block, space.name), (pad, mark.name)):
        if not space.within_reach(space.poses[index]):
            raise space.out_of_reach(space.poses[index], what)
    space.check_upright()
    if space.thing.is_tall:
        raise Infeasible(f"{space.name} is too tall to push: it would tip over")
    if space.thing.is_round:  # any direction is square to it
        yaw = math.atan2(dy, dx)
    skew = math.remainder(math.atan2(dy, dx) - yaw, math.pi / 2)
    for margin, comfort in zip(MARGINS, (COMFORT, 0.0), strict=True):
        lanes = _Lanes(space, yaw + skew * (abs(skew) < MAX_SKEW), margin, comfort)
        bearing = math.atan2(dy, dx) - lanes.yaw
        u, v = (distance * part for part in (math.cos(bearing), math.sin(bearing)))
        slack = tolerance / math.sqrt(2)
        target = (u if abs(u) > slack else 0.0, v if abs(v) > slack else 0.0)
        if corner := lanes.first_corner(target):
            return lanes.goal(corner)
    raise Infeasible(
        f"there is no way to push {space.name} to {mark.name}: on every route, something is "
        "in the way or the hand cannot get behind the block"
    )


def push_height(size: float) -> float:
    return max(PUSH_HEIGHT, size - PUSH_DEPTH)


def push_opening(size: float) -> float:
    return max(size - FINGERS_WIDTH, 0.0)


@dataclass(frozen=True)
class _Lanes:
    """The lines along which the block can slide, which keep to its `yaw`."""

    space: Workspace
    yaw: float
    margin: float
    comfort: float  # the route's corners keep this far within the arm's reach

    def first_corner(self, target: Node) -> Node | None:
        """Where the first stroke of the cheapest route ends, found by A*."""
        far = 2 * self.space.robot.reach[1]
        grid = [LANE_STEP * k for k in range(-int(far / LANE_STEP), int(far / LANE_STEP))]
        # A lane right beside the target's would call for a stroke too short to make.
        lanes = [sorted({0.0, to, *(g for g in grid if abs(g - to) > ARRIVED)}) for to in target]
        start = (0.0, 0.0)
        frontier: list[tuple[float, float, Node, Node, Node]] = [(0.0, 0.0, start, start, start)]
        reached = set[Node]()
        while frontier:
            _, cost, node, before, first = heapq.heappop(frontier)
            if node in reached or (node != start and not self._is_clear(before, node)):
                continue
            if node == target:
                return first
            reached.add(node)
            for other in self._in_line(node, lanes, target):
                if other not in reached:
                    spent, corner = cost + _cost(node, other), other if node == start else first
                    heapq.heappush(
                        frontier, (spent + _cost(other, target), spent, other, node, corner)
                    )
        return None

    def goal(self, corner: Node) -> Goal:
        space = self.space
        start, stroke = self._stroke((0.0, 0.0), corner)
        pose = min(self._start_poses(start, stroke), key=lambda at: abs(at[3] - space.hand[3]))
        stroke /= math.ceil(math.hypot(*stroke) / LONGEST_STROKE)
        length, width = self._footprint(stroke)
        goal = space.goal(pose, self._opening(width), 0.0, f"the far side of {space.name}", length)
        return replace(goal, stroke=(float(stroke[0]), float(stroke[1])))

    def _in_line(self, node: Node, lanes: list[list[float]], target: Node) -> Iterator[Node]:
        others = [(u, node[1]) for u in lanes[0]] + [(node[0], v) for v in lanes[1]]
        spots = self.space.poses[self.space.block, :2] + np.array(others) @ self._axes
        # The arm works in front of its base, and cannot swing the block round behind it.
        usable = self.space.within_reach(spots, self.comfort) & (spots[:, 0] > 0)
        pairs = zip(others, usable.tolist(), strict=True)
        return (other for other, fits in pairs if fits or other == target)

    def _stroke(self, node: Node, other: Node) -> tuple[Array, Array]:
        """Where the hand comes down, and how the block then moves, on the table's axes."""
        block = self.space.poses[self.space.block, :2] + np.array(node) @ self._axes
        stroke = (np.array(other) - node) @ self._axes
        behind = self._footprint(stroke)[0] / 2 + STANDOFF
        return block - stroke / math.hypot(*stroke) * behind, stroke

    def _start_poses(self, start: Array, stroke: Array) -> list[Array]:
        """Those square to the stroke whose yaw the wrist can keep, as the base turns under it."""
        bearings = [math.atan2(y, x) for x, y in (start, start + stroke)]
        heading, chain = math.atan2(stroke[1], stroke[0]), self.space.robot.chain
        poses = (
            np.array([*start, self._height, yaw])
            for yaw in (heading - math.pi, heading, heading + math.pi)
            if all(abs(yaw - bearing) < WRIST_TURN for bearing in bearings)
        )
        return [at for at in poses if can_reach(chain, at) and can_reach(chain, at + _ABOVE)]

    def _is_clear(self, node: Node, other: Node) -> bool:
        space = self.space
        start, stroke = self._stroke(node, other)
        length = math.hypot(*stroke) + STANDOFF / 2
        swept = self._parts(*self._footprint(stroke)) + np.array([length / 2, 0, length / 2, 0, 0])
        heading = math.atan2(stroke[1], stroke[0])
        if clearance(swept, space.obstacles, start[0], start[1], self._height, heading) < LEAST_GAP:
            return False
        path = start + np.linspace(0, 1, 2 + int(length / 0.05))[:, None] * stroke
        if not (space.within_reach(path).all() and self._start_poses(start, stroke)):
            return False
        yaw = space.wrist_yaw(heading, *start) if space.fixed else 0.0
        if any(space.blocker(np.array([*spot, self._height, yaw])) for spot in path):
            return False
        wrist = space.robot.wrist_boxes
        return all(
            clearance(wrist, space.obstacles, x, y, self._height, math.atan2(y, x)) > 0
            for x, y in path.tolist()
        )

    @cached_property
    def _axes(self) -> Array:
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, sin], [-sin, cos]])

    def _footprint(self, stroke: Array) -> tuple[float, float]:
        return self.space.footprint(math.atan2(stroke[1], stroke[0]))

    def _parts(self, length: float, width: float) -> Array:
        """The hand, and the block just ahead of it along x."""
        block = (length / 2 + STANDOFF / 2, 0.0, length / 2, width / 2, -self._height)
        parts = np.vstack([self.space.hand_parts(self._opening(width)), block])
        return parts + np.array([0, 0, self.margin, self.margin, -DIP])

    @property
    def _height(self) -> float:
        height = self.space.height
        is_plate = self.space.thing.sides and height < PUSH_HEIGHT
        return LOW_PUSH_HEIGHT if is_plate else push_height(height)

    def _opening(self, width: float) -> float:
        # Two fingers close together cradle a cylinder, which would slip between them if apart.
        opening = width / 4 if self.space.thing.is_round else push_opening(width)
        return min(opening, self.space.robot.max_opening)


def _cost(node: Node, other: Node) -> float:
    """Of the one or two strokes between two nodes, were nothing in the way."""
    return sum(abs(b - a) + STROKE_COST for a, b in zip(node, other, strict=True) if a != b)
