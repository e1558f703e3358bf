"""The problems that ship, and their meta-trained weights."""

from pathlib import Path

from ....errors import InputError, suggest
from .arm import Arm
from .maze import Maze

PROBLEMS = {problem.name: problem for problem in (Maze, Arm)}


def problem_named(name: str) -> Maze | Arm:
    if name not in PROBLEMS:
        raise InputError(f"unknown problem {name!r}; {suggest(name, PROBLEMS)}")
    return PROBLEMS[name]()


def shipped_weights(name: str) -> Path:
    return Path(__file__).parents[1] / "trained" / file_name(name, with_skills=True)


def file_name(name: str, with_skills: bool) -> str:
    return f"{name}-{'simpl' if with_skills else 'no-skills'}.safetensors"
