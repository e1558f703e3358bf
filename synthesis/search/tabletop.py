"""A goal or a Python reward on the tabletop, as a search sees it. Programs run in the twin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...dsl import syntax as s
from ...dsl import vm
from ...dsl.batch import Batch
from ...dsl.bytecode import Event
from ...dsl.grammar import Grammar, grammar_for
from ...dsl.productions import Dialect
from ...dsl.program import Program
from ...envs.tabletop import twin_rules as rules
from ...envs.tabletop.goals import Goal
from ...envs.tabletop.scene import COLORS, Scene
from ...envs.tabletop.support import HAND
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.vocabulary import TABLE, TABLETOP
from ...errors import InputError, JobError
from ...jit import jit, jit_inner
from .task import NEGLIGIBLE, Indices, Returns
from .variations import Reward, can_be_solved, relocate, shuffled, varied

GIVEN_STARTS, VARIATIONS = 64, 160
USUAL_OBJECTS = 10  # a larger scene gets fewer variations, since each takes longer to check
MOST_MOVES = 4  # of one block; a run that takes more has failed
FAILURE_COST = 0.15
MEDDLING_COST = 0.3  # of moving every object for nothing
MOVE_COST = NEGLIGIBLE / (2 * MOST_MOVES)

# What a run left: for each object, its support and its moves. The table's "moves" say if it failed.
Outcome = NDArray[np.int16]
_PUSH = TABLETOP.index["push"]
_SUPPORT, _MOVES = range(2)


@dataclass(frozen=True)
class TabletopTask:
    """`reward` is a `Goal`, or a function of the final `Twin` that gives 1 for a task done."""

    reward: Reward
    scenes: Sequence[Scene]
    name: str = "the goal"
    draft: Program | None = None  # whose named objects the programs may name too

    def __post_init__(self) -> None:
        if not callable(self.reward):
            raise InputError(f"{self.name} is not a function, so it cannot be a reward")
        if not any(thing.kind == "block" for scene in self.scenes for thing in scene.objects):
            raise InputError(f"{self.name} needs a scene with blocks in it: give one with --scene")
        for scene in self.scenes:
            for program in self._programs:
                program.bytecode(scene.names)  # refuses a name that the scene lacks

    @property
    def grammar(self) -> Grammar:
        return grammar_for(TABLETOP, self._dialect)

    @cached_property
    def _dialect(self) -> Dialect:
        nodes = [node for program in self._programs for node in program.module.walk()]
        names = {quoted.text for program in self._programs for quoted in program.quoted_objects}
        if isinstance(self.reward, Goal):
            said = {node.text for node in nodes if isinstance(node, s.Name) and node.text in COLORS}
            said |= {node.text for node in nodes if isinstance(node, s.Quoted)} - names
        else:
            said = {thing.color for scene in self.scenes for thing in scene.objects}
        return Dialect(
            emphasis=tuple((color, 0.0) for color in COLORS if color not in said),
            names=tuple(sorted(names)),
            symbols=tuple(sorted(said - set(COLORS))),
            numbers=tuple(sorted({node.value for node in nodes if isinstance(node, s.Number)})),
        )

    def arena(self, rng: Generator) -> "TabletopArena":
        given = [Twin(scene) for scene in self.scenes]
        crowding = max(1, max(len(twin.support) for twin in given) / USUAL_OBJECTS) ** 2
        count = math.ceil(VARIATIONS / crowding)
        others = (varied(given[index % len(given)], rng) for index in range(count))
        starts = given * math.ceil(GIVEN_STARTS / len(given))
        starts += [twin for twin in others if can_be_solved(twin, self.score, rng)]
        names = self.grammar.dialect.names
        order = rng.permutation(len(starts))
        return TabletopArena(self.score, [shuffled(starts[index], names, rng) for index in order])

    def score(self, twin: Twin) -> float:
        value = self.reward(twin)
        if not (isinstance(value, Real | np.bool_) and -np.inf < value <= 1):
            wanted = "a reward is a number: 1 if the task is done, and less if it is not"
            raise InputError(f"{self.name} gave {value!r}; {wanted}")
        return float(value)

    def check(self, program: Program) -> None:
        """Raise `JobError` unless the program does the task in each of the given scenes."""
        for scene in self.scenes:
            twin = Twin(scene)
            list(twin.run(program))
            if self.score(twin) < 1:
                raise JobError(
                    f"the best program found does not meet {self.name} in {scene.source}"
                )

    @property
    def _programs(self) -> list[Program]:
        goal = [self.reward.program] if isinstance(self.reward, Goal) else []
        return goal + ([self.draft] if self.draft else [])


class TabletopArena:
    """A return is the share of the way to the goal, less the costs of failing and of meddling."""

    def __init__(self, reward: Reward, starts: list[Twin]) -> None:
        self.reward, self.starts, self.best = reward, starts, np.ones(len(starts))
        self._known: list[dict[bytes, float]] = [{} for _ in starts]

    def play(self, batch: Batch, starts: Indices, floors: Returns) -> Returns:
        returns, totals = np.full(floors.shape, -np.inf), np.zeros(batch.size)
        playing = np.arange(batch.size)
        for column, start in enumerate(starts.tolist()):
            outcomes = _outcomes(*batch, playing, self.starts[start].state)
            returns[playing, column] = [self._return(start, outcome) for outcome in outcomes]
            totals += returns[:, column]
            if not len(playing := playing[totals[playing] >= floors[playing, column]]):
                break
        return returns

    def _return(self, index: int, outcome: Outcome) -> float:
        known, key = self._known[index], outcome.tobytes()
        if key not in known:
            start, final = self.starts[index], self.starts[index].copy()
            final.support[:], moves = outcome[:, :TABLE]
            shortfall = (1 - self.reward(final)) / (1 - self.reward(start) or 1)
            meddled = self._meddled(start, final, np.flatnonzero(moves).tolist())
            costs = FAILURE_COST * outcome[_MOVES, TABLE] + MEDDLING_COST * meddled / len(moves)
            known[key] = 1 - min(shortfall, 2) - costs - MOVE_COST * moves.mean()
        return known[key]

    def _meddled(self, start: Twin, final: Twin, moved: list[int]) -> int:
        """The moved blocks that the goal does not concern. One that was in the way is excused, if
        it was put on the table."""
        reward = self.reward(final)

        def matters(block: int, instead: int) -> bool:
            relocate(other := final.copy(), block, instead)
            return self.reward(other) < reward

        def needed(block: int) -> bool:
            origin = start.support[block]
            if final.support[block] == TABLE:
                return origin in moved or (origin >= 0 and matters(block, origin))
            return matters(block, TABLE)

        return sum(not needed(block) for block in moved)


@jit
def _outcomes(code: Indices, bounds: Indices, programs: Indices, start: Indices) -> Outcome:
    outcomes = np.zeros((len(programs), 2, len(start)), np.int16)
    members = np.empty(len(start), np.int64)
    for index, program in enumerate(programs):
        own, state = code[bounds[program] : bounds[program + 1]], start.copy()
        memory = np.empty(vm.memory_size(own, len(start)), np.int64)
        outcomes[index, _MOVES, TABLE] = _fails(
            own, memory, state, members, outcomes[index, _MOVES]
        )
        for thing in range(len(start)):
            outcomes[index, _SUPPORT, thing] = state[thing, rules.SUPPORT]
    return outcomes


@jit_inner
def _fails(
    code: Indices, memory: Indices, state: Indices, members: Indices, moves: Outcome
) -> bool:
    """Run a program on `state`, counting each block's `moves`."""
    rows = len(state)
    vm.start(code, memory, rows, 8 * rows**3, MOST_MOVES * rows)
    while True:
        event, action = rules.resume_in_twin(code, memory, state, members)
        if event == Event.ACT:
            target = vm.argument(memory, 0)
            pad = vm.argument(memory, 1) if action == _PUSH else TABLE
            if rules.refusal(state, action, target, pad):
                return True
            rules.act(state, action, target, pad)
            moves[target] += action == _PUSH or state[target, rules.SUPPORT] == HAND
            if moves[target] > MOST_MOVES:
                return True
        elif event != Event.EXPECT or not vm.argument(memory, 0):
            return event != Event.END or rules.resting_on(state, HAND) >= 0
