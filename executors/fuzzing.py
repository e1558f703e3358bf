"""Run a program on many random scenes, and shrink a failure to the smallest scene that shows it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from ..dsl.program import Program
from ..dsl.spelling import quoted_in
from ..dsl.tree import Form
from ..dsl.types import symbol_code
from ..envs.tabletop.drawing import describe
from ..envs.tabletop.goals import Goal
from ..envs.tabletop.random_scenes import RandomScenes, Range
from ..envs.tabletop.scene import COLORS, Scene
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.vocabulary import TABLETOP
from ..errors import InputError
from ..progress import progress
from ..skills.registry import Choices
from ..workers import Workers, open_pool, spread
from .batches import RETRIES
from .dry import run_dry, seen_after
from .results import Failure
from .spreading import play_on
from .tabletop import jobs_for

GOAL = "goal"  # in place of a module, for a run that was done and left the goal unmet
_SUBSETS_IN_TWIN, _SUBSETS_IN_PHYSICS = 3000, 24  # of a scene's objects, tried in each round
_BATCH = 12  # of candidates in physics
_SHARE = 250  # of scenes for the twin, in one message to a worker

Kind = tuple[int | None, str | None]  # of failure: its line and its module
Judge = Callable[[Iterable[Scene]], Iterator[Failure | None]]


@dataclass(frozen=True)
class Counterexample:
    scene: Scene
    failure: Failure
    original: Scene  # the random one that it was shrunk from


@dataclass(frozen=True)
class Fuzzed:
    scenes: int
    failures: Counter[Kind]
    smallest: Counterexample | None

    def summary(self) -> dict[str, Any]:
        """As plain data, for JSON."""
        kinds, smallest = self.failures.most_common(), self.smallest
        return {
            "scenes": self.scenes,
            "failed": self.failures.total(),
            "failures": [{"line": line, "module": x, "count": n} for (line, x), n in kinds],
            "smallest": smallest
            and {"objects": describe(smallest.scene), "failure": asdict(smallest.failure)},
        }


def scenes_for(
    *programs: Program,
    like: Scene | None = None,
    blocks: Range = (1, 6),
    pads: Range | None = None,
    bins: Range | None = None,
    stack: int = 3,
) -> RandomScenes:
    """Scenes that have pads and bins if the programs speak of them, and the colors they name."""
    if other := next((x for x in programs if x.vocabulary.name != TABLETOP.name), None):
        hint = "`armlet run` with a --task and no --scene tries random starts"
        raise InputError(f"{other.source.name} is not for the tabletop; {hint}")
    named = tuple(quoted.text for program in programs for quoted in program.quoted_objects)
    if like and (pads or bins):
        raise InputError("a --scene brings its own pads and bins, so leave out --pads and --bins")
    if named and not like:
        raise InputError(f'the program names the object "{named[0]}": give a --scene that has it')
    nodes = {(node.form, node.argument) for program in programs for node in program.nodes}
    spelt = dict.fromkeys((*COLORS, *(text for x in programs for text in quoted_in(x))))

    def usual(word: str, most: int) -> Range:
        return (1, most) if (Form.ASK_LIST, TABLETOP.index[word]) in nodes and not like else (0, 0)

    return RandomScenes(
        blocks=blocks,
        pads=pads or usual("pads", 3),
        bins=bins or usual("bins", 2),
        stack=stack,
        colors=tuple(x for x in spelt if (Form.CONSTANT, symbol_code(x)) in nodes),
        like=like,
        kept=named,
    )


def fuzz(
    program: Program,
    count: int = 100,
    scenes: RandomScenes | None = None,
    *,
    goal: Program | None = None,
    dry: bool = False,
    seed: int = 0,
    use: Choices = (),
    retries: int = RETRIES,
    workers: Workers = 1,
) -> Fuzzed:
    """`goal` is a program of `expect`s that must hold after each run. `dry` uses the twin alone."""
    goal = goal and Goal(goal).program
    scenes = scenes or scenes_for(program, *filter(None, [goal]))
    drawn = (scenes(np.random.default_rng([seed, index])) for index in range(count))
    in_twin: Judge = partial(map, partial(_in_twin, program, goal))
    failed: list[tuple[Scene, Failure]] = []
    with open_pool(workers) as pool, progress("trying random scenes", count) as report:
        workers = workers if workers == 1 else pool

        def in_physics(batch: Iterable[Scene]) -> Iterator[Failure | None]:
            jobs = jobs_for(program, batch, seed=seed, use=use, retries=retries)
            for run in play_on(workers, jobs):
                positions = [run.positions[name] for name in run.scene.names]
                final = goal and seen_after(program, run.scene, run.actions_done, positions)
                yield run.failure or (final and _unmet(goal, final))

        done = 0
        for batch in _batches(drawn, _SHARE * pool.size):
            shares = spread(workers, partial(_listed, in_twin), _batches(batch, _SHARE))
            outcomes = chain.from_iterable(shares) if dry else in_physics(batch)
            for scene, failure in zip(batch, outcomes, strict=True):
                failed += [(scene, failure)] if failure else []
                report(done := done + 1, f"{len(failed)} failed")
        kinds = Counter(_kind(failure) for _, failure in failed)
        if not failed:
            return Fuzzed(count, kinds, None)
        scene, failure = min(failed, key=lambda pair: len(pair[0].objects))
        found = Counterexample(scene, failure, scene)
        # What the twin shows too is shrunk there, which is a thousand times faster.
        quickly = _shrunk(found, scenes, in_twin, _SUBSETS_IN_TWIN, 1)
        if dry:
            return Fuzzed(count, kinds, quickly)
        confirmed = quickly is not found and _first_alike(found, [quickly.scene], in_physics, 1)
        slowly = confirmed or _shrunk(found, scenes, in_physics, _SUBSETS_IN_PHYSICS, _BATCH)
        return Fuzzed(count, kinds, slowly)


def _shrunk(
    found: Counterexample, scenes: RandomScenes, judge: Judge, subsets: int, batch: int
) -> Counterexample:
    """A scene from which nothing more can be taken, nor made plainer, with the failure staying."""
    while True:
        candidates = chain(scenes.smaller(found.scene, subsets), scenes.plainer(found.scene))
        if not (simpler := _first_alike(found, candidates, judge, batch)):
            return found
        found = simpler


def _first_alike(
    found: Counterexample, candidates: Iterable[Scene], judge: Judge, size: int
) -> Counterexample | None:
    for batch in _batches(candidates, size):
        for scene, failure in zip(batch, judge(batch), strict=True):
            if failure and _kind(failure) == _kind(found.failure):
                return replace(found, scene=scene, failure=failure)
    return None


def _in_twin(program: Program, goal: Program | None, scene: Scene) -> Failure | None:
    run = run_dry(program, scene)
    return run.failure or _unmet(goal, run.twin)


def _unmet(goal: Program | None, twin: Twin) -> Failure | None:
    failure = goal and run_dry(goal, twin).failure
    return failure and replace(failure, module=GOAL)


def _kind(failure: Failure) -> Kind:
    return failure.line, failure.module


def _listed(judge: Judge, scenes: list[Scene]) -> list[Failure | None]:
    return list(judge(scenes))


def _batches(scenes: Iterable[Scene], size: int) -> Iterator[list[Scene]]:
    rest = iter(scenes)
    return iter(lambda: list(islice(rest, size)), [])
