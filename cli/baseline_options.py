"""What the commands of baseline policies share."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError

if TYPE_CHECKING:
    import gymnasium

Env = Annotated[str, typer.Argument(help="A Gymnasium id, such as armlet/Corridor1-v0.")]
EnvOptions = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="An option of the env, such as map=cliff."),
]
Plot = Annotated[Path | None, typer.Option(help="Draw the learning curve into this picture.")]
Steps = Annotated[int, typer.Option(min=1, help="Steps of the env to learn from.")]


def _weights_name(path: Path | None) -> Path | None:
    if path and (path.suffix != ".safetensors" or path.is_dir()):
        raise InputError(f"{path}: a policy is a file whose name ends in .safetensors")
    return path


Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", callback=_weights_name, help="Write the policy to this file."),
]


def env_maker(name: str, options: list[str] | None) -> Callable[[], "gymnasium.Env"]:
    """A value is read as JSON if it is that, and as text if not."""
    from ..baselines.experience import make_env

    values: dict[str, Any] = {}
    for option in options or ():
        key, equals, values[key] = option.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {option!r}")
        with suppress(ValueError):
            values[key] = json.loads(values[key])
    return partial(make_env, name, **values)
