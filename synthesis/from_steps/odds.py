"""Which of the Karel programs that fit some demos is likeliest to fit further ones.

This is Bayes's rule for demos from the demo2program benchmark's generator. It keeps only runs that
count, so a program whose runs count in few worlds explains the demos' own worlds the better.
"""

import math

import numpy as np

from ...dsl.derivations import Tokens
from ...envs.karel import generator as g
from ...envs.karel.trials import NO_RUN, behaviours, draw_worlds
from ...envs.karel.vocabulary import KAREL
from .sketches import Costs

# The benchmark has trees of four levels. Deeper ones, and any at all, keep some of the odds.
LEVEL_SHARES = (0.0, 0.0, 0.0, 0.5, 0.2, 0.2, 0.09)
FLAT_SHARE = 1e-4
STATEMENT_COST = 0.4  # nats; about what a place in the tree costs
RIVALS = 150  # that are run, in so many worlds:
WORLDS = 1500
WORTH_CHANGING = (
    0.03  # the gain in expected accuracy for which the likeliest program is passed over
)


def generator_costs() -> Costs:
    """For each token: about what it adds to a program's improbability, in nats."""
    odds = {
        **{word.name: p for word, p in zip(KAREL.actions, g.WORD_ODDS, strict=True)},
        **g.CONTROLS,
    }
    odds = {name: p * math.exp(-STATEMENT_COST) for name, p in odds.items()}
    odds |= {word.name: p for word, p in zip(KAREL.perceptions, g.WORD_ODDS, strict=True)}
    odds |= {"not": g.NEGATION, "end": 1.0}
    return -np.log(
        [odds.get(token, 1 / 20) for token in g.karel_grammar().tokens], dtype=np.float32
    )


def safest(programs: Tokens, costs: Costs, demos: int, rng: np.random.Generator) -> int:
    """The index of the program with the best odds of giving five further demos exactly."""
    priors = g.chances(programs, len(LEVEL_SHARES)) @ LEVEL_SHARES
    priors = np.log(priors + FLAT_SHARE * np.exp(-costs.astype(float)))
    rivals = np.argsort(-priors, kind="stable")[:RIVALS]
    if len(rivals) == 1:
        return 0
    runs = behaviours(g.karel_grammar().compile(programs[rivals]), draw_worlds(WORLDS, rng))
    counts = (runs != NO_RUN).sum(axis=1)
    shares = (counts + 0.5) / (WORLDS + 1)
    odds = priors[rivals] + np.log(_chance_of_being_kept(shares)) - demos * np.log(shares)
    odds = np.exp(odds - np.logaddexp.reduce(odds))
    expected = np.zeros(len(rivals))
    for meant in np.flatnonzero((odds > 1e-3) & (counts > 0)):
        alike = ((runs == runs[meant]) & (runs[meant] != NO_RUN)).sum(axis=1) / counts[meant]
        expected += odds[meant] * alike**g.UNSEEN
    return int(rivals[np.where(expected > expected.max() - WORTH_CHANGING, odds, -1).argmax()])


def _chance_of_being_kept(shares: np.ndarray) -> np.ndarray:
    """That enough of the generator's tries count, if each does with these chances."""
    enough = np.arange(g.SEEN, g.TRIES + 1)
    ways = np.array([float(math.comb(g.TRIES, n)) for n in enough])
    return (ways * shares[:, None] ** enough * (1 - shares[:, None]) ** (g.TRIES - enough)).sum(1)
