from pathlib import Path
from typing import Annotated, Literal

import typer

from ...errors import InputError
from ..app import Json, app, print_json, say


@app.command()
def synth(
    demos: Annotated[list[Path], typer.Argument(metavar="DEMO...", help="CSV files of tracks.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the program to this file.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, help="Search for at most this long.")] = 60.0,
    seed: Annotated[
        int, typer.Option(min=0, help="Every seed gives the same program: this search draws none.")
    ] = 0,
    syntax: Annotated[
        Literal["arm", "leaps"], typer.Option("--format", help="leaps is for Karel programs only.")
    ] = "arm",
    json: Json = False,
) -> None:
    """Find the simplest program that explains some demos."""
    from ...synthesis.from_demos.synthesizer import synthesize

    if syntax != "arm":
        raise InputError("--format leaps is for Karel programs; demos of the tabletop give .arm")
    if output and output.suffix.lower() in (".csv", ".toml"):
        raise InputError(f"{output}: -o names the program to write, not a demo or a scene")
    found = synthesize(demos, seconds)
    if output:
        found.program.save(output)
    for mismatch in found.set_aside:
        say(f"set aside, as no other demo agrees with it: {mismatch}")
    if json:
        set_aside = [mismatch.demo for mismatch in found.set_aside]
        print_json({"program": str(found.program), "set_aside": set_aside})
    else:
        print(found.program, end="")
