"""Karel programs from demos, which are sequences of states."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np

from ...dsl.derivations import Tokens
from ...envs.karel import trials
from ...envs.karel.demos import observe, read_states
from ...envs.karel.generator import karel_grammar
from ...envs.karel.rules import MOVE, PICK
from ...envs.karel.run import run_karel
from ...envs.karel.state import State
from ...envs.karel.vocabulary import KAREL, KAREL_EMPHASIS
from ...errors import InputError
from ...files import StrPath
from ..neural.methods import Method
from ..neural.proposer import Proposer
from .odds import generator_costs, safest
from .sketches import Costs
from .steps import Steps
from .synthesizer import StepSynthesizer, Synthesis

KarelDemo = StrPath | Sequence[State]

MAX_DEMOS = 1000
MOST_RUN = 50  # of the cheapest programs, for one that Karel's rules do not stop

# How often people write each word, roughly. Actions and perceptions share theirs by emphasis.
_USUAL_ODDS = {"while": 0.15, "if": 0.12, "if else": 0.08, "repeat": 0.05, "not": 0.3, "end": 0.7}
_ACTION_ODDS, _COUNT_ODDS = 0.6, 0.04


def synthesize_karel(
    demos: StrPath | Iterable[KarelDemo],
    seconds: float = 60.0,
    seed: int = 0,
    method: Method = "both",
    weights: StrPath | None = None,
) -> Synthesis:
    """A demo is a .jsonl file, or its states. Raises `JobError` if no program fits."""
    given = [demos] if isinstance(demos, str | PathLike) else list(demos)
    if not 0 < len(given) <= MAX_DEMOS:
        raise InputError(f"synthesis takes 1 to {MAX_DEMOS} demos, not {len(given)}")
    starts = dict(_read(demo, number) for number, demo in enumerate(given, start=1))
    if all(len(demo.answers) == 1 for demo in starts):
        raise InputError(f"{', '.join(demo.source for demo in starts)}: Karel never acts")
    grammar = karel_grammar()
    as_in_benchmark = 2 * sum(_counts(*pair) for pair in starts.items()) > len(starts)

    def choose(programs: Tokens, costs: Costs, kept: list[Steps]) -> int | None:
        if as_in_benchmark and all(_counts(demo, starts[demo]) for demo in kept):
            return safest(programs, costs, len(kept), np.random.default_rng(seed))
        for index, tokens in enumerate(programs[:MOST_RUN]):
            runs = ((run_karel(grammar.program(tokens), starts[x]), x) for x in kept)
            if all(not run.failure or len(run.actions) == len(x.answers) - 1 for run, x in runs):
                return index
        return None

    costs = generator_costs() if as_in_benchmark else _usual_costs()
    synthesizer = StepSynthesizer(grammar=grammar, costs=costs, choose=choose)
    proposer = None if method == "search" else Proposer.load(grammar, weights, len(KAREL.words))
    if proposer and method == "network":
        return synthesizer.guess([*starts], proposer)
    return synthesizer.find([*starts], seconds, proposer)


def _read(demo: KarelDemo, number: int) -> tuple[Steps, State]:
    is_file = isinstance(demo, str | PathLike)
    source = str(demo) if is_file else f"demo {number}"
    if is_file:
        states = read_states(demo)
    elif not (states := [replace(x, source=f"{source}, state {n}") for n, x in enumerate(demo, 1)]):
        raise InputError(f"{source} has no state")
    answers, actions = observe(states)
    for time in np.flatnonzero(~actions[:-1].any(axis=1))[:1]:
        raise InputError(
            f"{states[time + 1].source}: no single action leads to this state from the one "
            "before; a demo has the start, and the state after each action"
        )
    return Steps(source, answers, actions), states[0]


def _counts(demo: Steps, start: State) -> bool:
    """Whether the demo2program benchmark could have made this demo."""
    clear, marked = (demo.answers[:, KAREL.index[x]] for x in ("front_is_clear", "markers_present"))
    wasted = (demo.actions[:, MOVE] & ~clear) | (demo.actions[:, PICK] & ~marked)
    fits = trials.MIN_STATES <= len(wasted) <= trials.MAX_STATES
    return fits and start.grid.shape == (trials.SIDE, trials.SIDE) and not wasted.any()


def _usual_costs() -> Costs:
    odds = dict(_USUAL_ODDS)
    for words, share in ((KAREL.actions, _ACTION_ODDS), (KAREL.perceptions, 1.0)):
        emphasis = {word.name: dict(KAREL_EMPHASIS).get(word.name, 1.0) ** 0.5 for word in words}
        odds |= {name: share * factor / sum(emphasis.values()) for name, factor in emphasis.items()}
    tokens = karel_grammar().tokens
    return -np.log([odds.get(token, _COUNT_ODDS) for token in tokens], dtype=np.float32)
