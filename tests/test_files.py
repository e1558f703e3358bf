import subprocess
import sys
from pathlib import Path

import pytest

import armlet
from armlet.files import atomic_path, write_text


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "p.arm", "old")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "p.arm") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.arm", tmp_path / "link.arm"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_compiled_code_notices_a_change_in_another_file(tmp_path):
    package = tmp_path / "pair"
    package.mkdir()
    (package / "jit.py").write_text(Path(armlet.__file__).with_name("jit.py").read_text())
    (package / "caller.py").write_text(
        "from .callee import value\nfrom .jit import jit\n@jit\ndef call():\n    return value()\n"
    )
    results = []
    for value in ("1", "22"):
        (package / "callee.py").write_text(
            f"from .jit import jit\n@jit\ndef value():\n    return {value}\n"
        )
        script = "from pair.caller import call; print(call())"
        environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        results += subprocess.check_output(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment
        ).split()
    assert results == [b"1", b"22"]
