"""Skills from a Panda's demos in a narrow region, tested where starts and goals spread wider."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..skills.learning.observation.methods import Method
from ..weights import load_weights
from ..workers import spread
from . import Figure, Settings
from ._watching import WORDS, demos, scene, trial

SHIPPED = Path(__file__).parents[1] / "skills" / "learning" / "trained"
DEMOS, SCENES = 20, 300


@dataclass(frozen=True)
class Variant:
    task: str
    label: str = ""
    robot: str = "panda"
    method: Method = Method.PROXIMITY
    hand: bool = True

    @property
    def file(self) -> str:
        return "-".join(filter(None, ("watched", self.task, self.label))) + ".safetensors"


VARIANTS = [
    variant
    for task in WORDS
    for variant in (
        Variant(task),
        Variant(task, "ur5e", robot="ur5e"),
        Variant(task, "ur5e-no-hand", robot="ur5e", hand=False),
        Variant(task, "bco", method=Method.BCO),
        Variant(task, "gaifo", method=Method.GAIFO),
    )
]


def run(settings: Settings) -> Iterator[Figure]:
    variants = VARIANTS[::5] if settings.quick else VARIANTS
    measure = partial(_figures, seed=settings.seed, retrain=settings.retrain, quick=settings.quick)
    for figures in spread(settings.workers, measure, variants):
        yield from figures


def learn(variant: Variant, folder: Path, seed: int, quick: bool = False) -> None:
    import torch

    from ..skills.learning.observation.training import LEAST_STEPS, STEPS, learn_skill

    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    learn_skill(
        WORDS[variant.task],
        demos(variant.task, DEMOS, seed, variant.hand),
        folder / variant.file,
        robot=variant.robot,
        method=variant.method,
        steps=LEAST_STEPS if quick else STEPS,
        seed=seed,
        command=f"armlet bench observation --retrain --seed {seed}",
    )


def _figures(variant: Variant, seed: int, retrain: bool, quick: bool) -> list[Figure]:
    count, figures = 5 if quick else SCENES, []
    with tempfile.TemporaryDirectory() as scratch:
        if retrain:
            learn(variant, Path(scratch), seed, quick)
        weights = (Path(scratch) if retrain else SHIPPED) / variant.file
        steps = load_weights(weights).config["steps"]
        for width in (2,) if variant.label else (1, 2):
            rng = np.random.default_rng([seed, 3, width])
            scenes = [scene(rng, width, variant.robot) for _ in range(count)]
            right, wrong = trial(variant.task, weights, scenes)
            name = "/".join(filter(None, (variant.task, f"{width}x", variant.label)))
            note = f"{right} of {count}, no retries; {wrong} false successes; {steps} steps"
            figures.append(Figure(name, right / count, note))
    if not variant.label:
        figures.append(Figure(f"{variant.task}/steps", steps, "control steps of practice"))
    return figures
