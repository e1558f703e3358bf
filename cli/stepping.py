"""The prompt of `armlet run --step`."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

import typer

from ..dsl.program import Program
from ..dsl.source import Place, ProgramError
from ..dsl.stepping import Pause, Stepper, Stride
from ..errors import ArmletError, InputError
from ..executors.stepping import Stage
from .app import say

HELP = """\
s, step or Enter      run one statement, going into procedures
n, next               run one statement, going over procedures
f, finish             run to the end of this procedure
c, continue           run to a breakpoint or to the end
b, break [FILE:]LINE [if CONDITION]    stop there; with no line, list the breakpoints
d, delete [[FILE:]LINE]                remove that breakpoint, or all
p, print EXPRESSION   such as: p blocks where clear
v, variables          show the variables
w, world              show where everything is
l, list               show the lines around this one, and the calls that led here
q, quit               end the run"""

_COMMANDS = (*get_args(Stride), "break", "delete", "print", "variables", "world", "list", "quit")
_PLACE = re.compile(r"(?:(?P<file>[^\s:][^:]*):)?(?P<line>\d{1,9})(?:\s+if\s+(?P<condition>.+))?")
_AROUND = 4


class Prompt:
    """Commands come from stdin. When that ends, the run goes on to its end."""

    def __init__(self, program: Program, stage: Stage, breakpoints: Sequence[str]) -> None:
        self._stage = stage
        self._stepper = Stepper(
            program,
            stage.names,
            stage.ask,
            self._converse,
            lambda x: print(f"  does {x}"),
            stage.symbols,
        )
        for text in breakpoints:
            self._break(text)
        self._stepper.stride = "continue" if breakpoints else "step"

    def run(self) -> bool:
        """Whether the run was done. After a failure, the world and the variables can be seen."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401  (gives `input` its history)
        failure = self._stage.run(self._stepper.program)
        print("failed" if failure else "done", flush=True)
        if failure:
            say(failure)
            if self._stepper.latest:
                self._converse(self._stepper.latest)
        return not failure

    def _converse(self, pause: Pause) -> Stride:
        print(_line(pause.place))
        if variables := self._stepper.variables(pause):
            print("  with", ", ".join(map(" = ".join, variables.items())))
        while True:
            try:
                typed = input("(armlet) ")
            except EOFError:
                print()
                self._stepper.breakpoints.clear()
                return "continue"
            if not sys.stdin.isatty():
                print(typed)
            word, _, rest = typed.strip().partition(" ")
            command = next((x for x in _COMMANDS if x.startswith(word)), "help")
            if command in get_args(Stride):
                return command  # type: ignore[return-value]
            try:
                print(self._answer(command, rest.strip(), pause))
            except ProgramError as error:
                print(error.message, *filter(None, [error.hint]), sep="; ")
            except ArmletError as error:
                print(getattr(error, "message", error))

    def _answer(self, command: str, rest: str, pause: Pause) -> str:
        stepper = self._stepper
        match command:
            case "print":
                return stepper.evaluate(rest, pause)
            case "variables":
                return "\n".join(map(" = ".join, stepper.variables(pause).items())) or "none"
            case "world":
                return self._stage.describe()
            case "list":
                return _listing(pause)
            case "quit":
                raise typer.Exit(1)
            case "break" | "delete":
                if rest:
                    place = self._break(rest, pause.place.source.name)
                    if command == "delete":
                        del stepper.breakpoints[place]
                elif command == "delete":
                    stepper.breakpoints.clear()
                places = stepper.breakpoints.items()
                lines = (f"breakpoint at {f}:{n}{x and ' if '}{x}" for (f, n), x in places)
                return "\n".join(lines) or "no breakpoints"
        return HELP

    def _break(self, text: str, file: str | None = None) -> tuple[str, int]:
        if not (found := _PLACE.fullmatch(text.strip())):
            raise InputError(f"{text}: a breakpoint is like 4, moves.arm:4 or '4 if block.clear'")
        return self._stepper.break_at(
            int(found["line"]), found["file"] or file, found["condition"] or ""
        )


def _line(place: Place) -> str:
    source, span = place
    return f"{source.name}:{span.line}: {source.text.split(chr(10))[span.line - 1].strip()}"


def _listing(pause: Pause) -> str:
    source, span = pause.place
    numbered = list(enumerate(source.text.rstrip().split("\n"), start=1))
    near = numbered[max(0, span.line - 1 - _AROUND) : span.line + _AROUND]
    lines = [f"{'->' if n == span.line else '':2}{n:4}  {text}".rstrip() for n, text in near]
    return "\n".join([*lines, *(f"called from {_line(x)}" for x in reversed(pause.callers))])
