from pathlib import Path
from typing import Annotated

import typer

from ..app import Seed, Use, say, train
from ..options import Device

Output = Annotated[Path, typer.Option("--output", "-o", help="The .safetensors to write.")]
Steps = Annotated[
    int | None, typer.Option(min=1, max=1_000_000, help="By default, as many as the domain needs.")
]


@train.command("demo2program")
def train_demo2program(
    domain: Annotated[str, typer.Argument(help="karel, tabletop, or a domain of your own.")],
    output: Output,
    steps: Steps = None,
    seed: Seed = 0,
    use: Use = None,
    device: Device = "cpu",
) -> None:
    """Train the network that proposes programs for demos, for `synth --weights`."""
    import numpy as np

    from ...skills.learning.devices import train_on
    from ...synthesis.neural.catalog import lessons_for
    from ...synthesis.neural.training import train_network

    train_on(device)
    lessons = lessons_for(domain, np.random.default_rng(seed), steps, use or ())
    steps = steps or lessons.steps
    command = f"armlet train demo2program {domain} -o {output.name} --steps {steps} --seed {seed}"
    command += "".join(f" --use {what}" for what in use or ())
    train_network(lessons, steps, seed, output, command)
    say(f"wrote {output}")


@train.command("imitator")
def train_imitating_baseline(
    output: Output, steps: Steps = None, seed: Seed = 0, device: Device = "cpu"
) -> None:
    """Train the baseline of `bench demo2program`, which imitates Karel demos with no program."""
    import numpy as np

    from ...benchmarks._imitator import train_imitator
    from ...skills.learning.devices import train_on
    from ...synthesis.neural.karel_lessons import karel_lessons

    train_on(device)
    lessons = karel_lessons(np.random.default_rng(seed), steps)
    steps = steps or lessons.steps
    command = f"armlet train imitator -o {output.name} --steps {steps} --seed {seed}"
    train_imitator(lessons, steps, seed, output, command)
    say(f"wrote {output}")
