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
from ...dsl.vocabulary import Vocabulary
from ...envs.tabletop import twin_rules as rules
from ...envs.tabletop.goals import Goal
from ...envs.tabletop.scene import COLORS, Scene
from ...envs.tabletop.support import HAND
from ...envs.tabletop.twin import Twin
from ...envs.tabletop.vocabulary import TABLE, TABLETOP
from ...errors import InputError, JobError
from ...jit import jit, jit_inner
from . import own_words as own
from .task import NEGLIGIBLE, Indices, Returns
from .variations import Reward, can_be_solved, relocate, shuffled, varied

GIVEN_STARTS, VARIATIONS = 64, 160
USUAL_OBJECTS = 10  # a larger scene gets fewer variations, since each takes longer to check
MOST_MOVES = 4  # of one block; a run that takes more has failed
FAILURE_COST = 0.15
MEDDLING_COST = 0.3  # of moving every object for nothing
MOVE_COST = NEGLIGIBLE / (2 * MOST_MOVES)

# What a run left: for each object, its support and its moves. The table's "moves" say how it
# ended, and its "support" which tags the users' skills left.
Outcome = NDArray[np.int32]
_PUSH = TABLETOP.index["push"]
_SUPPORT, _MOVES = range(2)
_DONE, _FAILED, _WAITING = range(3)  # the last, for the reply of a user's word


@dataclass(frozen=True)
class TabletopTask:
    """`reward` is a `Goal`, or a function of the final `Twin` that gives 1 for a task done."""

    reward: Reward
    scenes: Sequence[Scene]
    name: str = "the goal"
    draft: Program | None = None  # whose named objects the programs may name too
    vocabulary: Vocabulary = TABLETOP  # with any words of the user's own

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
        return grammar_for(self.vocabulary, self._dialect)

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
        skills = [word for word in self.vocabulary.actions if word.function and word.searched]
        starts += [twin for twin in others if can_be_solved(twin, self.score, rng, skills)]
        names = self.grammar.dialect.names
        order = rng.permutation(len(starts))
        starts = [shuffled(starts[index], names, rng) for index in order]
        return TabletopArena(self.score, starts, self.vocabulary)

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

    def __init__(
        self, reward: Reward, starts: list[Twin], vocabulary: Vocabulary = TABLETOP
    ) -> None:
        self.reward, self.starts, self.best = reward, starts, np.ones(len(starts))
        self._known: list[dict[bytes, float]] = [{} for _ in starts]
        self._replies = [own.Replies(vocabulary, start) for start in starts]
        self._signatures = own.signatures(vocabulary)

    def play(self, batch: Batch, starts: Indices, floors: Returns) -> Returns:
        returns, totals = np.full(floors.shape, -np.inf), np.zeros(batch.size)
        playing = np.arange(batch.size)
        for column, start in enumerate(starts.tolist()):
            outcomes = self._outcomes(batch, playing, start)
            returns[playing, column] = [self._return(start, outcome) for outcome in outcomes]
            totals += returns[:, column]
            if not len(playing := playing[totals[playing] >= floors[playing, column]]):
                break
        return returns

    def _outcomes(self, batch: Batch, playing: Indices, start: int) -> Outcome:
        """A program that meets a user's word with no known reply is run again once it has one."""
        replies, state = self._replies[start], self.starts[start].state

        def played(programs: Indices) -> tuple[Outcome, Indices]:
            known = replies.keys, replies.places, replies.cells
            return _outcomes(*batch, programs, state, self._signatures, *known)

        replies.make_room()
        (outcomes, requests), rows = played(playing), np.arange(len(playing))
        while len(waiting := np.flatnonzero(outcomes[rows, _MOVES, TABLE] == _WAITING)):
            rows = rows[waiting]
            replies.learn(requests[waiting], outcomes[rows, _SUPPORT].astype(np.int64))
            outcomes[rows], requests = played(playing[rows])
        return outcomes

    def _return(self, index: int, outcome: Outcome) -> float:
        known, key = self._known[index], outcome.tobytes()
        if key not in known:
            start, final = self.starts[index], self._replies[index].twin(outcome[_SUPPORT])
            moves = outcome[_MOVES, :TABLE]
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

        def tag_matters(tag: tuple[int, str]) -> bool:
            other = final.copy()
            other.tagged -= {tag}
            return self.reward(other) < reward

        idle_tags = sum(not tag_matters(tag) for tag in final.tagged)
        return sum(not needed(block) for block in moved) + idle_tags


