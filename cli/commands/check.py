from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ...files import write_text
from ..app import Use, app, say

Programs = Annotated[list[Path], typer.Argument(metavar="PROGRAM...", show_default=False)]


@app.command()
def check(programs: Programs, use: Use = None) -> None:
    """Find mistakes in programs without running them."""
    from ...envs.domains import load_program

    mistakes = []
    for path in programs:
        try:
            load_program(path, use or ())
            print(f"{path}: no mistakes found")
        except InputError as error:
            mistakes.append(str(error))
    if mistakes:
        raise InputError("\n\n".join(mistakes))


@app.command()
def fmt(
    programs: Programs,
    check_only: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit with 1 if a file would change.")
    ] = False,
    use: Use = None,
) -> None:
    """Rewrite programs in the standard layout, keeping their comments."""
    from ...envs.domains import format_program, load_program

    loaded = {path: load_program(path, use or ()) for path in programs}
    changed = {path: text for path, p in loaded.items() if (text := format_program(p)) != str(p)}
    for path, text in changed.items():
        if not check_only:
            write_text(path, text)
        say(f"{path}: {'would be reformatted' if check_only else 'reformatted'}")
    raise typer.Exit(int(check_only and bool(changed)))
