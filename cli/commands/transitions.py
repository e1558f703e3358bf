import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..app import Seed, plot, say, train
from ..options import Device


@train.command()
def transition(
    skill: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME=WHAT]",
            help="Your own skill, as for --use: pick=package.module:object. "
            "Without it, train the transitions into all the default skills.",
        ),
    ] = None,
    program: Annotated[
        Path | None, typer.Option(help="To practise with, instead of the built-in drill.")
    ] = None,
    scene: Annotated[
        list[Path] | None, typer.Option(help="To practise in, instead of random ones. Repeatable.")
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, help="Instead of the tuned number of rounds of PPO.")
    ] = None,
    seed: Seed = 0,
    device: Device = "cpu",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="to-NAME.safetensors")
    ] = None,
) -> None:
    """Learn how to get to where a skill succeeds. If it is stopped, the same command goes on."""
    import torch

    from ...executors.drills import drill_for
    from ...skills.learning.devices import train_on
    from ...skills.learning.training import curve_path
    from ...skills.transitions.learned import transition_from
    from ...skills.transitions.training import Recipe, own_skill_recipe, train_transitions

    train_on(device)
    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    drill = drill_for(skill, program, scene or ())
    recipe = own_skill_recipe(*drill.use) if skill else Recipe()
    recipe = replace(recipe, rounds=rounds or recipe.rounds)
    words = [skill] * bool(skill) + [f"--program={program}"] * bool(program)
    words += [*(f"--scene={path}" for path in scene or ()), f"--rounds={recipe.rounds}"]
    command = shlex.join(["armlet", "train", "transition", *map(str, words), f"--seed={seed}"])
    output = output or Path(f"{f'to-{recipe.skills[0]}' if skill else 'transitions'}.safetensors")
    weights = train_transitions(recipe, drill, seed, output, command=command)
    say(f"wrote {output} and its learning curve, {curve_path(output)}")
    for name in recipe.skills:
        (before, tried), (after, tries) = (
            drill.successes(name, each, seed)
            for each in (None, transition_from(weights, f"to-{name}"))
        )
        print(f"{name}: {after} of {tries} new tries; {before} of {tried} after the scripted one")


@plot.command()
def proximity(
    weights: Annotated[
        Path | None,
        typer.Argument(help="From `armlet train transition`.", show_default="the shipped ones"),
    ] = None,
    skill: Annotated[
        str | None, typer.Option(help="Whose starts to draw.", show_default="the file's first")
    ] = None,
    scene: Annotated[
        Path | None,
        typer.Option(help="The skill works on its first block and pad.", show_default="random"),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="PNG, SVG or PDF.")] = Path(
        "proximity.png"
    ),
    seed: Seed = 0,
) -> None:
    """Draw, over the table, how near a transition takes each spot to be to a good start."""
    from ...executors.drills import first_sight
    from ...skills.transitions.learned import KIND, SHIPPED_WEIGHTS, skills_in, transition_from
    from ...skills.transitions.plot import plot_proximity
    from ...weights import load_weights

    loaded = load_weights(weights or SHIPPED_WEIGHTS, KIND)
    learned = transition_from(loaded, skill or skills_in(loaded)[0])
    x, y, z, value = plot_proximity(output, learned, first_sight(learned.skill, scene, seed))
    say(f"wrote {output}")
    print(f"highest proximity: {value:.2f}, at x {x:+.2f}, y {y:+.2f}, z {z:+.2f} m from the goal")
