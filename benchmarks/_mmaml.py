"""Compare MMAML with MAML and with one MAML per mode, on the same new tasks."""

from collections.abc import Iterator, Sequence

import torch

from ..skills.learning.meta_training import Evaluation, evaluate, standard_error
from ..skills.learning.methods import Method
from ..skills.learning.mmaml import MetaModel
from ..skills.learning.problems.catalog import Experiment, load_experiment
from . import Figure, Settings

QUICK_TASKS, QUICK_STEPS = 60, 3


def compare(
    name: str, mode_counts: Sequence[int], tasks: int, settings: Settings
) -> Iterator[Figure]:
    torch.set_num_threads(1)  # as in `armlet train meta`, so that retraining gives its weights
    tasks = QUICK_TASKS if settings.quick else tasks
    for modes in mode_counts:
        problem, scores = Experiment(name, modes).problem(), {}
        for method in (Method.MMAML, Method.MAML, Method.MULTI_MAML):
            model = _model(Experiment(name, modes, method), settings)
            result = evaluate(problem, model, tasks, settings.seed)
            scores[method] = result.scores
            yield _figure(f"{method}/{modes}", problem.score_name, problem.modes, result)
            if method == Method.MMAML:
                model.set_inner_steps(0)
                result = evaluate(problem, model, tasks, settings.seed)
                yield _figure(f"modulation-only/{modes}", problem.score_name, problem.modes, result)
        gaps = scores[Method.MMAML] - scores[Method.MAML]
        note = f"± {standard_error(gaps):.3f}, task by task"
        yield Figure(f"mmaml-minus-maml/{modes}", float(gaps.mean()), note)


def _model(experiment: Experiment, settings: Settings) -> MetaModel:
    if settings.retrain:
        return experiment.train(settings.seed, QUICK_STEPS if settings.quick else None)
    return load_experiment(experiment.shipped_path())[1]


def _figure(name: str, score_name: str, modes: Sequence[str], result: Evaluation) -> Figure:
    means = (
        f"{mode} {result.scores[result.modes == i].mean():.3f}" for i, mode in enumerate(modes)
    )
    note = f"{score_name} {result.summary()} ({', '.join(means)})"
    return Figure(name, float(result.scores.mean()), note)
