from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..app import Seed, plot, say


@plot.command()
def embeddings(
    source: Annotated[
        str,
        typer.Argument(
            help="Weights from `armlet train meta`; or regression, navigation or images, "
            "for the shipped ones."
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
    from ...skills.learning.meta_training import evaluate
    from ...skills.learning.problems.catalog import find_weights, load_experiment

    experiment, model = load_experiment(find_weights(source, modes))
    if not model.learner().modulates:
        raise InputError(f"{source}: {experiment.method} has no embeddings; only mmaml has")
    problem = experiment.problem()
    result = evaluate(problem, model, tasks, seed)
    share = separation(result.embeddings, result.modes)
    verdict = f"{share:.0%} of tasks lie nearest to a task of their own mode"
    title = f"{experiment.name.capitalize()}: {verdict}"
    plot_embeddings(output, result.embeddings, result.modes, problem.modes, title)
    say(f"wrote {output}")
    print(verdict)
