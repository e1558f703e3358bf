from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..app import Seed, say, train
from ..options import Device


@train.command()
def perception(
    steps: Annotated[
        int | None, typer.Option(min=1, help="Instead of the tuned number of updates.")
    ] = None,
    films: Annotated[
        int | None, typer.Option(min=1, help="How many runs of play to learn from.")
    ] = None,
    seed: Seed = 0,
    device: Device = "cpu",
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("perception.safetensors"),
) -> None:
    """Learn to read the table from a noisy camera. If it is stopped, the same command goes on."""
    import torch

    from ...skills.learning.devices import train_on
    from ...skills.learning.perceiving.training import Recipe, train_perception
    from ...skills.learning.training import curve_path

    train_on(device)
    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    recipe = Recipe()
    schedule = replace(recipe.schedule, steps=steps or recipe.schedule.steps)
    train_perception(replace(recipe, schedule=schedule, films=films or recipe.films), seed, output)
    say(f"wrote {output} and its learning curve, {curve_path(output)}")
