from pathlib import Path
from typing import Annotated, Literal

import typer

from ...errors import InputError
from ...synthesis.neural.methods import Method
from ..app import Json, Seed, Use, app, print_json, say

_NOT_PROGRAMS = (".csv", ".toml", ".jsonl", ".json", ".hdf5", ".h5")

DemoScenes = Annotated[
    list[Path] | None,
    typer.Option(
        "--scene", help="Kinds, colors and sizes for the demos' names: for all, or once for each."
    ),
]
Mapping = Annotated[
    Path | None, typer.Option("--map", help="Where a Minari or robomimic dataset has each object.")
]


@app.command()
def synth(
    demos: Annotated[
        list[Path],
        typer.Argument(metavar="DEMO...", help="CSV files of tracks, datasets, or .jsonl files."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the program to this file.")
    ] = None,
    ask: Annotated[
        Path | None,
        typer.Option(
            help="If the demos are ambiguous, write the scene that would settle it to this file. "
            "Default: PROGRAM.ask.toml."
        ),
    ] = None,
    scene: DemoScenes = None,
    mapping: Mapping = None,
    seconds: Annotated[float, typer.Option(min=0, help="Search for at most this long.")] = 60.0,
    seed: Seed = 0,
    method: Annotated[
        Method, typer.Option(help="The search, the network (whose answer is unchecked), or both.")
    ] = "both",
    weights: Annotated[Path | None, typer.Option(help="A network that you trained.")] = None,
    syntax: Annotated[
        Literal["arm", "leaps"], typer.Option("--format", help="leaps is for Karel programs only.")
    ] = "arm",
    domain: Annotated[
        str | None, typer.Option(help="The installed domain that the demos are in.")
    ] = None,
    use: Use = None,
    json: Json = False,
) -> None:
    """Find the simplest program that explains some demos."""
    from ...envs.domains import is_leaps
    from ...envs.karel.leaps import format_leaps
    from ...files import write_text

    if output and output.suffix.lower() in _NOT_PROGRAMS:
        raise InputError(f"{output}: -o names the program to write, not a demo or a scene")
    inputs = {path.resolve() for path in (*(scene or ()), mapping) if path}
    if ask and (ask.suffix.lower() != ".toml" or ask.resolve() in inputs):
        raise InputError(f"{ask}: --ask names a new scene file to write, which ends in .toml")
    leaps, vocabulary, question = syntax == "leaps" or is_leaps(output or ""), None, None
    if of_states := any(demo.suffix.lower() == ".jsonl" for demo in demos) or bool(domain):
        from ...synthesis.search.imitation import demonstrated_domain

        vocabulary = demonstrated_domain(demos, use or (), domain)
        of_states = domain != "tabletop"
    if leaps and (vocabulary or not of_states):
        raise InputError("the LEAPS syntax is for Karel programs; these demos give a .arm file")
    if vocabulary:
        from ...synthesis.search.imitation import synthesize_in_domain

        found = synthesize_in_domain(vocabulary, demos, seconds, seed, method, weights)
    elif of_states:
        from ...synthesis.from_steps.karel import synthesize_karel

        found = synthesize_karel(demos, seconds, seed, method, weights)
    else:
        from ...synthesis.from_demos.synthesizer import synthesize

        found = synthesize(
            demos,
            seconds,
            method=method,
            weights=weights,
            scenes=scene or (),
            mapping=mapping,
            use=use or (),
        )
        for remark in found.remarks:
            say(f"note: {remark}")
        question = found.question(seed)
    text = format_leaps(found.program) if leaps else str(found.program)
    if output:
        write_text(output, text)
    for mismatch in found.set_aside:
        say(f"set aside, as the program does not explain it: {mismatch}")
    record = {"program": text, "set_aside": [mismatch.demo for mismatch in found.set_aside]}
    if question:
        from ...envs.tabletop.scene_file import write_scene

        if not ask and output and output.is_file():  # the last one may now be a demo's --scene
            names = (output.with_suffix(f".ask{n or ''}.toml") for n in range(len(inputs) + 1))
            ask = next(name for name in names if name.resolve() not in inputs)
        if ask:
            write_scene(question.scene, ask)
        where = f"in {ask}" if ask else "in the scene that --ask FILE writes"
        say(f"ambiguous: {question.sentence}")
        say(f"The program takes the first. A demo {where} would settle it.")
        record |= {"question": question.sentence, "scene": ask and str(ask)}
    print_json(record) if json else print(text, end="")
