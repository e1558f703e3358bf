"""Search in the VAE's latent space: the cross-entropy method, and plain sampling beside it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np
import torch
from numpy.random import Generator

from ...dsl.derivations import Tokens
from ...dsl.grammar import grammar_for
from ...dsl.productions import Dialect
from ..latent.vae import ProgramVae
from .judge import Judge
from .spaces import TokenSpace
from .task import Task


@dataclass(frozen=True, kw_only=True)
class LatentSampling:
    """Decodes vectors from the prior, and learns nothing from their returns."""

    weights: Path | None = None  # None takes those that ship
    population: int = 256
    spread: float = 1.0  # of the first vectors
    attempt_size: int = 100_000
    patience: int = 0
    keeps_dead_code: bool = False

    def search(self, task: Task, judge: Judge, rng: Generator) -> NoReturn:
        vae = self._load(task)
        while True:
            vectors = rng.normal(0, self.spread, (self.population, vae.config.latent))
            judge.score(TokenSpace(vae.grammar), _decode(vae, vectors))

    def _load(self, task: Task) -> ProgramVae:
        torch.set_num_threads(1)  # the steps are small, and each worker has one core
        # The VAE has no tokens for a task's own names and numbers.
        dialect = Dialect(emphasis=task.grammar.dialect.emphasis)
        return ProgramVae.load(grammar_for(task.grammar.vocabulary, dialect), self.weights)


@dataclass(frozen=True, kw_only=True)
class CrossEntropy(LatentSampling):
    """Each round moves a Gaussian to the mean of its best samples. It restarts once it stalls."""

    elite: int = 4
    narrowest: float = 0.3  # the samples of a round have spreads from this to `widest`
    widest: float = 0.8
    reach: float = 1.0  # the centre's greatest root mean square; the VAE knows little further out
    stall: int = 30  # rounds without a better elite

    def search(self, task: Task, judge: Judge, rng: Generator) -> NoReturn:
        vae = self._load(task)
        while True:
            self._climb(vae, judge, rng)

    def _climb(self, vae: ProgramVae, judge: Judge, rng: Generator) -> None:
        spreads = np.geomspace(self.narrowest, self.widest, self.population)[:, None]
        shape = self.population, vae.config.latent
        vectors, record, stalled = rng.normal(0, self.spread, shape), -np.inf, 0
        while stalled < self.stall:
            scores = judge.score(TokenSpace(vae.grammar), _decode(vae, vectors)).mean(axis=1)
            elite = np.lexsort((rng.random(len(scores)), -scores))[: self.elite]
            stalled = 0 if scores[elite].mean() > record else stalled + 1
            record = max(record, scores[elite].mean())
            centre = vectors[elite].mean(axis=0)
            centre /= max(1, np.sqrt(np.square(centre).mean()) / self.reach)
            vectors = centre + spreads * rng.normal(size=shape)


def _decode(vae: ProgramVae, vectors: np.ndarray) -> Tokens:
    return vae.decoder.decode(torch.from_numpy(vectors).float())
