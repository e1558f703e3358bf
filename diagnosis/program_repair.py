"""The smallest edit that makes a program meet its `expect`s and explain the demos."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..dsl import syntax as s
from ..dsl.program import Program
from ..envs.tabletop.twin import Twin
from ..synthesis.search.cleanup import reprinted
from ..synthesis.search.variations import varied
from .edits import edited
from .intent import Intent, sound_rehearsal


@dataclass(frozen=True, kw_only=True)
class Effort:
    edits: int  # that are tried at most
    variations: int  # of the scenes, which tell a true fix from one that fits their accidents
    slack: int  # words by which an edit may exceed the smallest that works, if it works more widely


QUICK = Effort(edits=300, variations=8, slack=0)
THOROUGH = Effort(edits=20_000, variations=60, slack=6)


@dataclass(frozen=True)
class Fix:
    program: Program
    line: int | None  # of the original, where it differs


def smallest_fix(
    program: Program, intent: Intent, starts: Sequence[Twin], near: int | None, effort: Effort
) -> Fix | None:
    """It must work from `starts[0]`, and should from as many of the others as can be."""
    rng = np.random.default_rng(0)
    others = [varied(starts[n % len(starts)], rng) for n in range(effort.variations)]
    colors = intent.colors | {thing.color for start in starts for thing in start.scene.objects}
    donors = [intent.model.module] if intent.model else []
    expects = any(isinstance(node, s.Expect) for node in program.module.walk())
    ranked, largest = [], np.inf
    for edit, candidate in islice(edited(program, colors, donors, near or 1), effort.edits):
        if edit.size > largest:
            break
        first = sound_rehearsal(candidate, starts[0])
        if not first or first.end.held is not None or intent.contradiction(candidate):
            continue
        given, more = (
            [run for start in group if (run := sound_rehearsal(candidate, start))]
            for group in (starts, others)
        )
        # With demos alone, a scene that the program cannot do may be one that the task is not for.
        width = len(more) * expects
        unlike = sum(not intent.is_like_model(run) for run in (*given, *more))
        moves = sum(len(run.moves) for run in (*given, *more))
        ranked.append(
            ((-len(given), -width, edit.size, unlike, -len(more), moves), edit, candidate)
        )
        everywhere = len(given) + width == len(starts) + len(others) * expects
        largest = min(largest, edit.size + effort.slack * (not everywhere))
    if not ranked:
        return None
    _, edit, best = min(ranked, key=lambda entry: entry[0])
    return Fix(reprinted(best.module, program), edit.line)
