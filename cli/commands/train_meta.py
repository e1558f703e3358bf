from pathlib import Path
from typing import Annotated

import typer

from ...skills.learning.methods import Method
from ..app import Seed, say, train
from ..options import Device

TRIAL_TASKS = 1000


@train.command()
def meta(
    problem: Annotated[str, typer.Argument(help="regression, navigation or images.")],
    modes: Annotated[
        int, typer.Option(help="How many kinds of function, clusters of goals or image sets.")
    ] = 2,
    method: Method = Method.MMAML,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Instead of the tuned number of updates.")
    ] = None,
    seed: Seed = 0,
    device: Device = "cpu",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="PROBLEM-METHOD-MODES.safetensors")
    ] = None,
) -> None:
    """Meta-train on a small problem. If it is stopped, the same command goes on from there."""
    import torch

    from ...skills.learning.devices import train_on
    from ...skills.learning.meta_training import evaluate
    from ...skills.learning.problems.catalog import Experiment
    from ...skills.learning.training import curve_path

    train_on(device)
    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    experiment = Experiment(problem, modes, method)
    output = output or Path(experiment.file_name)
    model = experiment.train(seed, steps, output)
    say(f"wrote {output} and its learning curve, {curve_path(output)}")
    tasks = experiment.problem()
    print(f"{tasks.score_name}: {evaluate(tasks, model, TRIAL_TASKS, seed).summary()}")
