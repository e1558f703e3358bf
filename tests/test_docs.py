"""What the docs show can be used as it stands."""

import re
import shutil
from pathlib import Path

import pytest

import armlet

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_programs_check_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in blocks(page, r"arm file=(\S+)"):
        Path(name).write_text(text)
    for text in blocks(page, "arm"):
        assert armlet.format_program(armlet.parse_program(text, page.name)) == text
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", ["README.md", "docs/synthesis.md"])
def test_the_main_job_in_python(name, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    (code,) = blocks(ROOT / name, "python")
    exec(code, {})
    printed = capsys.readouterr().out
    assert "place(first(pads where color == block.color))" in printed
    assert "done" in printed.split()


@pytest.mark.parametrize("name", ["formats", "perception"])
def test_the_scenes_read(name, tmp_path):
    (tmp_path / "s.toml").write_text(blocks(ROOT / "docs" / f"{name}.md", "toml")[0])
    assert "b1" in armlet.read_scene(tmp_path / "s.toml").names
