"""The cross-entropy method on the ten Karel tasks, beside random samples of the same decoder."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..synthesis.latent.training import VaeTraining, train_vae
from ..synthesis.search.cem import CrossEntropy, LatentSampling
from ..synthesis.search.grammars import usual_grammar
from . import Figure, Settings
from ._karel import short_name, summary, trials_by_task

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
            means, method = [], kind(weights=weights)
            for task, trials in trials_by_task(method, seconds, seeds, settings.workers):
                yield (figure := summary(f"{name}/{short_name(task)}", trials))
                means.append(figure.value)
            yield Figure(f"{name}/mean", float(np.mean(means)), f"{seconds:g} CPU s a search")
