from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...errors import InputError
from ...progress import progress
from ..app import Json, Seed, Use, app, print_json, say
from ..options import Demos, ReportFile, Retries, Scenes

if TYPE_CHECKING:
    from ...diagnosis.causes import Diagnosis
    from ...diagnosis.domains import DomainDiagnosis

STARTS = 10  # that are drawn in a domain with no arm, if no scene is given


@app.command()
def diagnose(
    source: Annotated[Path, typer.Argument(metavar="PROGRAM|RECORD", show_default=False)],
    scenes: Scenes = None,
    demos: Demos = None,
    task: Annotated[
        str | None, typer.Option(help="A task of Karel's or of your domain, to judge the runs by.")
    ] = None,
    seed: Seed = 0,
    use: Use = None,
    retries: Retries = 2,
    report: ReportFile = None,
    json: Json = False,
) -> None:
    """Say what is at fault: the program, perception, a skill, a transition or the scene."""
    from ...diagnosis import diagnoser
    from ...envs.domains import load_program
    from ...executors.records import read_record

    scenes, demos, use, suffix = scenes or [], demos or [], use or [], source.suffix.lower()
    if scenes and suffix == ".record":
        raise InputError(f"{source}: a record holds its own scene; leave --scene out")
    program = load_program(source, use) if scenes or suffix in (".arm", ".leaps") else None
    if program and program.vocabulary.name != "tabletop":
        from ...diagnosis.domains import diagnose_in_domain

        if report:
            raise InputError(f"--report does not go with the domain {program.vocabulary.name}")
        for found in diagnose_in_domain(
            program, scenes or STARTS, task=task, demos=demos, seed=seed
        ):
            _print(found, json)
    elif task:
        raise InputError("--task does not go with the tabletop: state the goal by expect or --demo")
    elif not program:
        _deliver([diagnoser.diagnose_record(read_record(source, use), demos)], 1, report, json)
    elif scenes:
        found = diagnoser.diagnose(
            program, scenes, demos=demos, seed=seed, use=use, retries=retries
        )
        _deliver(found, len(scenes), report, json)
    else:
        raise InputError(f"{source}: give a --scene to run it on, or give the record of a run")


def _deliver(found: Iterable["Diagnosis"], count: int, report: Path | None, json: bool) -> None:
    from ...diagnosis.report.page import Report
    from ...diagnosis.tally import Tally

    page, tally = report and Report(report), Tally()
    with progress("diagnosing", count) as advance:
        for diagnosis in found:
            _print(diagnosis, json)
            tally.add(diagnosis)
            if page:
                page.add(diagnosis)
            advance(tally.runs)
    if count > 1:
        (say if json else print)(f"\n{tally}")
    if page:
        page.write()


def _print(diagnosis: "Diagnosis | DomainDiagnosis", json: bool) -> None:
    if json:
        print_json(diagnosis.summary())
    else:
        print(diagnosis, flush=True)
