from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from ...progress import progress
from ..app import Json, Seed, Use, app, print_json, say
from ..options import Demos, ReportFile, Retries, Scenes


@app.command()
def diagnose(
    source: Annotated[Path, typer.Argument(metavar="PROGRAM|RECORD", show_default=False)],
    scenes: Scenes = None,
    demos: Demos = None,
    seed: Seed = 0,
    use: Use = None,
    retries: Retries = 2,
    report: ReportFile = None,
    json: Json = False,
) -> None:
    """Say what is at fault: the program, perception, a skill, a transition or the scene."""
    from ...diagnosis import diagnoser
    from ...diagnosis.report.page import Report
    from ...diagnosis.tally import Tally
    from ...envs.domains import load_program
    from ...executors.records import read_record

    page, tally, is_program = (
        report and Report(report),
        Tally(),
        source.suffix.lower() in (".arm", ".leaps"),
    )
    if scenes and source.suffix.lower() == ".record":
        raise InputError(f"{source}: a record holds its own scene; leave --scene out")
    if scenes:
        program = load_program(source, use or ())
        found = diagnoser.diagnose(
            program, scenes, demos=demos or (), seed=seed, use=use or (), retries=retries
        )
    elif is_program:
        raise InputError(f"{source}: give a --scene to run it on, or give the record of a run")
    else:
        found = [diagnoser.diagnose_record(read_record(source, use or ()), demos or ())]
    with progress("diagnosing", len(scenes or [source])) as advance:
        for diagnosis in found:
            if json:
                print_json(diagnosis.summary())
            else:
                print(diagnosis, flush=True)
            tally.add(diagnosis)
            if page:
                page.add(diagnosis)
            advance(tally.runs)
    if tally.runs > 1:
        (say if json else print)(f"\n{tally}")
    if page:
        page.write()
