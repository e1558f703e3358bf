import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ...files import write_text
from ..app import Seed, Use, app, say
from ..options import Cluster, Processes, chosen_workers

DEFAULT_SECONDS = 60.0


class Format(StrEnum):
    ARM = "arm"
    LEAPS = "leaps"


@app.command()
def search(
    task: Annotated[
        str,
        typer.Argument(
            help="A Karel task, such as karel/doorkey; a tabletop goal, as a file or as the text "
            "'expect ...'; or a Python reward, as package.module:function."
        ),
    ],
    scenes: Annotated[
        list[Path] | None, typer.Option("--scene", help="A scene for a tabletop goal or reward.")
    ] = None,
    method: Annotated[
        str, typer.Option(help="anneal (edits of programs), cem (the VAE) or sample (its prior).")
    ] = "anneal",
    seconds: Annotated[
        float | None,
        typer.Option(help="The time limit: 60 by default. A perfect program ends it early."),
    ] = None,
    evaluations: Annotated[
        int | None, typer.Option(min=1, help="Try exactly so many programs, with no time limit.")
    ] = None,
    processes: Processes = 1,
    cluster: Cluster = None,
    seed: Seed = 0,
    use: Use = None,
    draft_path: Annotated[
        Path | None, typer.Option("--from", help="A draft to improve with few changes.")
    ] = None,
    size: Annotated[
        int | None, typer.Option(help="Karel: search on grids of this size alone.")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="A VAE from `armlet train vae`.")] = None,
    spelling: Annotated[
        Format | None, typer.Option("--format", help="By default, that of --output or --from.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the program here too.")
    ] = None,
) -> None:
    """Find a program from a reward or a goal alone, and print it."""
    began = time.time() - time.process_time()  # starting up counts against the limit
    from ...envs.domains import is_leaps, load_program
    from ...envs.karel.leaps import format_leaps
    from ...envs.karel.vocabulary import KAREL
    from ...synthesis.search import loop
    from ...synthesis.search.choices import method_named, task_named
    from ...synthesis.search.drafts import diff

    if seconds is None and evaluations is None:
        seconds = DEFAULT_SECONDS
    workers = chosen_workers(processes, cluster)
    budget = loop.Budget(seconds=seconds, evaluations=evaluations, began=began)
    draft = load_program(draft_path, use or ()) if draft_path else None
    chosen = task_named(task, scenes or (), size, draft, use or ())
    leaps = spelling == Format.LEAPS if spelling else is_leaps(output or draft_path or "")
    if leaps and chosen.grammar.vocabulary != KAREL:
        raise InputError("only Karel programs can be written in the LEAPS syntax")
    if output and is_leaps(output) != leaps:
        raise InputError(f"{output}: a file in the LEAPS syntax ends in .leaps, and no other does")
    if leaps and draft:
        format_leaps(draft)  # refuses now what it would refuse after the search

    found = loop.search(chosen, budget, method_named(method, weights, draft), seed, workers)
    text = format_leaps(found.program) if leaps else str(found.program)
    if draft:
        say(diff(draft, found.program) or "the draft is unchanged")
    print(text, end="", flush=True)
    if output:
        write_text(output, text)
    say(str(found))
    chosen.check(found.program)
