"""Fit a function from five noisy points."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from ....envs.meta.regression import MODES, draw_points
from ..meta_training import Outcome, Recipe
from ..methods import Method
from ..mmaml import MetaConfig, MetaLearner
from ..task_network import Examples
from ..training import Schedule

SHOTS, TEST_POINTS = 5, 10
X_UNIT, Y_UNIT = 2.5, 3.0  # the networks see numbers of about size one


class Regression:
    kind = "mmaml/regression"
    most_modes = len(MODES)
    score_name = "squared error"

    def __init__(self, modes: int) -> None:
        self.modes = MODES[:modes]

    def attempt(self, learner: MetaLearner, modes: np.ndarray, rng: np.random.Generator) -> Outcome:
        x, y = draw_points(rng, modes, SHOTS + TEST_POINTS)
        x, y = x[..., None] / X_UNIT, y[..., None] / Y_UNIT
        adapted = learner.adapt(Examples.of(x[:, :SHOTS], y[:, :SHOTS]), squared_error)
        errors = Y_UNIT**2 * adapted.loss(Examples.of(x[:, SHOTS:], y[:, SHOTS:]), squared_error)
        return Outcome(errors, errors, adapted.embeddings)

    def recipe(self, method: Method) -> Recipe:
        """MMAML's and MAML's take about the same CPU time."""
        steps = {1: 4500, 2: 4500, 3: 5500}.get(len(self.modes), 12_000)
        model = MetaConfig(method=method, modes=len(self.modes), inputs=1, targets=1, outputs=1)
        schedule = Schedule(steps=steps, learning_rate=7e-3, optimizer="muon", weight_decay=0.02)
        if method == Method.MMAML:
            model = replace(model, hidden=(32, 32), step_size=0.001, encoder_rounds=4)
            return Recipe(model=model, schedule=schedule, tasks_per_step=256, inner_period=16)
        steps = 700 * len(self.modes) if method == Method.MULTI_MAML else steps * 7 // 10
        return Recipe(
            model=replace(model, hidden=(32, 32, 32), step_size=0.02),
            schedule=replace(schedule, steps=steps, learning_rate=1.2e-2),
            tasks_per_step=128,
        )


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    return (outputs - targets).square().sum(-1)
