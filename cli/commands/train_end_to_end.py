from pathlib import Path
from typing import Annotated

import typer

from ...baselines.end_to_end.forms import Form
from ..app import Seed, say, train
from ..options import Device

TRIAL_PROGRAMS = 500


@train.command()
def end_to_end(
    form: Annotated[Form, typer.Argument(help="What the network reads.")],
    steps: Annotated[
        int | None, typer.Option(min=1, help="Instead of the usual number of updates.")
    ] = None,
    seed: Seed = 0,
    device: Device = "cpu",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="FORM.safetensors")
    ] = None,
) -> None:
    """Train a baseline that follows programs with no interpreter. A stopped run goes on."""
    import torch

    from ...baselines.end_to_end.agent import Recipe, train_agent, validate
    from ...skills.learning.devices import train_on
    from ...skills.learning.training import curve_path

    train_on(device)
    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    output = output or Path(f"{form}.safetensors")
    agent = train_agent(Recipe(form=form).with_steps(steps), seed, output)
    say(f"wrote {output} and its learning curve, {curve_path(output)}")
    done = validate(agent, TRIAL_PROGRAMS, seed)
    print(f"completes {done} of {TRIAL_PROGRAMS} new programs like those it was trained on")
