"""Learn the skills from play, and then the values and the task encoder from the training tasks."""

import copy
import math
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from ....envs.tabletop.kinematics import Array
from ....weights import Weights
from ..networks import load_into, seeded, to_arrays
from ..training import Run, Schedule, Step, train
from .agent import Agent, follow, value_loss
from .episodes import Episodes, is_open, run_episodes
from .problem import Problem
from .skills import Skills, floats

KIND = "skill-meta-rl"
BATCH = 256
EXPLORING = 0.25  # the share of choices that are left to the prior
EXAMPLES = 16  # rewarded states that are kept for each subgoal of each task
REWARD_WEIGHT = 8.0  # how much likelier a choice is to be learned from for a task that pays for it


@dataclass(frozen=True, kw_only=True)
class Recipe:
    with_skills: bool = True
    skill_updates: int = 3000
    updates: int = 8000
    steps: int = 400_000  # in the simulator, spread evenly over the updates

    def scaled(self, share: float) -> "Recipe":
        counts = ("skill_updates", "updates", "steps")
        return replace(self, **{name: math.ceil(getattr(self, name) * share) for name in counts})


def meta_train(
    problem: Problem, recipe: Recipe, seed: int = 0, command: str = "meta_train"
) -> Weights:
    with seeded(seed):
        agent = Agent(problem, recipe.with_skills)
    run = Run(kind=f"{KIND}/{problem.name}", config=asdict(recipe), command=command, seed=seed)
    if isinstance(skills := agent.skills, Skills):
        play = problem.play(np.random.default_rng([seed, 1]))
        schedule = Schedule(steps=recipe.skill_updates, learning_rate=6e-3, max_gradient_norm=5)
        train(skills, lambda step: skills.learn(step, *play), schedule, run)
    learned = torch.nn.ModuleList([agent.encoder, agent.values])
    train(learned, _Trainer(agent, recipe), Schedule(steps=recipe.updates, learning_rate=2e-3), run)
    return run.weights(to_arrays(agent))


def agent_from(problem: Problem, weights: Weights) -> Agent:
    agent = Agent(problem, weights.config_as(Recipe).with_skills)
    load_into(agent, weights)
    return agent


class _Trainer:
    """Tasks share their physics, so every episode teaches every task, by that task's rewards."""

    def __init__(self, agent: Agent, recipe: Recipe) -> None:
        self._agent, self._recipe, self._problem = agent, recipe, agent.problem
        self._tasks = agent.problem.training
        self._worlds, self._target = (
            agent.problem.worlds(len(self._tasks)),
            copy.deepcopy(agent.values),
        )
        self._examples = np.repeat(agent.rewarded.numpy()[:, :, None], EXAMPLES, axis=2)
        self._counts = np.zeros(agent.rewarded.shape[:2], int)
        self._rows: list[Tensor] = []
        self._steps, self._solved = 0, 0.0

    def __call__(self, step: Step) -> dict[str, float]:
        agent, recipe, rng = self._agent, self._recipe, step.rng
        # The first fifth comes before any update, and the last well before they end.
        while self._steps < recipe.steps * min(0.2 + step.index / recipe.updates, 1):
            self._remember(self._explore(rng), rng)
        rows = torch.randint(len(self._rows[0]), (BATCH,))
        features, skills, following, log_prior, before, after = (x[rows] for x in self._rows)
        subgoals = self._problem.subgoals
        chances = is_open(before, subgoals) * (1 + REWARD_WEIGHT * (after > before))
        tasks = torch.multinomial(chances, 1)
        before, after = (x.gather(1, tasks)[:, 0] for x in (before, after))
        embeddings = self._embeddings(rng, partly=True)[tasks.T]
        with torch.no_grad():
            policy = agent.policy(agent.values(following[None], embeddings)[0], log_prior)
            to_come = (policy * self._target(following[None], embeddings)[0].sigmoid()).sum(-1)
            to_come *= agent.discount * is_open(after, subgoals)
            targets = ((after - before).clamp(min=0) / subgoals + to_come).clamp(max=1)
        logits = agent.values(features[None], embeddings)[0]
        loss = step.descend(value_loss(logits, skills, targets).mean())
        follow(self._target, agent.values, 0.04)
        return {"loss": loss, "solved": self._solved}

    def _embeddings(self, rng: np.random.Generator, partly: bool = False) -> Tensor:
        """Or `partly`, as when episodes have yet to find a task's later subgoals."""
        drawn = (rng.random(self._counts.shape) * self._counts.clip(max=EXAMPLES)).astype(int)
        examples = np.take_along_axis(self._examples, drawn[..., None, None], axis=2)[:, :, 0]
        reached = self._agent.reached.numpy()
        if partly:
            most = rng.integers(1, self._problem.subgoals * 3 // 2 + 1, len(reached))
            reached = np.minimum(reached, most)
        return self._agent.encode(examples, reached)

    def _explore(self, rng: np.random.Generator) -> Episodes:
        agent = self._agent
        embeddings = self._embeddings(rng).detach()

        def choose(_: Array, features: Tensor, log_prior: Tensor) -> Tensor:
            policy = agent.policy(agent.values(features[None], embeddings[None])[0], log_prior)
            return torch.lerp(policy, log_prior.softmax(-1), EXPLORING)

        episodes = run_episodes(agent, self._worlds, self._tasks, choose, rng)
        self._steps += episodes.steps
        self._solved = float(np.mean(episodes.progress[:, -1] == self._problem.subgoals))
        return episodes

    @torch.no_grad()
    def _remember(self, episodes: Episodes, rng: np.random.Generator) -> None:
        agent, problem = self._agent, self._problem
        runs, at = (episodes.skills >= 0).nonzero()
        states, following = episodes.states[runs, at], episodes.states[runs, at + 1]
        before, after = (problem.progress(x[:, None], self._tasks) for x in (states, following))
        paid = np.argwhere(is_open(before, problem.subgoals) & (after > before))
        for row, task in rng.permutation(paid).tolist():
            level = after[row, task] - 1
            self._examples[task, level, self._counts[task, level] % EXAMPLES] = following[row]
            self._counts[task, level] += 1
        agent.rewarded.copy_(floats(self._examples[:, :, 0]))
        agent.reached.copy_(torch.tensor((self._counts > 0).cumprod(axis=1).sum(axis=1)))
        features, next_features = (floats(problem.features(x)) for x in (states, following))
        new = [features, torch.tensor(episodes.skills[runs, at]), next_features]
        new += [agent.skills.log_prior(next_features)]
        new += [torch.tensor(x, dtype=torch.int8) for x in (before, after)]
        self._rows = (
            [torch.cat(x) for x in zip(self._rows, new, strict=True)] if self._rows else new
        )
