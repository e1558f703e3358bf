"""Gather diagnoses, and write them as one page. Users' text reaches it only as JSON data."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2

from ...dsl.lexemes import lexemes, role_of
from ...dsl.program import Program
from ...envs.tabletop.control import CONTROL_PERIOD_S
from ...errors import InputError
from ...executors.batches import Job, play
from ...executors.results import Run
from ...files import StrPath, write_text
from ..causes import Cause, Diagnosis
from ..diagnoser import Diagnoser
from ..intent import Intent
from ..tally import Tally
from .films import film_of
from .shapes import QUANTUM, deflated

MOST_RUNS = 12  # that can be played; failures come first, and the table counts them all


def write_report(diagnoses: Diagnosis | Iterable[Diagnosis], path: StrPath) -> None:
    report = Report(path)
    for diagnosis in [diagnoses] if isinstance(diagnoses, Diagnosis) else diagnoses:
        report.add(diagnosis)
    report.write()


class Report:
    def __init__(self, path: StrPath) -> None:
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path}: a report's name ends in .html")
        self._path, self._tally, self._shown = path, Tally(), list[Diagnosis]()
        self._diagnoser: Diagnoser | None = None

    def add(self, diagnosis: Diagnosis) -> None:
        self._tally.add(diagnosis)
        self._shown = sorted([*self._shown, diagnosis], key=lambda x: not x.causes)[:MOST_RUNS]

    def add_run(self, job: Job, run: Run) -> None:
        """A traced run, which is diagnosed here."""
        self._diagnoser = self._diagnoser or Diagnoser(job.program, Intent())
        self.add(next(self._diagnoser.explain([job], [run])))

    def write(self) -> None:
        if not self._shown:
            raise InputError(f"{self._path}: there are no runs to report")
        cases, programs = zip(*map(_case, self._shown), strict=True)
        films = [film for case in cases for film in case["films"]]
        solids: dict[str, int] = {}  # the arm's are the same in every film
        for film in films:
            film["solids"] = [solids.setdefault(json.dumps(x), len(solids)) for x in film["solids"]]
        data = {
            "period": CONTROL_PERIOD_S,
            "quantum": QUANTUM,
            "cases": cases,
            "solids": [*map(json.loads, solids)],
            "listings": {str(each): _listing(each) for group in programs for each in group},
            "runs": self._tally.runs,
            "rates": [
                [row.culprit, row.line, row.runs.count, row.runs.rate, *row.runs.interval]
                for row in self._tally.rows()
            ],
            "patterns": [*map(str, self._tally.patterns())],
        }
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        page = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
        name = self._shown[0].job.program.source.name
        write_text(self._path, page.render(name=name, data=deflated(json.dumps(data).encode())))


def _case(diagnosis: Diagnosis) -> tuple[dict[str, Any], list[Program]]:
    job, run = diagnosis.job, diagnosis.run
    films, programs = [film_of(run, job.program, job.modules, "The run")], [job.program]
    if diagnosis.swapped:
        every = len(diagnosis.cured) == len(job.modules)
        title = (
            f"With the reference for {'every module' if every else ' and '.join(diagnosis.cured)}"
        )
        films.append(film_of(diagnosis.swapped, job.program, job.modules, title))
    elif edit := diagnosis.edit:
        (mended,) = play([replace(job, program=edit)], trace=True)
        films.append(film_of(mended, edit, job.modules, "With the edit that meets the goal"))
        programs.append(edit)
    case = {
        "scene": run.scene.source,
        "symptom": diagnosis.symptom,
        "causes": [_cause(cause, run) for cause in (diagnosis.cause, *diagnosis.also)],
        "notes": diagnosis.notes,
        "films": films,
    }
    return case, programs


def _cause(cause: Cause, run: Run) -> dict[str, Any]:
    call = cause.call if cause.seen_in is run else None
    return {**cause.summary(), "call": call, "headline": cause.headline}


def _listing(program: Program) -> list[list[tuple[str, str | None]]]:
    """Each line as pieces of text, with the role that colors each."""
    lines = []
    for line in str(program).removesuffix("\n").split("\n"):
        pieces, done = [], 0
        for lexeme in lexemes(line):
            pieces += [
                (line[done : lexeme.start], None),
                (lexeme.text, role_of(lexeme, program.vocabulary)),
            ]
            done = lexeme.end
        lines.append([*pieces, (line[done:], None)])
    return lines
