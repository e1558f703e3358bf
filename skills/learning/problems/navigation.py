"""Steer a point to a hidden goal after twenty trial episodes."""

import numpy as np

from ....envs.meta.navigation import PointMasses, draw_goals
from ..meta_training import Outcome, Recipe
from ..methods import Method
from ..mmaml import MetaConfig, MetaLearner
from ..training import Schedule
from ..trials import EXTRA_TARGETS, Trials

TRIALS = Trials(episodes=10, discount=0.2)  # the reward shows at once whether a step was good


class Navigation:
    kind = "mmaml/navigation"
    most_modes = 12
    score_name = "return"

    def __init__(self, modes: int) -> None:
        self.modes = [f"{360 * mode / modes:.0f}°" for mode in range(modes)]

    def attempt(self, learner: MetaLearner, modes: np.ndarray, rng: np.random.Generator) -> Outcome:
        return TRIALS.attempt(learner, PointMasses(draw_goals(rng, modes, len(self.modes))), rng)

    def recipe(self, method: Method) -> Recipe:
        modulated = method == Method.MMAML
        if modulated:
            step_size, rate = 0.005, 5e-3
        elif len(self.modes) <= 2:  # here MAML is unstable at the larger values
            step_size, rate = 0.02, 4e-3
        else:
            step_size, rate = 0.05, 1e-2
        model = MetaConfig(
            method=method,
            modes=len(self.modes),
            inputs=2,
            targets=2 + EXTRA_TARGETS,
            outputs=4,
            hidden=(32, 32),
            inner_steps=1 if modulated else 2,  # two rounds of trials for all
            step_size=step_size,
            encoder_width=32,
            encoder_rounds=1,
            embedding=16,
        )
        schedule = Schedule(steps=600, learning_rate=rate, optimizer="muon")
        return Recipe(model=model, schedule=schedule, tasks_per_step=16)