@jit
def _outcomes(
    code: Indices,
    bounds: Indices,
    programs: Indices,
    start: Indices,
    signatures: Indices,
    keys: Indices,
    places: Indices,
    replies: Indices,
) -> tuple[Outcome, Indices]:
    """And, for each program that is `_WAITING`, its request."""
    rows, outcomes = len(start), np.zeros((len(programs), 2, len(start)), np.int32)
    requests = np.zeros((len(programs), own.ARGUMENTS + signatures[..., own.ARITY].max()), np.int64)
    members = np.empty(rows, np.int64)
    for index, program in enumerate(programs):
        its, state, tags = code[bounds[program] : bounds[program + 1]], start.copy(), 0
        memory, moves = np.empty(vm.memory_size(its, rows), np.int64), outcomes[index, _MOVES]
        vm.start(its, memory, rows, 8 * rows**3, MOST_MOVES * rows)
        while True:
            ending, event, word = _run_on(its, memory, state, members, moves)
            if ending != _WAITING:
                break
            signature = signatures[1 if event == Event.ASK else 0, word]
            own.note_request(requests[index], event, word, signature, memory, state, tags)
            at = own.place_of_reply(keys, places, requests[index, own.KEY])
            if at < 0:
                break
            if replies[at] < 0:
                ending = _FAILED
                break
            reply = replies[at + 1 : at + 1 + replies[at]]
            if event == Event.ACT:
                tags = reply[-1]
                _rearrange(state, reply, moves)
            elif signature[own.GIVES_LIST]:
                for member in reply:
                    vm.answer_member(memory, member)
            else:
                vm.answer(memory, reply[0])
        for thing in range(rows):
            outcomes[index, _SUPPORT, thing] = state[thing, rules.SUPPORT]
        outcomes[index, _SUPPORT, TABLE], moves[TABLE] = tags, ending
    return outcomes, requests


@jit_inner
def _rearrange(state: Indices, supports: Indices, moves: Outcome) -> None:
    for thing in range(len(state) - 1):
        before = state[thing, rules.SUPPORT]
        moves[thing] += before != supports[thing] and before != HAND
        state[thing, rules.SUPPORT] = supports[thing]


@jit_inner
def _run_on(
    code: Indices, memory: Indices, state: Indices, members: Indices, moves: Outcome
) -> tuple[int, int, int]:
    """Run a program on `state`, counting each block's `moves`, up to its end or a user's word."""
    while True:
        event, word = rules.resume_in_twin(code, memory, state, members)
        if event == Event.ASK or (event == Event.ACT and word >= rules.OWN_ACTIONS):
            return _WAITING, event, word
        if event == Event.ACT:
            target = vm.argument(memory, 0)
            pad = vm.argument(memory, 1) if word == _PUSH else TABLE
            if rules.refusal(state, word, target, pad):
                return _FAILED, event, word
            rules.act(state, word, target, pad)
            moves[target] += word == _PUSH or state[target, rules.SUPPORT] == HAND
            if moves[target] > MOST_MOVES:
                return _FAILED, event, word
        elif event != Event.EXPECT or not vm.argument(memory, 0):
            failed = event != Event.END or rules.resting_on(state, HAND) >= 0
            return _FAILED if failed else _DONE, event, word
