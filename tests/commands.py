"""Run the real command line in this process, which spares each call a second of start-up."""

import io
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from armlet.cli.main import main
from armlet.progress import show_progress


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


def armlet_command(words, stdin=""):
    """`words` is a list, or text that is split as a shell would."""
    argv = ["armlet", *(shlex.split(words) if isinstance(words, str) else words)]
    out, err, status = io.StringIO(), io.StringIO(), 0
    streams = patch.multiple(sys, argv=argv, stdin=io.StringIO(stdin))
    with streams, redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as end:
            status = end.code or 0
        finally:
            show_progress(False)
    return Result(status, out.getvalue(), err.getvalue())
