from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...skills.learning.methods import Method
from ..app import Seed, say, train
from ..options import Device


@train.command()
def skills(
    method: Method = Method.MMAML,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Instead of the tuned number of updates.")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="How many of each reference to learn from.")
    ] = None,
    starts: Annotated[int, typer.Option(min=1, help="To try each skill from, at the end.")] = 200,
    seed: Seed = 0,
    device: Device = "cpu",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="skills-METHOD.safetensors")
    ] = None,
) -> None:
    """Meta-train pick, place, push and reach. If it is stopped, the same command goes on."""
    import torch

    from ...skills.encoding import SKILLS
    from ...skills.learned import skill_from
    from ...skills.learning.devices import train_on
    from ...skills.learning.primitives.model import SkillConfig
    from ...skills.learning.primitives.training import Recipe, train_skills
    from ...skills.learning.training import curve_path
    from ...skills.practice import unseen_starts

    train_on(device)
    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    recipe = Recipe(model=SkillConfig(method=method))
    schedule = replace(recipe.schedule, steps=steps or recipe.schedule.steps)
    recipe = replace(recipe, schedule=schedule, episodes=episodes or recipe.episodes)
    output = output or Path(f"skills-{method}.safetensors")
    weights = train_skills(recipe, seed, output)
    say(f"wrote {output} and its learning curve, {curve_path(output)}")
    for skill in SKILLS:
        succeeded = unseen_starts(skill, skill_from(weights, skill), starts, seed)
        print(f"{skill}: {succeeded.sum()} of {starts} new starts")
