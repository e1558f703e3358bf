"""The cross-entropy method on the ten Karel tasks, beside random samples of the same decoder."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..envs.karel.tasks import TASKS
from ..synthesis.latent.training import VaeTraining, train_vae
from ..synthesis.search.cem import CrossEntropy, LatentSampling
from ..synthesis.search.grammars import usual_grammar
from . import Figure, Settings
from ._karel import short_name, summary, trial

SECONDS, SEEDS = 20.0, 3


def run(settings: Settings) -> Iterator[Figure]:
    seconds, count = (0.2, 1) if settings.quick else (SECONDS, SEEDS)
    seeds = range(settings.seed, settings.seed + count)
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "karel.safetensors") if settings.retrain else None
        if weights:
            training = VaeTraining(steps=20) if settings.quick else VaeTraining()
            train_vae(usual_grammar("karel"), training, settings.seed, weights)
        for name, kind in (("cem", CrossEntropy), ("sample", LatentSampling)):
            means = []
            for task in TASKS.values():
                trials = [trial(task, kind(weights=weights), seconds, seed) for seed in seeds]
                yield (figure := summary(f"{name}/{short_name(task)}", trials))
                means.append(figure.value)
            yield Figure(f"{name}/mean", float(np.mean(means)), f"{seconds:g} CPU s a search")
