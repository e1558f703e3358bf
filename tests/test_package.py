"""The layers, and what an installed armlet holds."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.util import resolve_name
from pathlib import Path

import pytest

import armlet

ROOT = Path(__file__).parents[1]
LAYERS = {
    "dsl": set(),
    "envs": {"dsl"},
    "skills": {"dsl", "envs"},
    "executors": {"dsl", "envs", "skills"},
    "synthesis": {"dsl", "envs", "skills", "executors"},
    "diagnosis": {"dsl", "envs", "skills", "executors", "synthesis"},
    "editor": {"dsl", "envs"},
    "baselines": {"dsl", "envs", "skills"},
}
LAYERS["benchmarks"] = set(LAYERS)
LAYERS["cli"] = set(LAYERS)
SHIPPED = [*LAYERS, "examples"]


def files_in(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [p.relative_to(ROOT) for p in paths if p.is_file() and "__pycache__" not in p.parts]


def layers_imported_by(path):
    package = ".".join(("armlet", *path.parts[:-1]))
    for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
            yield from (name.split(".")[1] for name in names if name.startswith("armlet."))


def test_every_source_folder_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)


def test_imports_follow_the_layers():
    shared = [p.relative_to(ROOT) for p in ROOT.glob("*.py") if not p.name.startswith("__")]
    for path in [*shared, *(p for p in files_in(*LAYERS) if p.suffix == ".py")]:
        allowed = {path.parts[0], *LAYERS.get(path.parts[0], ())}
        assert set(layers_imported_by(path)) & set(LAYERS) <= allowed, path


def test_every_public_name_exists():
    annotations = {"Bin", "Block", "Pad", "Thing"}  # which all stand for a SceneObject
    for name in armlet.__all__:
        assert getattr(armlet, name).__name__ == ("Annotated" if name in annotations else name)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, built from a copy of the source and unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "*venv")
    shutil.copytree(ROOT, folder / "source", ignore=skipped)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder]
    subprocess.run([*build, folder / "source"], check=True, capture_output=True, cwd=folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_every_shipped_file(installed):
    assert [path for path in files_in(*SHIPPED) if not (installed / "armlet" / path).exists()] == []
    assert sum(path.stat().st_size for path in installed.rglob("*.safetensors")) < 25e6


def test_the_demo_runs_from_the_wheel(installed, tmp_path):
    script = "import armlet.cli.main as cli; print(cli.__file__); cli.main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "demo", "--keep", "mine"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed), "NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(str(installed))
    assert "place(first(pads where color == block.color))" in result.stdout
    assert "blue_block onto blue_pad" in result.stdout
    assert (tmp_path / "mine" / "scenes" / "seven_blocks.toml").exists()
