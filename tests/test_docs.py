"""Every code block in the docs, and every example, works as it stands. manual.py has the rules."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from commands import armlet_command
from manual import Block, blocks_of, check_command, try_block

import armlet
from armlet.dsl.tree import Form
from armlet.envs.custom.run import run_domain
from armlet.envs.karel.state import load_state

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(
    str(path.relative_to(ROOT))
    for path in ROOT.glob("examples/**/[!_.]*.*")
    if path.suffix != ".pyc"
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Modules that are imported from it are forgotten afterwards."""
    for target in (tmp_path, tmp_path / "examples"):
        shutil.copytree(ROOT / "examples", target, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_block_works(page, folder):
    namespace = {"__name__": "__main__"}
    blocks = list(blocks_of(page))
    assert 2 * len(blocks) == len(re.findall(r"(?m)^ *```", page.read_text()))
    for block in blocks:
        try:
            try_block(block, namespace)
        except BaseException as error:
            error.add_note(f"in the block at {block.place}")
            raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_in_sentences_exist(page):
    prose = re.sub(r"(?ms)^ *```.*?^ *```$", "", page.read_text())
    for words in re.findall(r"`armlet ([^`]+)`", prose):
        check_command(shlex.split(words), whole=False)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("language", "marks", "text"),
    [
        ("sh", {}, "armlet run missing.arm --scene scenes/six_sizes.toml"),
        ("sh", {"manual": ""}, "armlet train skills --stpes 3"),
        ("sh", {"manual": ""}, "armlet bench nothing"),
        ("sh", {"manual": ""}, "armlet search karel/maze --seconds soon > maze.arm"),
        ("console", {"exact": ""}, "$ armlet check karel/maze.arm\nall is well\n"),
        ("python", {"manual": ""}, "from armlet import nothing"),
        ("python", {}, "1 / 0"),
        ("arm", {}, "pick( first(blocks))\n"),
        ("cobol", {}, ""),
    ],
)
def test_a_block_that_is_wrong_is_noticed(language, marks, text, folder):
    with pytest.raises(Exception):  # noqa: B017
        try_block(Block("here", language, marks, text), {})


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_works(name, folder):
    path = Path(name)
    if path.suffix == ".py":
        runpy.run_path(name, run_name="__main__")
    elif path.suffix in (".arm", ".leaps"):
        run_example(path)
    elif path.suffix == ".toml":
        assert armlet.read_scene(path).objects
    else:
        assert {".csv": armlet.read_demo, ".json": load_state}[path.suffix](path)


def run_example(path):
    """With the words beside it, on the scenes beside it or else on the common ones."""
    beside = [
        x for x in sorted(path.parent.glob("*.py")) if re.search(r"(Domain|Words)\(", x.read_text())
    ]
    use = [str(x) for x in ([x for x in beside if x.stem == path.stem] or beside)]
    program = armlet.load_program(path, use)
    assert armlet.format_program(program) == str(program)
    if program.vocabulary.name == "karel":
        assert len(armlet.run_karel(program, load_state("examples/karel/maze.json")).actions)
    elif program.vocabulary.name != "tabletop":
        assert run_domain(program, 1)[0].status == "done"
    else:
        scenes = sorted(path.parent.glob("*.toml")) or sorted(Path("examples/scenes").iterdir())
        options = [f"--use={x}" for x in use]
        if any(node.form == Form.ACT for node in program.nodes):
            commands = (["run", str(path), f"--scene={x}", *options] for x in scenes)
        else:
            options.append("--evaluations=30000")
            commands = (["search", str(path), f"--scene={x}", *options] for x in scenes)
        assert any(armlet_command(words).status == 0 for words in commands)
