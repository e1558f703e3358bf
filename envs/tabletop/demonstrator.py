"""A pretend person, who moves blocks in straight lines and leaves tracks of it."""

import itertools
import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...dsl.program import Program
from .demo import Demo, Floats
from .scene import Scene
from .tracker import Tracker
from .twin import Twin
from .vocabulary import TABLE

BIN_SLOTS = [(dx, dy) for dx in (-0.04, 0.04) for dy in (-0.058, 0.0, 0.058)]
OPEN = 0.08
HEIGHT = 0.4  # at which the hand travels

_SPOTS = [*itertools.product(np.arange(0.3, 1.5, 0.04), np.arange(-0.35, 0.4, 0.05))]


class Demonstrator:
    """Objects are indices into the scene. There is no physics: a block stays where it is put."""

    def __init__(self, scene: Scene, speed: float = 0.3, period: float = 0.05) -> None:
        self.scene, self.speed, self.period = scene, speed, period
        self.positions = np.array([thing.position for thing in scene.objects], float)
        self.hand = np.array([0.4, 0.0, HEIGHT, OPEN])
        self.frames: list[tuple[Floats, Floats]] = []
        self.go(self.hand[:3])

    def go(self, to: ArrayLike, carrying: int | None = None, wait: float = 0.3) -> None:
        start, end = self.hand[:3].copy(), np.array(to, float)
        self.hand[3] = OPEN if carrying is None else self.scene.objects[carrying].size
        steps = max(1, int(math.dist(start, end) / self.speed / self.period))
        shares = np.append(np.linspace(0, 1, steps + 1), np.ones(int(wait / self.period)))
        hands = np.tile(self.hand, (len(shares), 1))
        hands[:, :3] = start + shares[:, None] * (end - start)
        positions = np.tile(self.positions, (len(shares), 1, 1))
        if carrying is not None:
            positions[:, carrying] = hands[:, :3]
        self.frames.append((positions, hands))
        self.positions, self.hand = positions[-1].copy(), hands[-1].copy()

    def visit(self, to: ArrayLike, carrying: int | None = None) -> None:
        """Up, across and down, with a pause in mid-air each time."""
        x, y, z = np.asarray(to, float)
        self.go((*self.hand[:2], HEIGHT), carrying)
        self.go((x, y, HEIGHT), carrying)
        self.go((x, y, z), carrying)

    def move(self, block: int, target: int) -> Self:
        """Into a bin, on top of whatever stands on a pad or a block, or to a free spot."""
        if target == TABLE:
            spot = self.free_spot()
        elif self.scene.objects[target].kind == "bin":
            slots = self.positions[target, :2] + BIN_SLOTS
            spot = min(slots, key=lambda slot: self._height_at(slot, block))
        else:
            spot = self.positions[target, :2]
        end = (*spot, self._height_at(spot, block) + self.scene.objects[block].size / 2)
        self.visit(self.positions[block])
        self.visit(end, block)
        return self

    def push(self, block: int, pad: int) -> Self:
        self.visit(self.positions[block])
        end = np.array([*self.positions[pad, :2], self.positions[block, 2]])
        self.go((end + self.positions[block]) / 2, block)
        self.go(end, block)
        return self

    def reach(self, thing: int) -> Self:
        self.visit(self.positions[thing] + (0, 0, 0.035))
        return self

    def follow(self, program: Program) -> Self:
        held = TABLE
        for step in Twin(self.scene).run(program):
            if step.action == "pick":
                held = step.target
            elif step.action == "place":
                self.move(held, step.target)
            elif step.action == "push":
                self.push(step.target, step.pad)
            else:
                self.reach(step.target)
        return self

    def free_spot(self, near: ArrayLike = (0.3, -0.35)) -> Floats:
        """The bare spot of the table that is nearest to a point."""
        spots, room = np.array(_SPOTS), np.array([o.size / 2 + 0.05 for o in self.scene.objects])
        apart = np.abs(spots[:, None] - self.positions[:, :2]).max(axis=2)
        free = spots[(apart > room).all(axis=1)]
        return free[np.linalg.norm(free - np.asarray(near, float), axis=1).argmin()]

    def demo(self, seed: int = 0, source: str = "demo", **tracker: Any) -> Demo:
        """What a `Tracker` with the given settings saw of it all."""
        self.go((*self.hand[:2], HEIGHT))
        positions, hand = (np.concatenate(parts) for parts in zip(*self.frames, strict=True))
        times = np.arange(len(hand)) * self.period
        exact = Demo.from_frames(self.scene.objects, times, positions, hand)
        return replace(Tracker(**tracker)(exact, np.random.default_rng(seed)), source=source)

    def _height_at(self, spot: Floats, carried: int) -> float:
        tops = [
            point[2] + thing.size / 2
            for index, (thing, point) in enumerate(
                zip(self.scene.objects, self.positions, strict=True)
            )
            if thing.kind == "block" and index != carried and math.dist(spot, point[:2]) < 0.02
        ]
        return max(tops, default=0.0)
