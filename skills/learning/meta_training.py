"""Meta-train, save, load and evaluate a `MetaModel` on any family of tasks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...files import StrPath
from ...weights import Weights
from .methods import Method
from .mmaml import MetaConfig, MetaLearner, MetaModel
from .networks import load_into, seeded
from .training import Run, Schedule, Step, train

EVALUATION_BATCH = 100  # tasks
_EVALUATION_STREAM = (0, 0)  # no training step has a spawn key of two numbers


class Outcome(NamedTuple):
    loss: Tensor  # (tasks,): what meta-training lowers
    score: Tensor  # (tasks,): what people read, such as an error, a return or an accuracy
    embeddings: Tensor  # (tasks, embedding)


class Problem(Protocol):
    """A family of tasks that fall into modes."""

    @property
    def kind(self) -> str:
        """Of its weights files."""
        ...

    @property
    def score_name(self) -> str: ...

    @property
    def modes(self) -> Sequence[str]: ...

    def attempt(self, learner: MetaLearner, modes: np.ndarray, rng: np.random.Generator) -> Outcome:
        """Draw one task for each index in `modes`, adapt to it, and try the result on new data."""
        ...


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: MetaConfig
    schedule: Schedule
    tasks_per_step: int
    inner_period: int = 1  # inner steps run in one step of this many; the others are cheaper

    def __post_init__(self) -> None:
        if min(self.tasks_per_step, self.inner_period) < 1:
            raise InputError("tasks_per_step and inner_period must be 1 or more")

    def inner_steps(self, step: int) -> int:
        skipped = self.model.method == Method.MULTITASK or step % self.inner_period
        return 0 if skipped else self.model.inner_steps


class Evaluation(NamedTuple):
    modes: np.ndarray  # (tasks,)
    scores: np.ndarray  # (tasks,)
    embeddings: np.ndarray  # (tasks, embedding)

    def summary(self) -> str:
        error = standard_error(self.scores)
        return f"{self.scores.mean():.3f} ± {error:.3f} over {len(self.scores):,} new tasks"


def standard_error(values: np.ndarray) -> float:
    return float(values.std() / np.sqrt(len(values)))


def meta_train(
    problem: Problem,
    recipe: Recipe,
    *,
    seed: int,
    command: str = "",
    output: StrPath | None = None,
) -> MetaModel:
    """Train from nothing. See `training.train` for what is written to, and beside, `output`."""
    with seeded(seed):
        model = MetaModel(recipe.model)

    def learn(step: Step) -> dict[str, float]:
        modes = step.rng.integers(len(problem.modes), size=recipe.tasks_per_step)
        if model.per_mode:  # the learners take turns, so that together they have one budget
            modes[:] = step.index % len(problem.modes)
        model.set_inner_steps(recipe.inner_steps(step.index))
        outcome = problem.attempt(model.learner(modes[0]), modes, step.rng)
        loss = step.descend(outcome.loss.mean())
        return {"loss": loss, problem.score_name: outcome.score.mean().item()}

    run = Run(kind=problem.kind, config=asdict(recipe), command=command, seed=seed)
    train(model, learn, recipe.schedule, run, output)
    model.set_inner_steps(recipe.model.inner_steps)
    return model.eval()


def model_from(weights: Weights) -> MetaModel:
    """The model that `meta_train` saved."""
    with seeded(0):
        model = MetaModel(weights.config_as(Recipe).model)
    load_into(model, weights)
    return model.eval()


@torch.no_grad()
def evaluate(problem: Problem, model: MetaModel, tasks: int, seed: int) -> Evaluation:
    """Try at least `tasks` new tasks, as many of each mode. A seed gives every model the same."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_EVALUATION_STREAM))
    per_mode = -(-tasks // len(problem.modes))
    batches = [
        np.full(min(EVALUATION_BATCH, per_mode - done), mode)
        for mode in range(len(problem.modes))
        for done in range(0, per_mode, EVALUATION_BATCH)
    ]
    outcomes = [
        problem.attempt(model.learner(modes[0]), modes, stream)
        for modes, stream in zip(batches, rng.spawn(len(batches)), strict=True)
    ]
    return Evaluation(
        np.concatenate(batches),
        torch.cat([outcome.score for outcome in outcomes]).numpy(),
        torch.cat([outcome.embeddings for outcome in outcomes]).numpy(),
    )
