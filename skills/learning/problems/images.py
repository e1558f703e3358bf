"""Tell five new classes of image apart from one example of each."""

from functools import cached_property
from typing import Literal

import numpy as np
from torch import Tensor

from ....envs.meta.few_shot import WAYS, draw_images, spliced, turned_and_mirrored
from ....envs.meta.image_sets import IMAGE_SETS, SIDE
from ..meta_training import Outcome, Recipe
from ..methods import Method
from ..mmaml import MetaConfig, MetaLearner
from ..task_network import Examples
from ..training import Schedule

SHOTS, TEST_IMAGES = 1, 4  # of each class


class Images:
    kind = "mmaml/images"
    most_modes = len(IMAGE_SETS)
    score_name = "accuracy"

    def __init__(self, modes: int, held_out: Literal["validation", "test"] = "test") -> None:
        self.modes = list(IMAGE_SETS)[:modes]
        self.held_out = held_out

    @cached_property
    def _train(self) -> list[np.ndarray]:
        """With more classes made from those there are. A turned face would be too easy."""
        sets = {name: _standardized(IMAGE_SETS[name]().train) for name in self.modes}
        return [
            spliced(x) if name == "faces" else turned_and_mirrored(x) for name, x in sets.items()
        ]

    @cached_property
    def _unseen(self) -> list[np.ndarray]:
        return [_standardized(getattr(IMAGE_SETS[name](), self.held_out)) for name in self.modes]

    def attempt(self, learner: MetaLearner, modes: np.ndarray, rng: np.random.Generator) -> Outcome:
        sets = self._train if learner.training else self._unseen
        images = draw_images(rng, sets, modes, SHOTS + TEST_IMAGES)
        support, query = _labelled(images[:, :SHOTS]), _labelled(images[:, SHOTS:])
        adapted = learner.adapt(support, cross_entropy)
        logits = adapted(query.inputs)
        right = logits.argmax(-1) == query.targets.argmax(-1)
        loss = query.mean(cross_entropy(logits, query.targets))
        return Outcome(loss, query.mean(right), adapted.embeddings)

    def recipe(self, method: Method) -> Recipe:
        model = MetaConfig(
            method=method,
            modes=len(self.modes),
            inputs=SIDE**2,
            targets=WAYS,
            outputs=WAYS,
            hidden=(128, 64),
            inner_steps=3,
            step_size=0.3,
            encoder_width=32,
            encoder_rounds=1,
            embedding=8,
        )
        schedule = Schedule(steps=1000, learning_rate=5e-3, optimizer="muon", weight_decay=0.2)
        return Recipe(model=model, schedule=schedule, tasks_per_step=32)


def cross_entropy(logits: Tensor, one_hot: Tensor) -> Tensor:
    return -(logits.log_softmax(-1) * one_hot).sum(-1)


def _standardized(images: np.ndarray) -> np.ndarray:
    centred = images - images.mean((-2, -1), keepdims=True)
    return centred / (2 * centred.std((-2, -1), keepdims=True) + 1e-3)


def _labelled(images: np.ndarray) -> Examples:
    tasks, per_class = images.shape[:2]
    labels = np.tile(np.eye(WAYS), (tasks, per_class, 1))
    return Examples.of(images.reshape(tasks, per_class * WAYS, -1), labels)
