import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ..app import Json, Seed, app, print_json, say
from ..options import Device


@app.command()
def adapt(
    skills: Annotated[
        list[str], typer.Argument(metavar="SKILL...", help="pick, place, push or reach.")
    ],
    scene: Annotated[
        list[Path], typer.Option(metavar="FILE", help="A scene with your arm. Repeat for more.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.safetensors")],
    demo: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A demo to learn from. Repeat it.")
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, show_default="20", help="Episodes, if there is no demo."),
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Weights to adapt, if not the shipped ones."),
    ] = None,
    tests: Annotated[
        int, typer.Option(min=1, max=100_000, help="Episodes to measure by, before and after.")
    ] = 100,
    seed: Seed = 0,
    device: Device = "cpu",
    json: Json = False,
) -> None:
    """Adapt skills to your arm from a few demos or trials, and write weights for --use."""
    if demo and trials:
        raise InputError("give --demo or --trials, not both; to use both, adapt twice with --from")
    if output.suffix != ".safetensors":
        raise InputError(f"{output}: --use takes weights whose name ends in .safetensors")
    from ...envs.tabletop.demo_file import read_demo
    from ...envs.tabletop.scene_file import read_scene
    from ...skills.learned import KIND, shipped_weights
    from ...weights import load_weights, save_weights

    scenes, demos = [*map(read_scene, scene)], [*map(read_demo, demo or [])]
    weights = load_weights(start or shipped_weights(), KIND)

    import torch

    from ...skills.learning.devices import train_on
    from ...skills.learning.primitives.adaptation import TRIALS, adapt_skills

    train_on(device)
    torch.set_num_threads(1)
    weights, changes = adapt_skills(
        weights, skills, scenes, demos, trials=trials or TRIALS, tests=tests, seed=seed
    )
    save_weights(output, replace(weights, command=shlex.join(["armlet", *sys.argv[1:]]), seed=seed))
    for skill, before, after in changes:
        if json:
            print_json({"skill": skill, "before": before, "after": after, "tests": tests})
        else:
            print(f"{skill}: {before:.0%} of {tests} tries succeed before, and {after:.0%} after")
        if after < before:
            say(f"warning: adapting made {skill} worse in these scenes")
    say(f"wrote {output}; run with --use skills={output}")
