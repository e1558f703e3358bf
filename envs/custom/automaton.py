"""Python's words at compiled speed: each is called once for each state, and then looked up.

A search runs millions of programs from the same few starts, so they keep meeting the same states.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ...dsl import vm
from ...dsl.batch import Batch
from ...dsl.types import from_cell, to_cell
from ...dsl.vocabulary import Action
from ...errors import InputError, JobError
from ...workers import should_stop
from . import driver
from .domain import DomainTask, World
from .driver import REFUSED, SLOT, STATE, UNKNOWN, WORD, WORDS, Cells, Returns
from .interpreter import Interpreter, Missed, Refused, WordFault
from .snapshots import restored, snapshot

MAX_BYTES = 2_000_000_000  # of snapshots
_OVERHEAD = 150  # bytes that Python takes to index one


class Automaton(ABC):
    """Numbered states, with what each word is known to do or answer in each."""

    def __init__(
        self, interpreter: Interpreter, limit: int, failure_cost: float, action_cost: float = 0.0
    ) -> None:
        self.interpreter, self._rules = (
            interpreter,
            (limit, float(failure_cost), float(action_cost)),
        )
        vocabulary = interpreter.vocabulary
        self._words = (*vocabulary.actions, *vocabulary.perceptions)
        self._actions = len(vocabulary.actions)
        lists = [not isinstance(x, Action) and x.result.name == "list" for x in self._words]
        arities = [len(word.parameters) for word in self._words]
        self._shapes = np.column_stack([arities, lists]).astype(np.int64)
        self._states = np.full((256, WORDS + len(self._words)), UNKNOWN, np.int64)
        self._scores = np.zeros(len(self._states))
        self._calls = np.full((256, 2), UNKNOWN, np.int64)
        self._members = np.zeros(256, np.int64)
        self._state_count = self._call_count = self._member_count = self._capacity = 0

    @abstractmethod
    def after(self, state: int, action: Action, arguments: Sequence[Any]) -> int:
        """The state that the action leads to. Raises `Refused` or `Missed` if the run fails."""

    @abstractmethod
    def world(self, state: int) -> World:
        """Only to look at."""

    @property
    def size(self) -> int:
        """Of the tables, in bytes."""
        return self._states.nbytes + self._calls.nbytes + self._members.nbytes

    def add_state(self, world: World, score: float, ended: bool) -> int:
        state, capacity = self._state_count, len(self.interpreter.domain.objects_in(world))
        if state == len(self._states):
            self._states = np.concatenate([self._states, np.full_like(self._states, UNKNOWN)])
            self._scores = np.resize(self._scores, 2 * state)
        self._states[state, driver.ENDED], self._states[state, driver.CAPACITY] = ended, capacity
        self._scores[state], self._state_count = score, state + 1
        self._capacity = max(self._capacity, capacity)
        return state

    def play(self, batch: Batch, starts: Cells, floors: Returns) -> Returns:
        """Each program's return from each of the states `starts`, as `Arena.play` gives them."""
        returns, at = np.full(floors.shape, -np.inf), np.zeros(driver.REGISTERS, np.int64)
        memory, kept = np.zeros((2, driver.memory_for(*batch, self._capacity) + 1), np.int64)
        at[WORD] = -1
        job = batch.code, batch.bounds, starts, np.ascontiguousarray(floors), returns
        rest = self._shapes, at, memory, kept, self._actions, *self._rules
        while not driver.play(*job, self._states, self._scores, self._calls, self._members, *rest):
            self._learn(int(at[STATE]), int(at[WORD]), int(at[SLOT]), memory)
            at[driver.HURRIED] = should_stop()  # slow words must not outlast a search's time
        return returns

    def _learn(self, state: int, number: int, slot: int, memory: Cells) -> None:
        word = self._words[number]
        arguments = [from_cell(vm.argument(memory, i), t) for i, t in enumerate(word.parameters)]
        try:
            if isinstance(word, Action):
                cell = self.after(state, word, arguments)
            else:
                answer = self.interpreter.ask(self.world(state), word, arguments)
                is_list = isinstance(answer, list)
                cell = self._keep(answer) if is_list else to_cell(answer, word.result)
        except (Refused, Missed):
            cell = REFUSED
        except WordFault as fault:
            raise JobError(self._explained(fault, state)) from fault
        if not arguments:
            self._states[state, WORDS + number] = cell
            return
        self._calls[slot, 1], self._call_count = cell, self._call_count + 1
        if 2 * self._call_count > len(self._calls):
            self._calls = driver.doubled(self._calls)

    def _keep(self, members: list[int]) -> int:
        first, self._member_count = self._member_count, self._member_count + 1 + len(members)
        if self._member_count > len(self._members):
            self._members = np.resize(self._members, 2 * self._member_count)
        self._members[first : self._member_count] = len(members), *members
        return first

    def _explained(self, fault: WordFault, state: int) -> str:
        return (
            f"{fault}\nin the world {self.world(state)!r:.500}\nA search tries every word "
            "everywhere. Where one makes no sense, raise armlet.Refused, or declare `requires`."
        )


class TaskAutomaton(Automaton):
    """Its states are the worlds that programs reach, scored by a task."""

    def __init__(self, interpreter: Interpreter, task: DomainTask, failure_cost: float) -> None:
        super().__init__(interpreter, task.steps, failure_cost, task.cost)
        self.task = task
        self._numbers: dict[Hashable, int] = {}
        self._snapshots: list[bytes] = []
        self._bytes = 0
        self._live: tuple[int, World] = -1, None  # a run goes on from the state that it just made

    @property
    def size(self) -> int:
        return super().size + self._bytes

    def number(self, world: World) -> int:
        """The state that `world` is. It may be changed afterwards, so hand in a copy."""
        domain = self.interpreter.domain
        key = domain.key_of(world)
        data = snapshot(world) if key is None else b""
        if (state := self._numbers.get(key := data or key)) is None:
            self._snapshots.append(data := data or snapshot(world))
            state = self.add_state(world, self.task.score(world), domain.has_ended(world))
            self._numbers[key], self._live = state, (state, world)
            self._bytes += len(data) + _OVERHEAD
            if self._bytes > MAX_BYTES:
                raise InputError(
                    f"{self.task.name}: {state:,} worlds fill the limit of {MAX_BYTES / 1e9:g} GB; "
                    "make them smaller, or give the task fewer `steps` or `starts`"
                )
        return state

    def after(self, state: int, action: Action, arguments: Sequence[Any]) -> int:
        world, self._live = self.world(state), (-1, None)
        return self.number(self.interpreter.act(world, action, arguments))

    def world(self, state: int) -> World:
        if self._live[0] != state:
            self._live = state, restored(self._snapshots[state])
        return self._live[1]
