"""A whole domain as a few functions: its words, its starts and its tasks."""

import inspect
import math
from collections.abc import Callable, Generator, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from ...dsl.vocabulary import Function, Vocabulary
from ...dsl.words import F, Words, hint_of, mistake, place_of
from ...errors import InputError, suggest
from ...references import described

World = Any  # of the user's own class

T = TypeVar("T")

ROUNDING = 1e-9


@dataclass(frozen=True)
class DomainTask:
    name: str  # such as "lift/serve"
    function: Function
    start: Function | None  # None for the domain's own
    best: float | Function | None  # None for a task that is either done or not
    cost: float  # of each action
    steps: int  # actions that a search allows a run
    starts: int  # that a search draws

    def best_from(self, start: World) -> float:
        if callable(self.best):
            return _number(self.best, start)
        return 1.0 if self.best is None else self.best

    def score(self, world: World) -> float:
        return _number(self.function, world)

    def judged(self, world: World, actions: int, best: float) -> tuple[float, bool]:
        """The return of a run that ended in `world`, and whether it solved the task."""
        score = self.score(world)
        self.confirm(earned := score - self.cost * actions, best)
        return earned, (score if self.best is None else earned) > best - ROUNDING

    def confirm(self, score: float, best: float) -> None:
        """A return above the best would make a poor program look perfect."""
        if score > best + ROUNDING:
            remedy = "give the highest possible return as @domain.task(best=...)"
            raise mistake(self.function, f"it gave {score:g}, more than {best:g}; {remedy}")


