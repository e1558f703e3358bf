from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ...files import unused_path
from ..app import Json, Seed, Use, app, print_json, say
from ..options import Demos, Device, Scenes


@app.command()
def repair(
    program: Annotated[Path, typer.Argument(metavar="PROGRAM", show_default=False)],
    scenes: Scenes = None,
    demos: Demos = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file for the program or weights.")
    ] = None,
    tests: Annotated[int, typer.Option(min=1, help="Fresh scenes to test the repair on.")] = 100,
    seed: Seed = 0,
    use: Use = None,
    device: Device = "cpu",
    json: Json = False,
) -> None:
    """Retrain the module that is at fault, or make the smallest edit that mends the program."""
    from ...diagnosis import repairs
    from ...dsl.program import Program
    from ...envs.domains import load_program
    from ...synthesis.search.drafts import diff

    if not scenes:
        raise InputError("give a --scene in which the program fails")
    if output and output.exists():
        raise InputError(f"{output}: it exists, and repair overwrites nothing; choose another name")
    if device != "cpu":
        from ...skills.learning.devices import train_on

        train_on(device)
    loaded = load_program(program, use or ())
    done = repairs.repair(loaded, scenes, demos=demos or (), seed=seed, use=use or (), tests=tests)
    if not done:
        if json:
            print_json({"cause": {"kind": "none"}, "output": None, "comparisons": []})
        return say("nothing goes wrong in these scenes, so there is nothing to repair")
    if isinstance(done.mended, Program):
        path = unused_path(output or program.with_suffix(".repaired.arm"))
        advice = f"{diff(loaded, done.mended)}wrote {path}"
    else:
        wanted = output or Path(f"{done.cause.name}.repaired.safetensors")
        path = unused_path(wanted.with_suffix(".safetensors"))  # which `--use` goes by
        advice = f"wrote {path}; run with --use {done.cause.name}={path}"
    done.save(path)
    if json:
        return print_json({**done.summary(), "output": str(path)})
    print(f"{done}\n{advice}")
