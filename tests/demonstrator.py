"""A pretend person, who moves blocks in straight lines and leaves tracks of it."""

from dataclasses import replace

import numpy as np

from armlet import Demo, Scene, SceneObject, Twin
from armlet.envs.tabletop.tracker import Tracker

SLOTS = [(dx, dy) for dx in (-0.04, 0.04) for dy in (-0.058, 0.0, 0.058)]
SPOTS = [(x, y) for y in (-0.12, 0.0, 0.12, -0.24) for x in (0.34, 0.45, 0.56, 0.67)]
SIZES = {"block": 0.04, "pad": 0.08, "bin": 0.18}


def layout(*words):
    """A scene from words such as "red", "red:0.05", "blue pad", "green bin", and "red/blue" for
    a red block with a blue one on it. Objects are called o0, o1, and so on."""
    objects, spots, sides = [], iter(SPOTS), iter([(0.42, 0.3), (0.62, 0.3)])
    for word in words:
        x, y = next(sides if " bin" in word else spots)
        height = 0.0
        for part in word.split("/"):
            label, _, size = part.partition(":")
            color, _, kind = label.partition(" ")
            kind = kind or "block"
            size = float(size or SIZES[kind])
            z = height + size / 2 if kind == "block" else 0.0
            height += size if kind == "block" else 0.0
            objects.append(SceneObject(f"o{len(objects)}", kind, color, size, (x, y, z)))
    return Scene(tuple(objects))


class Demonstrator:
    def __init__(self, scene, speed=0.3, period=0.05):
        self.scene, self.speed, self.period = scene, speed, period
        self.positions = np.array([thing.position for thing in scene.objects])
        self.hand = np.array([0.4, 0.0, 0.4, 0.08])
        self.frames = []
        self.slots = {index: iter(SLOTS) for index in range(len(scene.objects))}
        self.free = iter((x, -0.35) for x in np.arange(0.3, 0.9, 0.08))
        self.go(self.hand[:3])

    def go(self, to, carrying=None, wait=0.3):
        start = self.hand[:3].copy()
        self.hand[3] = 0.08 if carrying is None else self.scene.objects[carrying].size
        steps = max(1, int(np.linalg.norm(to - start) / self.speed / self.period))
        for share in [*np.linspace(0, 1, steps + 1), *[1] * int(wait / self.period)]:
            self.hand[:3] = start + share * (np.array(to) - start)
            if carrying is not None:
                self.positions[carrying] = self.hand[:3]
            self.frames.append((self.positions.copy(), self.hand.copy()))

    def visit(self, to, carrying=None):
        """Up, across and down, with a pause in mid-air each time."""
        self.go(np.array([*self.hand[:2], 0.4]), carrying)
        self.go(np.array([*to[:2], 0.4]), carrying)
        self.go(np.array(to), carrying)

    def move(self, block, target):
        half = self.scene.objects[block].size / 2
        if target < 0:
            end = (*next(self.free), half)
        elif self.scene.objects[target].kind == "bin":
            end = (*(self.positions[target, :2] + next(self.slots[target])), half)
        else:
            tops = [
                z + thing.size / 2
                for thing, (x, y, z) in zip(self.scene.objects, self.positions, strict=True)
                if thing.kind == "block" and np.hypot(*(self.positions[target, :2] - (x, y))) < 0.02
            ]
            end = (*self.positions[target, :2], max(tops, default=0) + half)
        self.visit(self.positions[block].copy())
        self.visit(end, block)
        return self

    def push(self, block, pad):
        self.visit(self.positions[block].copy())
        end = np.array([*self.positions[pad, :2], self.positions[block, 2]])
        self.go((end + self.positions[block]) / 2, block)
        self.go(end, block)
        return self

    def reach(self, thing):
        self.visit(self.positions[thing] + (0, 0, 0.035))
        return self

    def follow(self, program):
        held = None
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

    def demo(self, seed=0, source="demo", **tracker):
        self.go(np.array([*self.hand[:2], 0.4]))
        positions, hand = zip(*self.frames, strict=True)
        times = np.arange(len(hand)) * self.period
        exact = Demo.from_frames(self.scene.objects, times, positions, hand)
        return replace(Tracker(**tracker)(exact, np.random.default_rng(seed)), source=source)
