"""Train transitions into frozen skills (after Lee et al., ICLR 2019), in rounds of three kinds.

1. Survey, for a skill whose good starts are not known: try it from all around its goal.
2. Warm start: imitate the scripted transition, aimed at the best start that the survey found.
3. PPO, rewarded by the proximity predictor, which learns from the same episodes all along.
"""

from collections import Counter
from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as surprise

from ...envs.tabletop.kinematics import Array
from ...errors import InputError, JobError
from ...files import StrPath
from ...weights import Weights, save_weights
from ..encoding import SKILLS
from ..learning import on_policy
from ..learning.networks import mlp, seeded, to_arrays
from ..learning.ppo import PPO
from ..learning.proximity import ProximityPredictor, proximity_rewards
from ..learning.training import Run, Schedule, Step, train
from ..protocol import Observation
from . import teacher
from .encoding import DONE, FEATURES, MOVES, OPEN, OUTPUTS, POSE_FEATURES
from .experience import Behaviour, Experience, gather
from .learned import KIND
from .trials import Trials

_KEPT = ("policy.", "warm_start.", "predictor.network.")  # what a run needs of the model's arrays


@dataclass(frozen=True, kw_only=True)
class Costs:
    """What is taken off the proximity reward."""

    step: float = 0.35  # without it, the policy learns never to hand over
    skill_step: float = 0.06  # so that leaving its own work to the skill does not pay
    failure: float = 10.0
    brushing: float = 2.0  # a step; a knock is too rare to learn a safe distance from
    straying: float = 2.5  # for handing over beyond where the usual skills are known to work


@dataclass(frozen=True, kw_only=True)
class Recipe:
    skills: tuple[str, ...] = SKILLS
    survey_rounds: int = 0
    warm_rounds: int = 5
    rounds: int = 110  # of PPO
    hidden: tuple[int, ...] = (96, 96)
    imitation_updates: int = 400  # in a round
    imitation_rate: float = 5e-3
    learning_rate: float = 1.5e-3
    spreads: tuple[float, float] = (-0.6, -2.4)  # of exploration, first and last: see `on_policy`
    costs: Costs = field(default_factory=Costs)
    ppo: PPO = field(default_factory=lambda: PPO(smoothing=0.7, clip=0.3))

    def __post_init__(self) -> None:
        if min(self.warm_rounds, self.rounds) < 1 or self.survey_rounds < 0:
            raise InputError("training needs a round or more, both of the warm start and of PPO")

    @property
    def first_ppo_round(self) -> int:
        return self.survey_rounds + self.warm_rounds


def own_skill_recipe(skill: str) -> Recipe:
    """For a skill of which nothing is known but whether it succeeds."""
    # While successes are few, dearer steps would teach the policy to give up at once.
    costs = Costs(step=0.01, skill_step=0.003, failure=2.0, brushing=0.15, straying=0.0)
    return Recipe(
        skills=(skill,),
        survey_rounds=10,
        warm_rounds=7,
        rounds=26,
        learning_rate=6e-4,
        spreads=(-1.2, -2.4),
        costs=costs,
    )


class TransitionModel(nn.Module):
    simulated_steps: Tensor

    def __init__(self, hidden: tuple[int, ...]) -> None:
        super().__init__()
        self.policy = mlp([FEATURES, *hidden, OUTPUTS])
        self.warm_start = mlp([FEATURES, *hidden, OUTPUTS]).requires_grad_(False)
        self.critic = mlp([FEATURES + 1, *hidden, 1])
        self.predictor = ProximityPredictor(POSE_FEATURES, (64, 64))
        self.register_buffer("simulated_steps", torch.tensor(0))


def train_transitions(
    recipe: Recipe,
    trials: Trials,
    seed: int,
    output: StrPath | None = None,
    *,
    command: str = "",
) -> Weights:
    """Train from nothing. See `training.train` for what is written to, and beside, `output`.

    The `command` stands for the trials too: a checkpoint of another one is refused.
    """
    with seeded(seed):
        model = TransitionModel(recipe.hidden)
    config = asdict(recipe) | {"skills": list(recipe.skills), "command": command}
    schedule = _Stages(
        steps=recipe.first_ppo_round + recipe.rounds,
        learning_rate=recipe.learning_rate,
        imitation=Schedule(steps=recipe.first_ppo_round, learning_rate=recipe.imitation_rate),
    )
    run = Run(kind=KIND, config=config, command=command, seed=seed)
    train(model, lambda step: _Round(model, recipe, trials, step).learn(), schedule, run, output)
    arrays = {name: x for name, x in to_arrays(model).items() if name.startswith(_KEPT)}
    config |= {"simulated_steps": int(model.simulated_steps)}
    weights = Weights(kind=KIND, arrays=arrays, config=config, command=command, seed=seed)
    if output is not None:
        save_weights(output, weights)
    return weights


@dataclass(frozen=True, kw_only=True)
class _Stages(Schedule):
    """PPO needs a far lower rate than imitation, and each ends at zero."""

    imitation: Schedule

    def rate(self, index: int) -> float:
        first = self.imitation.steps
        later = Schedule(steps=self.steps - first, learning_rate=self.learning_rate)
        return self.imitation.rate(index) if index < first else later.rate(index - first)


