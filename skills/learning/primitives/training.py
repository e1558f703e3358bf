"""Meta-train the skills by imitating their references, on blocks and arms that vary."""

from dataclasses import asdict, dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from ....envs.tabletop.kinematics import Array
from ....errors import InputError
from ....files import StrPath
from ....progress import progress
from ....weights import Weights
from ...encoding import CORRECTION, SKILLS, UNIT
from ...learned import KIND
from ...practice import Variety
from ..methods import Method
from ..networks import load_into, seeded, to_arrays
from ..training import Run, Schedule, Step, train
from .model import SkillConfig, SkillModel, examples_of, soft_norm
from .rows import Rows, watch_reference

TRACKER_NOISE = 0.0015  # metres, at most, on the positions in a task's examples
CODE_MEMORY = 0.98  # of the running mean of each skill's embeddings
CALIBRATION_WEIGHT = 0.3
EMBEDDED_EPISODES = 50
_DATA_STREAM, _NEW_DATA_STREAM = (1, 0), (1, 1)  # no training step has a spawn key of two numbers


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A task is one skill on an arm with its own calibration offset."""

    model: SkillConfig = field(default_factory=SkillConfig)
    schedule: Schedule = field(
        default_factory=lambda: Schedule(steps=10_000, learning_rate=6e-3, optimizer="muon")
    )
    variety: Variety = field(default_factory=Variety)
    episodes: int = 600  # of each reference
    copies: int = 12  # jittered, of each of their steps
    offset: float = 0.03  # metres at most, along each axis
    tasks_per_skill: int = 4
    shots: int = 24  # steps shown of each task: about five demos' worth
    queries: int = 48
    inner_period: int = 10  # gradient steps are meta-trained in one step of this many

    def __post_init__(self) -> None:
        if self.episodes < 1:
            raise InputError(f"episodes must be 1 or more, got {self.episodes}")


class Tasks(NamedTuple):
    skills: np.ndarray  # (tasks,) indices into SKILLS
    errors: Array  # (tasks, 1, CORRECTION): the correction that each needs
    support: Rows  # (tasks, shots, ...), as its arm reports them


class Experience:
    """What the references did, from which tasks are drawn."""

    def __init__(self, recipe: Recipe, rng: np.random.Generator) -> None:
        self.recipe, self.approaches, self.steps = recipe, list[Rows](), list[Rows]()
        with progress("watching the references", len(SKILLS)) as report:
            for skill in SKILLS:
                scenes = [recipe.variety(rng) for _ in range(recipe.episodes)]
                taken, jittered = watch_reference(skill, scenes, rng, recipe.copies)
                self.approaches.append(taken.approach())
                self.steps.append(jittered)
                report(len(self.steps))

    def tasks(self, per_skill: int, rng: np.random.Generator) -> Tasks:
        skills = np.repeat(np.arange(len(SKILLS)), per_skill)
        errors = np.zeros((len(skills), 1, CORRECTION))
        errors[..., :3] = rng.uniform(-1, 1, (len(skills), 1, 3)) * self.recipe.offset / UNIT
        errors[skills == SKILLS.index("place")] = 0  # it aims the block, not the hand
        noise = rng.normal(0, TRACKER_NOISE / UNIT, (len(skills), self.recipe.shots, CORRECTION))
        noise *= rng.random((len(skills), 1, 1)) * (1, 1, 1, 0)
        support = _draw(self.approaches, per_skill, self.recipe.shots, rng)
        return Tasks(skills, errors, support.misread(errors + noise))

    def queries(self, per_skill: int, rng: np.random.Generator) -> Rows:
        return _draw(self.steps, per_skill, self.recipe.queries, rng)


def train_skills(recipe: Recipe, seed: int, output: StrPath | None = None) -> Weights:
    """Train from nothing. See `training.train` for what is written to, and beside, `output`."""
    with seeded(seed):
        model = SkillModel(recipe.model)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_DATA_STREAM))
    # Gathered at the first step, so that a bad `output` or checkpoint is refused before the wait.
    experience = cache(lambda: Experience(recipe, rng))

    command = (
        f"armlet train skills --method {recipe.model.method} --steps {recipe.schedule.steps} "
        f"--episodes {recipe.episodes} --seed {seed}"
    )
    run = Run(kind=KIND, config=asdict(recipe), command=command, seed=seed)
    train(model, lambda step: _learn(model, experience(), step), recipe.schedule, run, output)
    return run.weights(to_arrays(model))


def model_from(weights: Weights) -> SkillModel:
    with seeded(0):
        model = SkillModel(weights.config_as(Recipe).model)
    load_into(model, weights)
    return model


@torch.no_grad()
def embed_tasks(weights: Weights, tasks: int, seed: int) -> tuple[Array, np.ndarray]:
    """The embeddings of about this many new tasks, and each one's index into `SKILLS`."""
    model, recipe = model_from(weights), weights.config_as(Recipe)
    if not model.learner.modulates:
        raise InputError(
            f"{weights.source}: {recipe.model.method} has no embeddings; only mmaml has"
        )
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_NEW_DATA_STREAM))
    experience = Experience(Recipe(episodes=EMBEDDED_EPISODES, copies=0), rng)
    skills, _, support = experience.tasks(-(-tasks // len(SKILLS)), rng)
    return model.learner.modulate(examples_of(support)).embeddings.numpy(), skills


def _learn(model: SkillModel, experience: Experience, step: Step) -> dict[str, float]:
    recipe = experience.recipe
    skills, errors, support = experience.tasks(recipe.tasks_per_skill, step.rng)
    queries = examples_of(experience.queries(recipe.tasks_per_skill, step.rng))
    skipped = recipe.model.method == Method.MULTITASK or step.index % recipe.inner_period
    codes = model.codes[skills]
    adapted = model.adapt(support, codes, 0 if skipped else recipe.model.inner_steps)
    if model.learner.modulates:
        # The policy runs on a skill's mean embedding, so half of the tasks practise with that.
        embeddings = torch.nn.functional.normalize(adapted.embeddings, dim=-1)
        codes = torch.where(torch.arange(len(skills))[:, None] % 2 == 0, embeddings, codes)
        means = embeddings.detach().unflatten(0, (len(SKILLS), -1)).mean(1)
        model.codes = means.lerp(model.codes, CODE_MEMORY)
    # The policy learns from true states: a half-right correction would only blur it.
    imitation = model.imitation_loss(torch.zeros(1, 1, CORRECTION), queries.targets, codes[:, None])
    miss = soft_norm(adapted(queries.inputs) - torch.tensor(errors, dtype=torch.float32)).mean()
    step.descend(imitation.mean() + CALIBRATION_WEIGHT * miss)
    return {"imitation": imitation.mean().item(), "calibration_mm": 1000 * UNIT * miss.item()}


def _draw(pools: list[Rows], per_skill: int, count: int, rng: np.random.Generator) -> Rows:
    return Rows.joined([pool[rng.integers(len(pool), size=(per_skill, count))] for pool in pools])
