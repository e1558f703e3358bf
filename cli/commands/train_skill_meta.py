import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..app import Seed, say, train


@train.command()
def skill_meta_rl(
    problem: Annotated[str, typer.Argument(help="maze or arm.")],
    skills: Annotated[bool, typer.Option(help="Or plain actions, as the baseline has.")] = True,
    share: Annotated[
        float, typer.Option(min=0.001, max=100, help="Of the tuned numbers of steps and updates.")
    ] = 1.0,
    seed: Seed = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="PROBLEM-simpl.safetensors")
    ] = None,
) -> None:
    """Learn skills from play, and meta-train a policy over them."""
    import torch

    from ...errors import InputError
    from ...skills.learning.skill_meta.catalog import file_name, problem_named
    from ...skills.learning.skill_meta.meta_training import Recipe, meta_train
    from ...weights import save_weights

    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    output = output or Path(file_name(problem, skills))
    if output.suffix != ".safetensors" or not output.parent.is_dir():
        raise InputError(f"{output}: name a .safetensors file, in a folder that exists")
    weights = meta_train(problem_named(problem), Recipe(with_skills=skills).scaled(share), seed)
    save_weights(output, replace(weights, command=shlex.join(["armlet", *sys.argv[1:]])))
    say(f"wrote {output}")
