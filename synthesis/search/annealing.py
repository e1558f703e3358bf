"""Search in program space: chains of local edits, each at its own temperature."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
from numpy.random import Generator

from .judge import Judge
from .spaces import Space, TokenSpace
from .task import Returns, Task, unit_of


@dataclass(frozen=True, kw_only=True)
class Annealing:
    """Temperatures and costs are in units of the mean return, as `unit_of` gives them."""

    chains: int = 32
    coldest: float = 0.0005
    hottest: float = 0.015
    size_cost: float = 0.3  # of a token, in temperatures
    solved_size_cost: float = 1.2  # the same, once a perfect program is known
    leniency: float = 0.1  # how far an edit may trail its parent before it is dropped
    swap_period: int = 10  # steps between exchanges of neighbouring temperatures
    attempt_size: int = 300_000  # evaluations before a restart
    patience: int = 20_000  # evaluations spent on making a perfect program smaller
    keeps_dead_code: bool = False

    def space(self, task: Task) -> Space:
        return TokenSpace(task.grammar)

    def search(self, task: Task, judge: Judge, rng: Generator) -> NoReturn:
        chains = _Chains(self, self.space(task), judge, rng)
        while True:
            for _ in range(self.swap_period):
                chains.step()
            chains.exchange()


class _Chains:
    def __init__(self, config: Annealing, space: Space, judge: Judge, rng: Generator) -> None:
        self.config, self.space, self.judge, self.rng = config, space, judge, rng
        self.unit = unit_of(judge.arena.best)
        self.temperatures = self.unit * np.geomspace(config.coldest, config.hottest, config.chains)
        self.members = space.first(config.chains, rng)
        self.returns = judge.score(space, self.members)
        self._panel_changes, self._champion = 0, None

    def step(self) -> None:
        """Try an edit in each chain, by the Metropolis rule."""
        self._follow_judge()
        children = self.space.neighbours(self.members, self.rng)
        floors = self._floors(self.space.sizes(children) - self.space.sizes(self.members))
        returns = self.judge.score(self.space, children, floors)
        taken = returns.sum(axis=1) >= floors[:, -1]
        self.members[taken], self.returns[taken] = children[taken], returns[taken]

    def exchange(self) -> None:
        """Better candidates sink to colder chains, and worse ones rise to be melted."""
        colder = np.arange(self.rng.integers(2), len(self.members) - 1, 2)
        scores, coldness = self.returns.mean(axis=1), 1 / self.temperatures
        gain = (scores[colder + 1] - scores[colder]) * (coldness[colder] - coldness[colder + 1])
        swapped = colder[gain > -self.rng.exponential(size=len(colder))]
        order = np.arange(len(self.members))
        order[swapped], order[swapped + 1] = swapped + 1, swapped
        self.members, self.returns = self.members[order], self.returns[order]

    def _floors(self, growth: np.ndarray) -> Returns:
        """The luck of the Metropolis rule is drawn first, so that a poor edit is dropped early."""
        count, starts = self.returns.shape
        luck, lenience = self.rng.exponential(size=(2, count))
        cost = self.config.solved_size_cost if self.judge.solved else self.config.size_cost
        needed = self.temperatures * (cost * growth - luck)
        played = np.arange(1, starts + 1)
        noise = self.unit * self.config.leniency * np.sqrt(played * (1 - played / starts))
        return self.returns.cumsum(axis=1) + np.outer(needed, played) - np.outer(lenience, noise)

    def _follow_judge(self) -> None:
        judge, stale = self.judge, self._panel_changes != self.judge.panel_changes
        if judge.solved and judge.champion is not self._champion:
            self.members[: len(self.members) // 2] = self._champion = judge.champion
            stale = True
        if stale:
            self.returns = judge.rescore(self.space, self.members)
            self._panel_changes = judge.panel_changes
