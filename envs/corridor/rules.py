"""The corridor's three cases, and what each action does."""

from dataclasses import dataclass, replace
from itertools import product

from ...errors import InputError

CELLS, MAX_CELLS = 6, 500
MOVES = {"forward": 1, "jump": 2, "back": -1, "skip2": 3}
GEM_REWARD, MISS_REWARD, MOVE_REWARD = 5.0, -1.0, -1.0
PERCEPTIONS = ("on_gem", "gem_behind", "can_skip")


@dataclass(frozen=True)
class Case:
    actions: tuple[str, ...]
    leaving_reward: float
    starts: tuple[tuple[int, int], ...] | None  # of robot and gem; None is any cells


CASES = {
    1: Case(("take", "forward", "jump"), MOVE_REWARD, ((0, 3),)),
    2: Case(("take", "back", "skip2"), MOVE_REWARD, ((0, 2), (0, 4))),
    3: Case(("take", "back", "skip2"), -2.0, None),
}


@dataclass(frozen=True, kw_only=True)
class Corridor:
    """Cells count from 0 at the left."""

    robot: int
    gem: int
    case: int = 3
    cells: int = CELLS
    earned: float = 0.0
    ended: bool = False

    def __post_init__(self) -> None:
        _check(self.case, self.cells)
        if not (0 <= self.robot < self.cells and 0 <= self.gem < self.cells):
            raise InputError(f"the robot and the gem must be in cells 0 to {self.cells - 1}")

    def __str__(self) -> str:
        """Such as `R..G..`, with `*` for the robot on the gem."""
        signs = {self.robot: "R", self.gem: "*" if self.on_gem else "G"}
        return "".join(signs.get(cell, ".") for cell in range(self.cells))

    @property
    def on_gem(self) -> bool:
        return self.robot == self.gem

    @property
    def gem_behind(self) -> bool:
        return self.gem < self.robot

    @property
    def can_skip(self) -> bool:
        return self.robot + MOVES["skip2"] < self.cells

    def outcome(self, action: str) -> tuple[int | None, float]:
        """The robot's next cell, or None if the episode ends, and the reward."""
        if action == "take":
            return None, GEM_REWARD if self.on_gem else MISS_REWARD
        if 0 <= (cell := self.robot + MOVES[action]) < self.cells:
            return cell, MOVE_REWARD
        return None, CASES[self.case].leaving_reward

    def after(self, action: str) -> "Corridor":
        cell, reward = self.outcome(action)
        robot = self.robot if cell is None else cell
        return replace(self, robot=robot, earned=self.earned + reward, ended=cell is None)

    def best_return(self) -> float:
        """By trying every way, for as long as one could still beat giving up at once."""
        best, worlds = self.earned + MISS_REWARD, {self}
        while worlds:
            reached = {one.after(action) for one in worlds for action in CASES[self.case].actions}
            best = max(best, *(one.earned for one in reached if one.ended))
            worlds = {one for one in reached if not one.ended and one.earned + GEM_REWARD > best}
        return self.earned if self.ended else best


def starts_of(case: int, cells: int = CELLS) -> list[tuple[int, int]]:
    _check(case, cells)
    return list(CASES[case].starts or product(range(cells), range(cells)))


def _check(case: int, cells: int) -> None:
    if case not in CASES:
        raise InputError(f"the corridor's cases are 1, 2 and 3, not {case!r}")
    if not CELLS <= cells <= MAX_CELLS:
        raise InputError(f"a corridor has {CELLS} to {MAX_CELLS} cells, not {cells}")
