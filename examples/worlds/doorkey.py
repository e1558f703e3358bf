"""MiniGrid's DoorKey as a domain. Each action is one step of the environment.

The words know only what the agent sees, 7 by 7 cells ahead of it, and remember it as a map.
`approach` finds paths and explores. What to go to, for how long, and what to do there is left to
the program.
"""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum

import gymnasium
import numpy as np
from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC, OBJECT_TO_IDX, STATE_TO_IDX

from armlet import Episode, GymDomain

Cell = tuple[int, int]  # from where the agent began
STEPS: list[Cell] = [(int(x), int(y)) for x, y in DIR_TO_VEC]
EMPTY, UNSEEN = OBJECT_TO_IDX["empty"], OBJECT_TO_IDX["unseen"]


class Thing(Enum):
    KEY = OBJECT_TO_IDX["key"]
    DOOR = OBJECT_TO_IDX["door"]
    GOAL = OBJECT_TO_IDX["goal"]


@dataclass
class Map(Episode):
    here: Cell = (0, 0)
    cells: dict[Cell, int] = field(default_factory=dict)
    free: set[Cell] = field(default_factory=lambda: {(0, 0)})
    has_key: bool = False

    def see(self, action: Actions | None) -> None:
        if action == Actions.forward and self.ahead in self.free:
            self.here = self.ahead
        image, (x, y), (dx, dy) = self.observation["image"], self.here, STEPS[self.heading]
        self.has_key = bool(image[3, 6, 0] == Thing.KEY.value)  # the agent's own cell shows that
        for across, along in np.argwhere(image[:, :, 0] != UNSEEN).tolist():
            right, forward = across - 3, 6 - along
            if right or forward:
                cell = x + forward * dx - right * dy, y + forward * dy + right * dx
                kind, _, state = image[across, along].tolist()
                self.cells[cell] = kind
                is_open = kind == Thing.DOOR.value and state == STATE_TO_IDX["open"]
                passable = is_open or kind in (EMPTY, Thing.GOAL.value)
                (self.free.add if passable else self.free.discard)(cell)

    @property
    def heading(self) -> int:
        return int(self.observation["direction"])

    @property
    def ahead(self) -> Cell:
        return moved(self.here, self.heading)

    def first_step(self, targets: set[Cell] | None) -> Actions | None:
        """Of a shortest path to face one of `targets`, or with None, a cell not seen yet."""
        queue, met = deque([(self.here, self.heading, None)]), {(self.here, self.heading)}
        while queue:
            cell, heading, first = queue.popleft()
            ahead = moved(cell, heading)
            if ahead in targets if targets else ahead not in self.cells and ahead not in self.free:
                return Actions.forward if first is None else first
            ways = [
                (cell, (heading - 1) % 4, Actions.left),
                (cell, (heading + 1) % 4, Actions.right),
            ]
            for *pose, action in [(ahead, heading, Actions.forward)] * (ahead in self.free) + ways:
                if tuple(pose) not in met:
                    met.add(tuple(pose))
                    queue.append((*pose, action if first is None else first))
        return None


def moved(cell: Cell, heading: int) -> Cell:
    return cell[0] + STEPS[heading][0], cell[1] + STEPS[heading][1]


def make(size: int = 6) -> gymnasium.Env:
    return gymnasium.make(f"minigrid:MiniGrid-DoorKey-{size}x{size}-v0")


doorkey = GymDomain("doorkey", make, episode=Map, idle=Actions.done, copyable=True)


@doorkey.perception
def facing(world: Map, thing: Thing) -> bool:
    return world.cells.get(world.ahead) == thing.value


@doorkey.perception
def has_key(world: Map) -> bool:
    return world.has_key


@doorkey.action
def approach(world: Map, thing: Thing) -> Actions:
    """One step toward the thing; or, if no way to it is known, toward an unseen cell."""
    places = {cell for cell, kind in world.cells.items() if kind == thing.value}
    steps = (world.first_step(targets) for targets in ([places] if places else []) + [None])
    return next((step for step in steps if step is not None), Actions.done)  # which does nothing


@doorkey.action(requires=lambda world: facing(world, Thing.KEY))
def pickup(world: Map) -> Actions:
    return Actions.pickup


@doorkey.action(requires=lambda world: facing(world, Thing.DOOR))
def toggle(world: Map) -> Actions:
    return Actions.toggle


@doorkey.key
def situation(world: Map) -> tuple:
    """Leaves out the count of steps, so that a search knows a state again."""
    return world.here, world.heading, world.has_key, frozenset(world.cells), frozenset(world.free)


@doorkey.task(cost=0.01, steps=50, starts=256)
def escape(world: Map) -> float:
    """A third each for the key, an open door and the goal; half of that for facing the next."""
    if world.total_reward > 0:
        return 1.0
    door_open = any(world.cells.get(cell) == Thing.DOOR.value for cell in world.free)
    done = world.has_key + door_open
    return (done + facing(world, list(Thing)[done]) / 2) / 3
