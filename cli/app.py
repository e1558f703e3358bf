"""The command tree that the modules in `commands` attach to, and what they share."""

import json
from collections.abc import Mapping
from typing import Annotated

import typer

app = typer.Typer(
    help="Robot behaviour as short, readable programs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
train = typer.Typer(help="Train a learned module and write its weights.", no_args_is_help=True)
plot = typer.Typer(help="Draw what a learned module has learned.", no_args_is_help=True)
app.add_typer(train, name="train")
app.add_typer(plot, name="plot")

Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines on stdout.")]
Use = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=WHAT",
        help="Swap a module or a group for scripted, none, a weights file or module:object; or "
        "add your own domain or words, as file.py, package.module or package.module:object.",
    ),
]


def print_json(record: Mapping[str, object]) -> None:
    print(json.dumps(record, allow_nan=False), flush=True)


def say(message: str) -> None:
    """Tell the person something, on stderr, leaving stdout to the command's result."""
    typer.echo(message, err=True)
