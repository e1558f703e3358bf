import sys
from pathlib import Path

import pytest

from armlet.cli.main import main

WORLDS = Path(__file__).parents[2] / "examples" / "worlds"


@pytest.fixture
def worlds():
    return WORLDS


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, in a scratch folder. Gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["armlet", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return run
