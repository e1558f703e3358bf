"""Programs from demos in a user's own domain. A demo is the worlds that a run went through.

A demo shows no actions: an action fits if it turns one world into the next, or changes nothing.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...dsl.program import Program
from ...dsl.vocabulary import Vocabulary
from ...envs.custom.domain import Domain
from ...envs.custom.interpreter import Interpreter
from ...envs.custom.world_files import MAX_FILE_BYTES
from ...envs.domains import DOMAINS, domain_names, vocabulary_named
from ...envs.extensions import Use, given_words
from ...errors import InputError, JobError
from ...files import StrPath, read_text
from ..neural.methods import Method
from .annealing import Annealing
from .cleanup import without_dead_code
from .following import DemoAutomaton, Following, Unexplained
from .judge import AttemptOver, Judge

ATTEMPT = 60_000  # evaluations
DOUBT_AFTER = 15  # attempts in which no program fits all demos, before one may be wrong
MANY = 6  # demos, among which one may be the odd one out
DOUBT = 1.5  # the lines that setting a demo aside must save

Fit = tuple[Program, tuple[int, ...]]  # a program, and the demos that it fits


@dataclass(frozen=True)
class Imitation:
    program: Program
    set_aside: tuple[Unexplained, ...]


def demonstrated_domain(
    demos: Sequence[StrPath], use: Use = (), name: str | None = None
) -> Vocabulary | None:
    """The user's domain that `name` or `use` says the demos are in; None if they are in ours."""
    if name is None:
        if all(Path(demo).suffix.lower() == ".csv" for demo in demos):
            return None
        given = [words.name for words in given_words(use) if isinstance(words, Domain)]
        if len(given) > 1:
            raise InputError(f"say which domain the demos are in: --domain {' or '.join(given)}")
        name = given[0] if given else None
        if not name and _is_not_karel(demos[0]):
            installed = " or ".join(name for name in domain_names() if name not in DOMAINS)
            how = f"give it with --use FILE.py, or say --domain {installed or 'NAME'}"
            raise InputError(
                f'{demos[0]}: Karel\'s states have a "grid"; for another domain, {how}'
            )
    return None if name is None or name in DOMAINS else vocabulary_named(name, use)


def _is_not_karel(demo: StrPath) -> bool:
    text = read_text(demo, MAX_FILE_BYTES).lstrip()
    return text.startswith("{") and '"grid"' not in text and '"agent"' not in text


def synthesize_in_domain(
    vocabulary: Vocabulary,
    demos: Sequence[StrPath],
    seconds: float = 60.0,
    seed: int = 0,
    method: Method = "both",
    weights: StrPath | None = None,
) -> Imitation:
    """The shortest program found that does as the demos do. Raises `JobError` if most differ."""
    if not demos:
        raise InputError("give at least one demo")
    attempts = _Attempts(time.monotonic() + seconds, seed)
    task = Following(DemoAutomaton(Interpreter(vocabulary), demos), tuple(range(len(demos))))
    proposed = []
    if method == "network" or (weights and method == "both"):
        from ..neural.domain_rows import propose_in_domain

        proposed = propose_in_domain(vocabulary, demos, weights)
    if method == "network":
        if not proposed:
            raise JobError("the network proposes no program for these demos")
        return Imitation(proposed[0], task.unexplained(proposed[0]))
    whole = ((program, task.chosen) for program in proposed if task.fitted(program) == task.chosen)
    fit = next(whole, None) or attempts.fit(task, DOUBT_AFTER)
    while 2 * _count(fit) <= len(demos) and attempts.has_time:
        fit = max(fit, attempts.fit(task, DOUBT_AFTER), key=_count)
    if 2 * _count(fit) <= len(demos):
        lines = "".join(f"\n{miss}" for miss in task.unexplained(fit[0]))
        raise JobError(f"no program found in {seconds:g} s fits most of the demos{lines}")
    program = _simplest(fit[0], Following(task.demos, fit[1]), attempts)
    return Imitation(program, task.unexplained(program))


def _count(fit: Fit) -> int:
    return len(fit[1])


def _simplest(program: Program, task: Following, attempts: "_Attempts") -> Program:
    """A branch that only one demo among many supports is more likely a wrong demo than a rule."""
    all_, programs = task.chosen, [program]
    but_one = [all_[:at] + all_[at + 1 :] for at in range(len(all_)) if len(all_) >= MANY]
    for chosen in (all_, all_, *but_one):
        if attempts.has_time:
            other, fitted = attempts.fit(Following(task.demos, chosen), 1)
            programs += [other] if fitted == chosen else []

    def cost(program: Program) -> tuple[float, int]:
        lines = str(program).count("\n")
        return lines + DOUBT * len(task.unexplained(program)), len(program.nodes)

    return min(programs, key=cost)


class _Attempts:
    def __init__(self, deadline: float, seed: int) -> None:
        self._deadline, self._rng = deadline, np.random.default_rng(seed)

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def fit(self, task: Following, count: int) -> Fit:
        """Of `count` attempts, the one that fits the most demos. One that fits all is the last."""
        fits: list[Fit] = []
        while len(fits) < count and not (
            fits and (fits[-1][1] == task.chosen or not self.has_time)
        ):
            judge = Judge(task, self._rng, ATTEMPT, ATTEMPT // 3, lambda: not self.has_time)
            with suppress(AttemptOver):
                Annealing().search(task, judge, self._rng)
            program = without_dead_code(judge.finding().program, task, task)
            fits.append((program, task.fitted(program)))
        return max(fits, key=_count)
