"""The set-up in the docs, in a real Neovim, if there is one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manual import blocks_of

SESSION = """
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end))
io.write(vim.diagnostic.get(0)[1].message)
vim.lsp.buf.format({ timeout_ms = 60000 })
vim.api.nvim_win_set_cursor(0, { 1, 4 })
vim.lsp.buf.rename("cube")
assert(vim.wait(60000, function() return vim.fn.getline(1):find("cube") ~= nil end))
vim.cmd.write()
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_neovim_shows_a_mistake_formats_and_renames(tmp_path):
    page = Path(__file__).parents[2] / "docs" / "editing.md"
    (setup,) = (block.text for block in blocks_of(page) if block.language == "lua")
    (tmp_path / "init.lua").write_text(setup)
    (tmp_path / "session.lua").write_text(SESSION)
    (program := tmp_path / "a.arm").write_text('for b in blocks:\n  pik( "😀",b )\n')
    homes = {f"XDG_{x}_HOME": str(tmp_path) for x in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        ["nvim", "--headless", "-u", "init.lua", "a.arm", "+luafile session.lua", "+quit!"],
        cwd=tmp_path,
        env=os.environ | homes | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert "did you mean 'pick'?" in result.stdout, result.stderr
    assert program.read_text() == 'for cube in blocks:\n    pik("😀", cube)\n'
