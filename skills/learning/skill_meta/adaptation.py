"""Adapt to unseen tasks, an episode at a time. Each task has its own copy of the values."""

import copy

import numpy as np
import torch
from torch import Tensor

from ....envs.tabletop.kinematics import Array
from ..networks import seeded
from .agent import EMBEDDING, Agent, Values, follow, value_loss
from .episodes import Episodes, is_open, run_episodes
from .skills import floats

UPDATES, BATCH = 40, 64  # after each episode
LEARNING_RATES = {True: 1e-3, False: 2e-3}  # from meta-trained values, and from new ones
WANDERING = 0.7  # the share of episodes that leave the next unknown subgoal to the prior
HUNCH = 0.7  # the share of an episode for which a guess at the task is followed, at most


class Adaptation:
    """With `meta=False` only the agent's skills and prior are kept, which is SPiRL."""

    def __init__(self, agent: Agent, tasks: np.ndarray, seed: int = 0, meta: bool = True) -> None:
        self._agent, self._problem, self._tasks, self._meta = agent, agent.problem, tasks, meta
        self._rng = np.random.default_rng([seed, 2])
        self._worlds = agent.problem.worlds(len(tasks))
        features = agent.values.matrices[0].shape[1] - EMBEDDING
        with seeded(seed):
            self._values = (
                copy.deepcopy(agent.values) if meta else Values(features, agent.skills.count)
            )
        self._values.multiply(len(tasks))
        self._target = copy.deepcopy(self._values)
        self._optimizer = torch.optim.Adam(
            self._values.parameters(), LEARNING_RATES[meta], fused=True
        )
        self._rewarded = np.zeros((len(tasks), *agent.rewarded.shape[1:]))
        self._reached = np.zeros(len(tasks), int)
        self._ruled_out = np.zeros((len(tasks), len(agent.problem.training)), bool)
        self._rows: list[Tensor] = []

    def practise(self) -> np.ndarray:
        """Run an episode of each task and learn from it. Gives which of them were solved."""
        episodes = self._run()
        self._remember(episodes)
        if self._reached.any():
            self._fit()
        return episodes.progress[:, -1] == self._problem.subgoals

    def test(self) -> np.ndarray:
        """Likewise, but nothing is learned."""
        return self._run().progress[:, -1] == self._problem.subgoals

    def _run(self) -> Episodes:
        """Until a task has paid, act as if it were a training task that is not yet ruled out."""
        agent, problem = self._agent, self._problem
        knowing = self._reached > 0
        odds = (1e-6 + ~self._ruled_out) * (agent.reached.numpy() > 0)
        guesses = (odds * self._rng.random(odds.shape)).argmax(axis=1)
        guessed = agent.rewarded.numpy()[guesses], agent.reached.numpy()[guesses]
        embeddings = self._encoded(
            np.where(knowing[:, None, None], self._rewarded, guessed[0]),
            np.where(knowing, self._reached, guessed[1]),
        )
        wandering = self._rng.random(len(guesses)) < WANDERING
        left = np.full(len(guesses), self._meta * HUNCH * problem.steps)

        def choose(states: Array, features: Tensor, log_prior: Tensor) -> Tensor:
            progress = problem.progress(states, problem.training[guesses])
            left[:] = (left - agent.skills.horizon) * is_open(progress, problem.subgoals)
            logits = self._values(features[:, None], embeddings)[:, 0]
            at_frontier = problem.progress(states, self._tasks) >= self._reached
            steering = np.where(knowing, ~(wandering & at_frontier), left > 0)
            return agent.policy(logits * floats(steering)[:, None], log_prior)

        return run_episodes(agent, self._worlds, self._tasks, choose, self._rng)

    @torch.no_grad()
    def _encoded(self, rewarded: Array, reached: np.ndarray) -> Tensor:
        return self._agent.encode(rewarded, reached)[:, None] * self._meta

    @torch.no_grad()
    def _remember(self, episodes: Episodes) -> None:
        agent, problem, (states, skills, progress, _) = self._agent, self._problem, episodes
        rewards = np.diff(progress).clip(min=0) / problem.subgoals
        for task, at in np.argwhere(rewards).tolist():
            if (level := progress[task, at + 1]) > self._reached[task]:
                self._rewarded[task, self._reached[task] : level] = states[task, at + 1]
                self._reached[task] = level
        self._ruled_out |= (problem.progress(states[:, :, None], problem.training) > 0).any(axis=1)
        returns = rewards.copy()
        for at in reversed(range(rewards.shape[1] - 1)):
            returns[:, at] += agent.discount * returns[:, at + 1]
        features = floats(problem.features(states))
        going_on = agent.discount * is_open(progress[:, 1:], problem.subgoals)
        new = [torch.tensor(skills), features[:, :-1], features[:, 1:]]
        new += [agent.skills.log_prior(features[:, 1:]), *map(floats, (rewards, going_on, returns))]
        pairs = zip(self._rows, new, strict=False)
        self._rows = [torch.cat(pair, dim=1) for pair in pairs] or new

    def _fit(self) -> None:
        embeddings = self._encoded(self._rewarded, self._reached)
        # Half of each batch is choices that led to a reward, which may be few among many.
        made, led = (self._rows[0] >= 0).numpy(), (self._rows[-1] > 0).numpy()
        odds = made / made.sum(1, keepdims=True) + led / led.sum(1, keepdims=True).clip(min=1)
        drawn = [self._rng.choice(len(x), (UPDATES, BATCH), p=x / x.sum()) for x in odds]
        tasks, knowing = torch.arange(len(odds))[:, None], floats(self._reached > 0)
        for rows in torch.tensor(np.stack(drawn, axis=1)):
            batch = (x[tasks, rows] for x in self._rows)
            skills, features, following, log_prior, rewards, going_on, returns = batch
            with torch.no_grad():
                logits = self._target(following, embeddings)
                to_come = (self._agent.policy(logits, log_prior) * logits.sigmoid()).sum(-1)
                # What an episode did get is a floor, which carries a first reward back at once.
                targets = torch.maximum(rewards + going_on * to_come, returns).clamp(max=1)
            losses = value_loss(self._values(features, embeddings), skills, targets)
            self._optimizer.zero_grad()
            (losses.mean(1) * knowing).sum().backward()
            self._optimizer.step()
            follow(self._target, self._values, 0.2)