class Domain(Words):
    """A world of your own. A run fails if it takes more than `steps` actions."""

    usual_starts = 256

    def __init__(self, name: str, *, steps: int = 10_000) -> None:
        super().__init__(name)
        if not isinstance(steps, int) or steps < 1:
            raise InputError(f"{name}: steps must be a whole number above 0, not {steps!r}")
        self.steps = steps
        self.tasks: dict[str, DomainTask] = {}
        self.hooks: dict[str, Function] = {}

    def start(self, function: F) -> F:
        """Decorate `(rng) -> world`, or `(rng, size=default) -> world` for one that scales."""
        self.hooks["start"] = function
        return function

    def objects(self, function: F) -> F:
        """Decorate `(world) -> objects`: all that words take or give, in an order that stays.

        Programs can name them if it gives a dict, or if they have a `name`.
        """
        self.hooks["objects"] = function
        return function

    def ended(self, function: F) -> F:
        """Decorate `(world) -> bool`, which ends a run whatever the program has left to do."""
        self.hooks["ended"] = function
        return function

    def key(self, function: F) -> F:
        """Decorate `(world) -> hashable`, which is equal for worlds that act and score alike."""
        self.hooks["key"] = function
        return function

    @overload
    def task(self, function: F, /) -> F: ...
    @overload
    def task(
        self,
        /,
        *,
        name: str | None = None,
        start: Function | None = None,
        best: float | Function | None = None,
        cost: float = 0.0,
        steps: int = 300,
        starts: int | None = None,
    ) -> Callable[[F], F]: ...
    def task(
        self,
        function: Function | None = None,
        /,
        *,
        name: str | None = None,
        start: Function | None = None,
        best: float | Function | None = None,
        cost: float = 0.0,
        steps: int = 300,
        starts: int | None = None,
    ) -> Any:
        """Decorate `(world) -> score` of a run's last world: 1 if the task is done, less if not.

        A run's return is that score, less `cost` for each action. For scores on another scale,
        `best` is the highest possible return, or a function of the start that gives it.
        """

        def add(function: Function) -> Function:
            full = f"{self.name}/{name or function.__name__.replace('_', '-')}".lower()
            count = self.usual_starts if starts is None else starts
            if not (0 <= cost < math.inf and min(steps, count) >= 1):
                raise mistake(function, "its cost must be 0 or more, and its counts 1 or more")
            limit = min(steps, self.steps)
            self.tasks[full] = DomainTask(full, function, start, best, cost, limit, count)
            return function

        return add(function) if function else add

    def vocabulary(self) -> Vocabulary:
        empty = Vocabulary(name=self.name, actions=(), perceptions=(), round_limit=self.steps)
        return self.extend(empty)

    def task_named(self, name: str) -> DomainTask:
        """`name` is `domain/task`, or the task's part alone."""
        full = (name if "/" in name else f"{self.name}/{name}").lower()
        if found := self.tasks.get(full) or self.tasks.get(full.replace("_", "-")):
            return found
        hint = suggest(full, self.tasks) if self.tasks else "declare one with @domain.task"
        raise InputError(f"unknown task {name!r}; {hint}")

    def scales(self, task: DomainTask | None) -> bool:
        starts = (task and task.start) or "start" in self.hooks
        return bool(starts) and "size" in inspect.signature(self._starter(task)).parameters

    def draw(self, rng: np.random.Generator, task: DomainTask | None, size: int | None) -> World:
        """A random start."""
        starter = self._starter(task)
        if (world := called(starter, rng, **self._sized(task, size))) is None:
            raise mistake(starter, "it must return the world")
        return world

    def objects_in(self, world: World) -> list[Any]:
        found = called(self.hooks["objects"], world) if "objects" in self.hooks else ()
        return list(found.values() if isinstance(found, Mapping) else found)

    def names_in(self, world: World) -> list[str]:
        found = called(self.hooks["objects"], world) if "objects" in self.hooks else ()
        if isinstance(found, Mapping):
            return [str(name) for name in found]
        return [str(getattr(thing, "name", f"#{index}")) for index, thing in enumerate(found)]

    def has_ended(self, world: World) -> bool:
        return "ended" in self.hooks and bool(called(self.hooks["ended"], world))

    def cut_short(self, world: World) -> bool:
        """Whether the latest action may have been stopped before its end."""
        return False

    def key_of(self, world: World) -> Hashable | None:
        return called(self.hooks["key"], world) if "key" in self.hooks else None

    def world_type(self) -> Any:
        """The class of its worlds, from the first function that declares it."""
        functions = (getattr(word, "function", None) for word in self.words.values())
        for function in filter(None, functions):
            if hint := hint_of(function, next(iter(inspect.signature(function).parameters))):
                return hint
        raise InputError(f"{self.name}: to read or write its worlds, give `world` a type in a word")

    def moves(self, world: World, returned: Any) -> Generator[Any, None, World]:
        """What an environment must do for an action that `returned` this, then the new world."""
        if returned is not None and type(returned) is not type(world):
            raise TypeError(f"it gave {returned!r}, but must give nothing, or the new world")
        yield from ()
        return world if returned is None else returned

    def carry_out(self, world: World, moves: Generator[Any, None, T]) -> T:
        """Make each move. An environment's error is thrown at the word that asked for it."""
        try:
            while True:
                move = next(moves)
                try:
                    self.step(world, move)
                except InputError:
                    raise
                except Exception as error:
                    moves.throw(error)
        except StopIteration as end:
            return end.value

    def step(self, world: World, move: Any) -> None:
        """Make one of the `moves`. A world in plain Python has none."""
        raise NotImplementedError

    def _sized(self, task: DomainTask | None, size: int | None) -> dict[str, int]:
        if size is not None and not self.scales(task):
            raise InputError(f"--size cannot be used: what starts {self.name} takes no `size`")
        return {} if size is None else {"size": size}

    def _starter(self, task: DomainTask | None) -> Function:
        if starter := (task and task.start) or self.hooks.get("start"):
            return starter
        raise InputError(f"{self.name} cannot draw starts: give it a function with @domain.start")


def called(function: Function, *arguments: Any, **options: Any) -> Any:
    """Call one of the functions that define a domain. An error in it is bad input."""
    try:
        return function(*arguments, **options)
    except Exception as error:
        name = getattr(function, "__name__", "it")
        raise InputError(f"{place_of(function)}: {name} raised {described(error)}") from error


def _number(function: Function, world: World) -> float:
    value = called(function, world)
    if not isinstance(value, int | float | np.number | np.bool_) or not math.isfinite(value):
        raise mistake(function, f"it gave {value!r}, and a score is a finite number")
    return float(value)
