"""Read the docs' code blocks, and run each as a reader would.

A page's blocks run in order in one folder, which holds the examples both under examples/ and as
`armlet demo --keep` lays them out. Its Python blocks share one namespace. After a block's
language may come:

    file=NAME   save it under that name; a Python file is imported, and not run
    use=FILE    the `--use` that a program needs
    exit=N      the status of its last command
    exact       the commands print what the block shows
    slow        run it only if ARMLET_SLOW_DOCS is set
    manual      never run it, since it installs something, or needs a window or a server

The `armlet` lines of a block that is not run are still parsed by the real command line, and its
Python is compiled and its imports are resolved.
"""

import ast
import glob
import importlib
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import typer.main
from commands import armlet_command

import armlet
from armlet.benchmarks import benchmark_names
from armlet.cli.app import app

PROMPT = "(armlet) "  # a line that starts with it is typed
_MARKS = {"file", "use", "exit", "exact", "slow", "manual"}
_FENCE = re.compile(r"^( *)```(\w*)(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
_OPERATORS = set("();<>|&")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    marks: dict
    text: str

    @property
    def runs(self):
        too_slow = "slow" in self.marks and not os.environ.get("ARMLET_SLOW_DOCS")
        return not (too_slow or "manual" in self.marks)


def blocks_of(page):
    text = page.read_text()
    for found in _FENCE.finditer(text):
        indent, language, marks, body = found.groups()
        place = f"{page.name}:{text.count(chr(10), 0, found.start()) + 1}"
        marks = dict(mark.partition("=")[::2] for mark in marks.split())
        assert marks.keys() <= _MARKS, place
        yield Block(place, language, marks, re.sub(f"(?m)^{indent}", "", body))


def try_block(block, namespace):
    if name := block.marks.get("file"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(block.text)
    match block.language:
        case "sh" | "console":
            _shell(block)
        case "python":
            _python(block, namespace)
        case "arm":
            use = [block.marks["use"]] if "use" in block.marks else []
            program = armlet.parse_program(block.text, name or "example.arm", use)
            assert armlet.format_program(program) == block.text
        case "toml":
            if "objects" in tomllib.loads(block.text) and block.runs:
                Path(name or "block.toml").write_text(block.text)
                armlet.read_scene(name or "block.toml")
        case "json":
            json.loads(block.text)
        case "jsonl":
            [json.loads(line) for line in block.text.splitlines()]
        case "xml":
            ElementTree.fromstring(block.text)
        case "js":
            if node := shutil.which("node"):
                subprocess.run([node, "--check"], input=block.text, text=True, check=True)
        case language:
            # tests/editor runs the Lua in Neovim.
            assert language in ("text", "lua"), f"nothing here tries a block of {language!r}"


def check_command(words, whole=True):
    """`words` follow `armlet`. If not `whole`, as in a sentence, only their names are checked."""
    command, rest = _commands(), list(words)
    while rest and hasattr(command, "commands") and re.fullmatch(r"[a-z][\w-]*", rest[0]):
        assert rest[0] in command.commands, f"there is no such command: armlet {' '.join(words)}"
        command = command.commands[rest.pop(0)]
    known = {name for x in command.params for name in (*x.opts, *x.secondary_opts)} | {"--help"}
    assert {x.partition("=")[0] for x in rest if x.startswith("--")} <= known, words
    if whole and "--help" not in rest:
        command.make_context("armlet", rest.copy())
    if command.name == "bench" and rest and re.fullmatch(r"[a-z][\w-]*", rest[0]):
        assert rest[0] in benchmark_names(), words


@cache
def _commands():
    armlet_command("--help")  # which loads them
    return typer.main.get_command(app)


def _python(block, namespace):
    tree, name = ast.parse(block.text), block.marks.get("file")
    if block.runs and name:
        runpy.run_path(name)
    elif block.runs:
        exec(compile(tree, block.place, "exec"), namespace)
    else:
        imports = [x for x in tree.body if isinstance(x, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module(imports, []), block.place, "exec"), {})
        assert all(hasattr(armlet, x) for x in re.findall(r"\barmlet\.(\w+)\(", block.text))


def _shell(block):
    text = re.sub(r"\\\n\s*", "", block.text)
    if block.language == "console":
        steps = [part.partition("\n")[::2] for part in re.split(r"(?m)^\$ ", text)[1:]]
    else:
        steps = [(line, "") for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    assert steps, "it holds no command"
    for number, (line, shown) in enumerate(steps, start=1):
        parts = _parts(line)
        for words in parts:
            if "armlet" in words[:1]:
                check_command(words[1:])
        if block.runs:
            typed = "".join(re.findall(f"(?m)^{re.escape(PROMPT)}(.*\n)", shown))
            status, printed = _run(line, parts, typed)
            assert status == int(block.marks.get("exit", 0)) * (number == len(steps)), printed
            assert "exact" not in block.marks or printed.strip() == shown.strip(), printed


def _parts(line):
    """The words of each command in a line, less any `NAME=value` before and redirection after."""
    lexer, parts = shlex.shlex(line, posix=True, punctuation_chars=True), [[]]
    lexer.whitespace_split = True
    for word in lexer:
        if word and set(word) <= _OPERATORS:
            parts.append([] if word in ("&&", "|", ";", "&") else [word])
        elif parts[-1] or not re.match(r"[A-Z_]+=", word):
            parts[-1].append(word)
    return parts


def _run(line, parts, typed):
    """Plain commands run in this process, and any other line in a shell."""
    unquoted = re.sub(r"'[^']*'|\"[^\"$]*\"|#.*|&&", "", line)
    plain = not (set(unquoted) & {*_OPERATORS, "$", "{"} or re.match(r"[A-Z_]+=", line))
    if not (plain and all(words[0] in ("armlet", "cd") for words in parts)):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        both = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "input": typed}
        done = subprocess.run(
            ["bash", "-c", line], env=os.environ | {"PATH": path}, text=True, **both
        )
        return done.returncode, done.stdout
    printed = ""
    for name, *words in parts:
        if name == "cd":
            os.chdir(*words)
            continue
        importlib.invalidate_caches()
        expanded = [x for word in words for x in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
        status, out, err = armlet_command(expanded, typed)
        printed += out + err
        if status:
            return status, printed
    return 0, printed
