"""Examples for a user's own domain: random programs, run from the starts that it draws."""

import copy
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from ...dsl.derivations import Tokens
from ...dsl.grammar import Grammar
from ...dsl.machine import Machine, ProgramFault
from ...dsl.program import Program
from ...dsl.source import Source
from ...dsl.syntax import Module
from ...dsl.vocabulary import Action, Perception
from ...envs.custom.domain import World
from ...envs.custom.interpreter import Missed, Refused
from ...errors import JobError
from ...progress import progress
from ..latent.training import draw_corpus
from .config import Readings
from .domain_rows import MOST_STEPS, DomainReader
from .training import Lessons

STEPS = 2000
DRAWS_PER_STEP = 200  # random programs, which are sifted before any is run:
TRIES_PER_STEP = 25
DEMOS, KEPT_DEMOS = 6, 12
PATIENCE = 2  # runs that may fail, and one more for each that does not
MOST_REQUESTS = 10 * MOST_STEPS


def domain_lessons(grammar: Grammar, rng: Generator, steps: int | None = None) -> Lessons:
    reader, steps = DomainReader(grammar.vocabulary), steps or STEPS
    drawn = draw_corpus(grammar, steps * DRAWS_PER_STEP, rng)[: steps * TRIES_PER_STEP]
    corpus = []
    with progress("running random programs", len(drawn)) as report:
        for done, tokens in enumerate(drawn):
            program = Program.checked(Module(grammar.syntax(tokens)), reader.vocabulary, Source(""))
            corpus += [(tokens, demos)] if (demos := _demos(program, reader, rng)) else []
            report(done, f"{len(corpus)} kept")
    if not corpus:
        raise JobError(
            f"none of {len(drawn)} random programs runs to its end in {reader.vocabulary.name} "
            "and changes something; more --steps try more"
        )

    def draw(count: int, demos: int, rng: Generator) -> tuple[Tokens, Readings]:
        # Cubed, since the corpus has the shortest first, and they are the likeliest to be meant.
        chosen = [corpus[int(len(corpus) * share**3)] for share in rng.random(count)]
        shown = [own[n] for _, own in chosen for n in rng.permutation(KEPT_DEMOS)[:demos]]
        lengths = np.array([*map(len, shown)])
        rows = np.zeros((len(shown), lengths.max(), reader.features), np.float32)
        for target, demo in zip(rows, shown, strict=True):
            target[: len(demo)] = demo
        readings = Readings(rows.reshape(count, demos, *rows.shape[1:]), lengths.reshape(count, -1))
        return np.array([tokens for tokens, _ in chosen]), readings

    return Lessons(
        grammar=grammar,
        draw=draw,
        demos=DEMOS,
        changes=reader.changes,
        features=reader.features,
        steps=STEPS,
    )


def _demos(program: Program, reader: DomainReader, rng: Generator) -> list[np.ndarray]:
    """None at all, unless most runs end well and change something."""
    domain, demos, patience = reader.interpreter.domain, [], PATIENCE
    task = None if "start" in domain.hooks else next(iter(domain.tasks.values()), None)
    while len(demos) < KEPT_DEMOS and patience:
        rows = None
        with suppress(Refused, Missed, ProgramFault):
            rows = _run(program, reader, domain.draw(rng, task, None))
        is_shown = rows is not None and len(rows) > 1
        demos += [rows] * is_shown
        patience += 1 if is_shown else -1
    return demos if patience else []


def _run(program: Program, reader: DomainReader, world: World) -> np.ndarray | None:
    interpreter, rows = reader.interpreter, []
    machine = Machine(program, interpreter.domain.names_in(world))
    for _ in range(MOST_REQUESTS):
        if interpreter.domain.has_ended(world) or not (request := machine.resume()):
            return np.array([*rows[:MOST_STEPS], reader.row(world, None)], np.float32)
        if isinstance(request.word, Perception):
            machine.answer(interpreter.ask(world, request.word, request.arguments))
        elif isinstance(request.word, Action):
            before, call = world, (request.word, request.arguments)
            world = interpreter.act(copy.deepcopy(world), *call)
            rows += [reader.row(before, call)] if reader.differ(before, world) else []
    return None
