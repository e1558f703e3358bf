import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...skills.learning.observation.methods import Method
from ..app import Seed, say, train
from ..options import Device


@train.command()
def from_demos(
    name: Annotated[str, typer.Argument(help="What programs will call the skill.")],
    demos: Annotated[
        list[Path], typer.Argument(metavar="DEMO...", help="CSV files, or folders of them.")
    ],
    robot: Annotated[
        str, typer.Option(help="The arm that learns: one that ships, or its TOML file.")
    ] = "panda",
    method: Method = Method.PROXIMITY,
    steps: Annotated[
        int | None, typer.Option(min=1, help="At most this many control steps of practice.")
    ] = None,
    seed: Seed = 0,
    device: Device = "cpu",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="NAME.safetensors")
    ] = None,
) -> None:
    """Learn a new skill from demos with no actions. If it is stopped, the same command goes on."""
    import torch

    from ...skills.learning.devices import train_on
    from ...skills.learning.observation.training import STEPS, learn_skill
    from ...skills.learning.training import curve_path
    from ...skills.watched.learned import Config
    from ...skills.watched.word import meaning

    train_on(device)
    torch.set_num_threads(1)  # more threads gain nothing at this size, and change the result
    output, command = output or Path(f"{name}.safetensors"), shlex.join(["armlet", *sys.argv[1:]])
    options = {"robot": robot, "method": method, "steps": steps or STEPS, "seed": seed}
    weights = learn_skill(name, demos, output, command=command, **options)
    say(f"wrote {output} and its learning curve, {curve_path(output)}")
    print(meaning(name, weights.config_as(Config).outcome))
    passed, used = weights.config["passed"], weights.config["steps"]
    print(f"{passed:.0%} of its last tries passed that test, after {used} steps of practice")
