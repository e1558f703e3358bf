from pathlib import Path
from typing import Annotated

import typer

from ..app import Seed, Use, plot, say, train
from ..options import Device

Domain = Annotated[
    str, typer.Argument(help="karel, tabletop, or your own: its name, or package.module:object.")
]


@train.command("vae")
def train_program_vae(
    domain: Domain,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .safetensors to write.")],
    steps: Annotated[int, typer.Option(min=1, max=100_000)] = 8000,
    seed: Seed = 0,
    use: Use = None,
    device: Device = "cpu",
) -> None:
    """Train the VAE of a domain's programs, for `search --method cem --weights`."""
    from ...skills.learning.devices import train_on
    from ...synthesis.latent.training import VaeTraining, train_vae
    from ...synthesis.search.grammars import usual_grammar

    command = f"armlet train vae {domain} -o {output.name} --steps {steps} --seed {seed}"
    command += "".join(f" --use {what}" for what in use or ())
    train_on(device)
    train_vae(usual_grammar(domain, use or ()), VaeTraining(steps=steps), seed, output, command)
    say(f"wrote {output}")


@plot.command("latent")
def plot_latent(
    domain: Domain,
    output: Annotated[Path, typer.Option("--output", "-o", help="The picture to write.")],
    ends: Annotated[
        tuple[Path, Path] | None,
        typer.Option("--between", help="Also print and draw the programs between these two."),
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="A VAE from `armlet train vae`.")] = None,
    seed: Seed = 0,
    use: Use = None,
) -> None:
    """Draw the VAE's latent space of programs."""
    import numpy as np

    from ...envs.domains import load_program
    from ...synthesis.latent.plots import between, plot_space
    from ...synthesis.latent.vae import ProgramVae
    from ...synthesis.search.grammars import usual_grammar

    vae = ProgramVae.load(usual_grammar(domain, use or ()), weights)
    programs = [load_program(end, use or ()) for end in ends or ()]
    line = between(vae, programs[0], programs[1]) if programs else []
    plot_space(vae, output, np.random.default_rng(seed), line)
    for stop in line:
        print(f"# {stop.share:.0%} of the way\n{stop.program}")
    say(f"wrote {output}")
