"""A task in a user's own domain, as a search sees it."""

import copy
import threading
import uuid
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from ...dsl.batch import Batch
from ...dsl.grammar import Grammar, grammar_for
from ...dsl.productions import Dialect
from ...dsl.program import Program
from ...dsl.vocabulary import Vocabulary
from ...envs.custom.automaton import TaskAutomaton
from ...envs.custom.domain import DomainTask, World
from ...envs.custom.interpreter import Interpreter
from ...envs.custom.run import run_domain
from ...errors import InputError, JobError
from .task import Indices, Returns, unit_of

CHECKED_STARTS = 50
CHECK_SEED = 2**31  # one that no user is likely to run with
# Unlike Karel's, users' questions seldom have opposites, and most loops run until one holds.
EMPHASIS = ("not", 4.0), ("while", 2.0)
FAILURE_COST = 0.15  # in units of the task's returns
FORGET_AT_BYTES = 500_000_000  # of known states


@dataclass(frozen=True)
class DomainSearchTask:
    """It starts from `worlds`, or else from those that the domain draws, of `size` if given."""

    vocabulary: Vocabulary
    name: str
    size: int | None = None
    worlds: tuple[World, ...] = ()

    def __post_init__(self) -> None:
        if self.worlds and self.size is not None:
            raise InputError("--size is for the starts that a task draws when there is no --scene")
        object.__setattr__(self, "name", self.rules.name)

    @property
    def rules(self) -> DomainTask:
        return Interpreter(self.vocabulary).domain.task_named(self.name)

    @property
    def grammar(self) -> Grammar:
        return domain_grammar(self.vocabulary, self.rules, self.size)

    def arena(self, rng: Generator) -> "DomainArena":
        return DomainArena(self, int(rng.integers(2**63)))

    def starts(self, rng: Generator) -> list[World]:
        if self.worlds:
            return [copy.deepcopy(self.worlds[at]) for at in rng.permutation(len(self.worlds))]
        domain = Interpreter(self.vocabulary).domain
        return [domain.draw(rng, self.rules, self.size) for _ in range(self.rules.starts)]

    def check(self, program: Program) -> None:
        """In plain Python, with nothing remembered, as `armlet run` would."""
        starts = copy.deepcopy(self.worlds) or min(CHECKED_STARTS, self.rules.starts)
        runs = run_domain(program, starts, task=self.name, size=self.size, seed=CHECK_SEED)
        if self.rules.best is None and (missed := sum(not run.solved for run in runs)):
            raise JobError(
                f"the best program found does not solve {self.name} from {missed} of "
                f"{len(runs)} starts"
            )


def domain_grammar(
    vocabulary: Vocabulary, task: DomainTask | None = None, size: int | None = None
) -> Grammar:
    # A count that suits every start that the search sees would still fail on a larger one.
    scaled = size is None and Interpreter(vocabulary).domain.scales(task)
    return grammar_for(vocabulary, Dialect(emphasis=EMPHASIS + (("repeat", 0.0),) * scaled))


class DomainArena:
    """Only its task and its seed travel to a worker, which keeps what it learns of the states."""

    def __init__(self, task: DomainSearchTask, seed: int) -> None:
        self.task, self.seed, self.identity = task, seed, uuid.uuid4()

    def __getstate__(self) -> dict[str, object]:
        return {"task": self.task, "seed": self.seed, "identity": self.identity}

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DomainArena) and self.identity == other.identity

    @property
    def best(self) -> Returns:
        return _known(self).best

    def play(self, batch: Batch, starts: Indices, floors: Returns) -> Returns:
        known = _known(self)
        with known.lock:
            if known.automaton.size > FORGET_AT_BYTES:
                known.forget()
            returns = known.automaton.play(batch, known.states[starts], floors)
        excess = returns - known.best[starts]
        program, start = np.unravel_index(excess.argmax(), excess.shape)
        known.rules.confirm(float(returns[program, start]), float(known.best[starts[start]]))
        return returns


class _Known:
    def __init__(self, task: DomainSearchTask, seed: int) -> None:
        self.task, self.seed, self.rules, self.lock = task, seed, task.rules, threading.Lock()
        self.forget()

    def forget(self) -> None:
        starts = self.task.starts(np.random.default_rng(self.seed))
        self.best = np.array([self.rules.best_from(start) for start in starts])
        cost = FAILURE_COST * unit_of(self.best)
        self.automaton = TaskAutomaton(Interpreter(self.task.vocabulary), self.rules, cost)
        self.states = np.array([self.automaton.number(start) for start in starts])


@lru_cache(maxsize=2)
def _known(arena: DomainArena) -> _Known:
    return _Known(arena.task, arena.seed)
