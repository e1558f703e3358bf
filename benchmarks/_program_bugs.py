"""Slips of one edit, made in a program's text as people make them, and goals that show them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import numpy as np

from ..dsl.program import Program
from ..dsl.source import ProgramError
from ..envs.domains import parse_program
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.tracker import Tracker
from ._demo_tasks import TASKS
from .synth import demonstrate

SLIPS = {
    "color": (r"\b(red|green|blue|yellow)\b", ["purple", "orange", "red", "blue"]),
    "kind": (r"\b(bins|pads)\b", ["bins", "pads", "blocks"]),
    "comparison": (r"==|!=| > ", ["==", "!=", " < "]),
    "connective": (r"\band\b", ["or"]),
    "superlative": (r"\b(largest|smallest|first)\b", ["largest", "smallest", "first", "last"]),
    "direction": (r" descending|(?<=by level)", ["", " descending"]),
    "no-order": (r" by size descending", [""]),
    "no-filter": (r" where [^:()]*?(?=[:)]| by)", [""]),
    "negation": (r"(?<=if )|(?<=where )(?=above)", ["not "]),
    "relation": (r"\babove\b", ["below", "on"]),
    "target": (r"(?<=place\().*(?=\))", ["table", "first(bins)", "first(pads)"]),
    "lost-loop": (r"(?m)^for .*\n(    .*\n)+", [""]),
}

_RED_OR_GREEN = "color == red or color == green"
EXPECTS = {
    "all-but-blue": "all(blocks, inside(bins) == (color != blue))",
    "neither-red-nor-green": f"all(blocks where {_RED_OR_GREEN}, not inside(bins))\n"
    f"expect all(blocks where not ({_RED_OR_GREEN}), inside(bins))",
    "green-out-then-tower": "all(blocks where color == green, inside(bins))\n"
    "expect all(blocks where color != green, above(pads))\n"
    "for block in blocks:\n    expect all(blocks where on(block), size < block.size)",
    "largest-and-smallest": "largest(blocks).on(pads) and smallest(blocks).inside(bins)",
    "dig-out-blue": "all(blocks where color == blue, on(pads))\n"
    "expect not any(blocks where color != blue and above(pads))",
}


def with_goal(task: str, text: str) -> Program:
    return parse_program(f"{text.rstrip()}\nexpect {EXPECTS[task]}\n")


def slips_in(text: str) -> Iterator[tuple[str, str]]:
    """Each kind of slip with the text that it gives, if that passes the checks."""
    for kind, (pattern, others) in SLIPS.items():
        for match in re.finditer(pattern, text):
            for other in (other for other in others if other != match[0]):
                with suppress(ProgramError):
                    slipped = text[: match.start()] + other + text[match.end() :]
                    if parse_program(slipped).module.body:
                        yield kind, slipped


@cache
def demos_of(task: str, seed: int) -> list[Demo]:
    """Six, by the arm, as a noisy tracker sees them."""
    return demonstrate(
        TASKS[task], np.random.default_rng([seed, [*TASKS].index(task), 6]), Tracker()
    )
