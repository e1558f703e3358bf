from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ..app import Seed, plot, say

if TYPE_CHECKING:
    from numpy import ndarray

    from ...weights import Weights


@plot.command()
def embeddings(
    source: Annotated[
        str,
        typer.Argument(
            help="Weights from `armlet train skills` or `meta`; or skills, regression, "
            "navigation or images, for the shipped ones."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="PNG, SVG or PDF.")] = Path(
        "embeddings.png"
    ),
    modes: Annotated[int | None, typer.Option(help="Which shipped weights. Default: 2.")] = None,
    tasks: Annotated[int, typer.Option(min=20, max=10_000, help="How many to draw.")] = 2000,
    seed: Seed = 0,
) -> None:
    """Draw the embeddings of new tasks, to see whether the modes separate."""
    from ...skills.learning.embeddings import plot_embeddings, separation

    if (skills := _skills_weights(source)) is None:
        name, names, points, labels = _embed_problem(source, modes, tasks, seed)
    elif modes is not None:
        raise InputError("the skills are always four modes; leave out --modes")
    else:
        from ...skills.encoding import SKILLS
        from ...skills.learning.primitives.training import embed_tasks

        name, names, (points, labels) = "skills", SKILLS, embed_tasks(skills, tasks, seed)
    verdict = f"{separation(points, labels):.0%} of tasks lie nearest to a task of their own mode"
    plot_embeddings(output, points, labels, names, f"{name.capitalize()}: {verdict}")
    say(f"wrote {output}")
    print(verdict)


def _skills_weights(source: str) -> "Weights | None":
    from ...skills.learned import KIND, shipped_weights
    from ...weights import load_weights

    path = shipped_weights() if source == KIND else Path(source)
    weights = load_weights(path) if path.is_file() else None
    return weights if weights and weights.kind == KIND else None


def _embed_problem(
    source: str, modes: int | None, tasks: int, seed: int
) -> "tuple[str, Sequence[str], ndarray, ndarray]":
    from ...skills.learning.meta_training import evaluate
    from ...skills.learning.problems.catalog import find_weights, load_experiment

    experiment, model = load_experiment(find_weights(source, modes))
    if not model.learner().modulates:
        raise InputError(f"{source}: {experiment.method} has no embeddings; only mmaml has")
    problem = experiment.problem()
    result = evaluate(problem, model, tasks, seed)
    return experiment.name, problem.modes, result.embeddings, result.modes
