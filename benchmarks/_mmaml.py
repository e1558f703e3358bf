"""Compare MMAML with its relatives, on the same new tasks."""

import copy
from collections.abc import Iterator, Sequence

import torch

from ..skills.learning.meta_training import Evaluation, evaluate, standard_error
from ..skills.learning.methods import Method
from ..skills.learning.mmaml import MetaModel
from ..skills.learning.problems.catalog import Experiment, load_experiment
from . import Figure, Settings

QUICK_TASKS, QUICK_STEPS = 60, 3


def compare(
    name: str, mode_counts: Sequence[int], tasks: int, settings: Settings, per_mode: bool = False
) -> Iterator[Figure]:
    """`per_mode` adds one MAML per mode, where fewer modes are the first few of the most."""
    torch.set_num_threads(1)  # as in `armlet train meta`, so that retraining gives its weights
    tasks = QUICK_TASKS if settings.quick else tasks
    shared = {}
    if per_mode:
        experiment = Experiment(name, max(mode_counts), Method.MULTI_MAML)
        shared["multi-maml"] = _model(experiment, settings)
    for modes in mode_counts:
        problem, scores = Experiment(name, modes).problem(), {}
        mmaml = _model(Experiment(name, modes, Method.MMAML), settings)
        maml = _model(Experiment(name, modes, Method.MAML), settings)
        stepless = copy.deepcopy(mmaml)
        stepless.set_inner_steps(0)
        models = {"mmaml": mmaml, "maml": maml, **shared, "modulation-only": stepless}
        for row, model in models.items():
            result = evaluate(problem, model, tasks, settings.seed)
            scores[row] = result.scores
            yield _figure(f"{row}/{modes}", problem.score_name, problem.modes, result)
        gaps = scores["mmaml"] - scores["maml"]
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