@dataclass
class _Round:
    model: TransitionModel
    recipe: Recipe
    trials: Trials
    step: Step
    aims: dict[int, Array] = field(default_factory=dict)  # the teacher's, in each run

    def learn(self) -> dict[str, float]:
        model, recipe, index = self.model, self.recipe, self.step.index
        taught = index < recipe.first_ppo_round
        behaviour: Behaviour = self._teach if taught else self._explore
        seen = gather(self.trials, recipe.skills, behaviour, self.step.rng)
        model.simulated_steps += seen.simulated_steps
        model.predictor.remember(seen.features[:, :POSE_FEATURES], seen.steps_left, seen.succeeded)
        if index >= recipe.survey_rounds and not model.predictor.counts[0]:
            reason = max(counts := Counter(seen.failures), key=counts.__getitem__, default="")
            raise JobError(f"the skill succeeded from none of the starts tried; mostly, {reason}")
        model.predictor.fit(self.step, 300 if index < recipe.survey_rounds else 40)
        change = 0.0 if taught else self._reinforce(seen)
        if taught and index >= recipe.survey_rounds:
            self._imitate(seen)
        return {
            "success": seen.succeeded[seen.last].float().mean().item(),
            "steps": len(seen.last) / int(seen.last.sum()),
            "skill_steps": seen.skill_steps[seen.last].float().mean().item(),
            "brushing": seen.brushing.sum().item() / int(seen.last.sum()),
            "straying": seen.straying[seen.last].mean().item(),
            "simulated_steps": seen.simulated_steps,
            "policy_change": change,
        }

    def _teach(self, seen: Observation, skill: str, _: Array) -> tuple[Array, Array]:
        rng = self.step.rng
        for row in np.flatnonzero(seen.step == 0).tolist():
            self.aims[int(seen.runs[row])] = self._aim(seen, row, skill)
        lesson = teacher.lesson(seen, np.array([self.aims[run] for run in seen.runs.tolist()]), rng)
        # Shaken, so that the policy sees errors being put right.
        return np.column_stack([self._shaken(lesson[:, :MOVES]), lesson[:, MOVES:]]), lesson

    def _aim(self, seen: Observation, row: int, skill: str) -> Array:
        if not self.recipe.survey_rounds:
            return teacher.USUAL_AIM
        surveying = self.step.index < self.recipe.survey_rounds
        choose = teacher.trial_aim if surveying else teacher.best_aim
        return choose(seen, row, skill, self._proximity, self.step.rng)

    @torch.no_grad()
    def _proximity(self, features: Array) -> Array:
        return self.model.predictor(torch.tensor(features, dtype=torch.float32)).double().numpy()

    @torch.no_grad()
    def _explore(self, _: Observation, __: str, features: Array) -> tuple[Array, Array]:
        outputs = self.model.policy(torch.tensor(features, dtype=torch.float32)).numpy()
        flags = outputs[:, MOVES:] > self.step.rng.logistic(size=(len(outputs), 2))
        drawn = np.column_stack([self._shaken(outputs[:, :MOVES]), flags])
        return drawn, drawn

    def _shaken(self, moves: np.ndarray) -> np.ndarray:
        spread = self._with_spread(torch.tensor(moves, dtype=torch.float32))
        return on_policy.sample_actions(spread, self.step.rng).numpy()

    def _with_spread(self, moves: Tensor) -> Tensor:
        share = max(self.step.index - self.recipe.first_ppo_round, 0) / self.recipe.rounds
        first, last = self.recipe.spreads
        return torch.cat([moves, torch.full_like(moves, first + share * (last - first))], dim=-1)

    def _imitate(self, seen: Experience) -> None:
        for rows in torch.randint(len(seen.features), (self.recipe.imitation_updates, 256)):
            outputs, wanted = self.model.policy(seen.features[rows]), seen.outputs[rows]
            moves = nn.functional.smooth_l1_loss(outputs[:, :MOVES], wanted[:, :MOVES], beta=0.1)
            self.step.descend(moves + 0.3 * surprise(outputs[:, MOVES:], wanted[:, MOVES:]))
        self.model.warm_start.load_state_dict(self.model.policy.state_dict())

    def _reinforce(self, seen: Experience) -> float:
        model, ppo = self.model, self.recipe.ppo
        with torch.no_grad():
            proximity = model.predictor(seen.features[:, :POSE_FEATURES])
        rewards = proximity_rewards(proximity, seen.last) - self._costs(seen)
        states = torch.column_stack([seen.features, proximity])
        first = self.step.index == self.recipe.first_ppo_round
        for _ in range(10 * first):  # an untrained critic would undo the warm start
            ppo.fit_critic(self.step, model.critic, states, rewards, seen.last)

        def judge(rows: Tensor) -> tuple[Tensor, Tensor]:
            outputs, did = model.policy(seen.features[rows]), seen.outputs[rows]
            moves = self._with_spread(outputs[:, :MOVES])
            stopping = surprise(outputs[:, DONE], did[:, DONE], reduction="none")
            kept_up = surprise(outputs[:, OPEN], did[:, OPEN])  # the fingers go on imitating
            other_loss = kept_up + on_policy.saturation_penalty(moves).mean()
            return on_policy.log_probability(moves, did[:, :MOVES]) - stopping, other_loss

        advantages = ppo.fit_critic(self.step, model.critic, states, rewards, seen.last)
        return ppo.improve(self.step, judge, advantages)

    def _costs(self, seen: Experience) -> Tensor:
        costs = self.recipe.costs
        ending = costs.failure * ~seen.succeeded + costs.straying * seen.straying
        ending += costs.skill_step * seen.skill_steps * seen.succeeded
        brushing = costs.brushing * seen.brushing.roll(-1)  # where the step has led
        return costs.step + torch.where(seen.last, ending, brushing)
