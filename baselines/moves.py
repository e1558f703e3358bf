"""The tabletop at the level that programs work on: each action moves one block, in the twin."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from numpy.random import Generator

from ..envs.tabletop.scene import COLORS, Scene
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLE
from ..errors import InputError
from .network_policy import Choices
from .spaces import Rows

STOP = 0
MAX_OBJECTS = 60  # an observation grows with the square of their number
MOVES_PER_BLOCK = 3  # after which an episode times out
FEATURES = 26 + 2 * len(COLORS)

Score = Callable[[Sequence[int]], float]  # of what each object rests on; 1 when the task is done
Draw = Callable[[Generator], tuple[Scene, Score]]


class Board:
    """A scene as it changes. Action 0 stops; the others are numbered by `action`."""

    def __init__(self, scene: Scene, room: int, supports: Sequence[int] | None = None) -> None:
        if not len(scene.objects) <= room <= MAX_OBJECTS:
            most = min(room, MAX_OBJECTS)
            raise InputError(f"{scene.source}: {len(scene.objects)} objects; the most is {most}")
        self.scene, self.room, things = scene, room, scene.objects
        self.supports = list(Twin(scene).support.tolist() if supports is None else supports)
        # Each array ends with the table, which is what the index TABLE gives.
        self.kinds = np.array([*(thing.kind for thing in things), "table"])
        self.colors = np.array([*(thing.color for thing in things), ""])
        self.sizes = np.array([*(thing.size for thing in things), 0.0])
        self.places = np.array([*(thing.position[:2] for thing in things), (0.5, 0.0)])
        self.moved = np.zeros(len(self.kinds), bool)

    def action(self, block: int, target: int) -> int:
        return 1 + block * (self.room + 1) + (self.room if target == TABLE else target)

    def move_of(self, action: int) -> tuple[int, int]:
        block, target = divmod(int(action) - 1, self.room + 1)
        return block, TABLE if target == self.room else target

    def base(self, thing: int) -> int:
        """The pad, bin or lowest block that it stands on, or else itself."""
        while thing != TABLE and self.supports[thing] >= 0:
            thing = self.supports[thing]
        return thing

    def allowed(self) -> np.ndarray:
        """(objects, objects and the table): a free block, to another place that has room on top."""
        count, supports = len(self.supports), np.array(self.supports)
        bare = ~np.isin(np.arange(count + 1), supports)
        in_bin = self.kinds[[*map(self.base, range(count)), TABLE]] == "bin"
        open_ = np.where(in_bin, self.kinds == "bin", bare) & (self.kinds != "obstacle")
        allowed = ((self.kinds == "block") & bare)[:-1, None] & open_
        allowed[np.arange(count), np.arange(count)] = False
        allowed[np.arange(count), np.maximum(supports, TABLE)] = False
        return allowed

    def move(self, block: int, target: int) -> None:
        self.supports[block], self.moved[block] = target, True
        if target != TABLE:
            self.places[block] = self.places[target]

    def observe(self) -> Rows:
        """A row for each action: all that a program could ask about it, and where things are."""
        blocks, targets = self.allowed().nonzero()
        kinds, colors, sizes = self.kinds, self.colors, self.sizes
        bases = np.array([*map(self.base, range(len(self.supports))), TABLE])[targets]
        beneath = kinds[np.maximum(self.supports, TABLE)[blocks]]
        distances = np.linalg.norm(self.places[blocks, None] - self.places, axis=2)
        distance = distances[np.arange(len(blocks)), targets]
        alike = (kinds == kinds[targets, None]) & (np.arange(len(kinds)) != blocks[:, None])
        every = kinds == "block"
        peers = every, every & ~self.moved, every & ~self.moved & (colors == colors[blocks, None])
        columns = [
            *(colors[of, None] == COLORS for of in (blocks, targets)),
            *(~(among & (sizes > sizes[blocks, None])).any(axis=1) for among in peers),
            *(~(among & (sizes < sizes[blocks, None])).any(axis=1) for among in peers),
            beneath[:, None] == ["pad", "bin", "block"],
            kinds[targets, None] == ["table", "pad", "bin", "block"],
            kinds[bases, None] == ["pad", "bin"],
            *(self.moved[of] for of in (blocks, targets)),
            *(colors[blocks] == colors[of] for of in (targets, bases)),
            sizes[targets] > sizes[blocks],
            ~(alike & (distances < distance[:, None])).any(axis=1),
            5 * distance,
            5 * (self.places[blocks] - self.places[TABLE]),
            100 * sizes[blocks] - 4,
        ]
        seen = np.zeros((1 + self.room * (self.room + 1), FEATURES), np.float32)
        seen[STOP, 0] = 1  # its row is otherwise empty, so it is a threshold for the others
        columns_at = np.where(targets == len(self.supports), self.room, targets)
        seen[1 + blocks * (self.room + 1) + columns_at] = np.column_stack(
            [np.ones(len(blocks)), *columns]
        )
        return seen


class MovesEnv(gymnasium.Env[Rows, int]):
    """`draw` gives a scene of up to `room` objects, and its score.

    A step pays the change in the score, and stopping pays 1 if the task is done. An action that
    is not allowed changes nothing.
    """

    def __init__(self, draw: Draw, room: int) -> None:
        self.draw, self.room = draw, room
        self.action_space, self.observation_space = spaces_for(room)  # pyright: ignore[reportAttributeAccessIssue]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Rows, dict[str, Any]]:
        super().reset(seed=seed)
        scene, self.score = self.draw(self.np_random)
        self.board = Board(scene, self.room)
        self._seen, self._left = self.board.observe(), move_limit(scene)
        return self._seen, {}

    def step(self, action: int) -> tuple[Rows, float, bool, bool, dict[str, Any]]:
        board, stopped = self.board, bool(action == STOP)
        before, self._left = self.score(board.supports), self._left - 1
        if not stopped and self._seen[action, 0]:
            board.move(*board.move_of(action))
        score, self._seen = self.score(board.supports), board.observe()
        reward = score - before + (stopped and score == 1)
        return self._seen, reward, stopped, self._left <= 0, {"is_success": score == 1}


def spaces_for(room: int) -> tuple[Discrete, Choices]:
    actions = 1 + room * (room + 1)
    return Discrete(actions), Choices(actions, FEATURES)


def move_limit(scene: Scene) -> int:
    return 1 + MOVES_PER_BLOCK * sum(thing.kind == "block" for thing in scene.objects)


def planned_moves(policy: Callable[[Rows], Any], scene: Scene) -> list[tuple[int, int]]:
    """Each block that a policy of this env moves in `scene`, and where to."""
    board, moves = Board(scene, len(scene.objects)), []
    while len(moves) < move_limit(scene) and (action := policy(board.observe())) != STOP:
        moves.append(board.move_of(action))
        board.move(*moves[-1])
    return moves
