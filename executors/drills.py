"""Programs and scenes to train transitions on. The executor judges each call, as in any run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..dsl.program import Program
from ..envs.domains import load_program, parse_program
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.sampling import SceneSampler
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.scene_file import read_scene
from ..errors import InputError, suggest
from ..files import StrPath
from ..skills import scripted
from ..skills.practice import Variety
from ..skills.protocol import Command, Observation, Transition
from ..skills.registry import Choice, load_modules, transition_into
from ..skills.transitions.trials import Outcome, Report
from .results import Run
from .tabletop import BATCH_SIZE, run_scenes

Layout = Callable[[np.random.Generator], Scene]

# Sizes and colors are random, so this does a little of everything. Its runs are short and about
# equally long, since a batch goes on until its last one ends.
MIXED = """\
def put_away():
    if any(bins):
        place(first(bins))
    elif any(pads):
        place(first(pads))
    else:
        place(table)

tower = first(blocks)
loose = blocks where clear and on(table)
if count(blocks) < 3:
    for thing in objects:
        reach(thing)
    push(tower, first(pads))
elif tower.size < 0.037:
    for block in loose:
        pick(block)
        put_away()
elif tower.size < 0.044 or tower.level > 4:
    repeat 3:
        pick(first(blocks))
        put_away()
else:
    for block in loose:
        if block != tower:
            pick(block)
            place(tower)
"""
FROM_ANYWHERE = """\
if first(blocks).size > 0.035 and any(pads):
    reach(first(pads))
"""
ONE_ACTION = {
    "pick": "pick(first(blocks))\n",
    "place": "pick(first(blocks))\nplace(first(pads))\n",
    "push": "push(first(blocks), first(pads))\n",
    "reach": "reach(first(blocks))\n",
}
_ONE_BLOCK = SceneSampler(pads=1)
_UNSEEN_STREAM = (5, 1)  # no training round has a spawn key of two numbers


@dataclass(frozen=True)
class Drill:
    """A program, and layouts that take turns to give it scenes. It serves as `Trials`."""

    program: Program
    layouts: Sequence[Layout]
    scenes: int = 64  # in a round; no more than the executor runs as one batch
    use: Mapping[str, Choice] = field(default_factory=dict)

    def __call__(self, transitions: Mapping[str, Transition], rng: np.random.Generator) -> Report:
        tried = {transition_into(skill): each for skill, each in transitions.items()}
        turns = rng.integers(len(self.layouts)) + np.arange(self.scenes)
        scenes = [self.layouts[turn % len(self.layouts)](rng) for turn in turns]
        seed, use = int(rng.integers(2**32)), {**self.use, **tried}
        runs = list(run_scenes(self.program, scenes, seed=seed, use=use, retries=0))
        return Report([_outcomes(run, [*tried]) for run in runs], sum(map(steps_of, runs)))

    def successes(
        self, skill: str, transition: Transition | None, seed: int, batches: int = 1
    ) -> tuple[int, int]:
        """Of `skill` after `transition` (None for the scripted one), and out of how many tries.

        No training draws these scenes.
        """
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=_UNSEEN_STREAM))
        reports = [self({skill: transition or scripted.transition}, rng) for _ in range(batches)]
        failures = [each.failure for report in reports for run in report.outcomes for each in run]
        return failures.count(None), len(failures)


def drill_for(
    skill: str | None = None, program: StrPath | None = None, scenes: Sequence[StrPath] = ()
) -> Drill:
    """For `skill`, given as NAME=WHAT, or else for the default skills.

    A `program` or `scenes` take the place of the drill's own.
    """
    drill = _mixed_drill()
    if skill is not None:
        name, _, what = (part.strip() for part in skill.partition("="))
        if not what or what == "none":
            raise InputError(f"{skill}: expected NAME=WHAT, such as pick=package.module:object")
        if (name := name.lower()) not in ONE_ACTION:
            raise InputError(f"unknown skill {name!r}; {suggest(name, ONE_ACTION)}")
        load_modules({name: what})  # a wrong name fails now, and leaves no checkpoint behind
        own = parse_program(FROM_ANYWHERE + ONE_ACTION[name])
        drill = Drill(own, [_ONE_BLOCK], BATCH_SIZE, {name: what})
    layouts = [_always(read_scene(path)) for path in scenes] or drill.layouts
    return replace(
        drill, program=load_program(program) if program else drill.program, layouts=layouts
    )


def first_sight(skill: str, scene: StrPath | None, seed: int) -> Observation:
    """What the transition into `skill` sees as it starts, in `scene` or in a random one."""
    sights: list[Observation] = []

    def watch(seen: Observation) -> Command:
        sights.append(seen)
        return scripted.transition(seen)

    scenes = [scene or _ONE_BLOCK(np.random.default_rng(seed))]
    program = parse_program(ONE_ACTION[skill])
    (run,) = run_scenes(program, scenes, seed=seed, use={transition_into(skill): watch})
    if not sights:
        reason = run.failure.reason if run.failure else "there is nothing left for it to do"
        raise InputError(f"{run.scene.source}: {skill} cannot be tried here: {reason}")
    return sights[0]


def _mixed_drill() -> Drill:
    """All four skills, among towers and bins, on arms that vary."""
    layouts = [
        *(SceneSampler(blocks=tower + 3, tower=tower) for tower in (0, 3, 4, 7)),
        *(SceneSampler(blocks=tower + 3, tower=tower, bins=1) for tower in (0, 2, 4, 6)),
        *(SceneSampler(blocks=tower + 3, tower=tower, pads=1) for tower in (0, 3, 5)),
        SceneSampler(blocks=2, pads=1, sizes=Variety().sizes),
        SceneSampler(blocks=2, pads=1, bins=1),
    ]
    return Drill(
        parse_program(MIXED), [_on_any_arm(layout) for layout in layouts], 5 * len(layouts)
    )


def steps_of(run: Run) -> int:
    return round(run.sim_seconds / CONTROL_PERIOD_S)


def call_steps(run: Run) -> list[int]:
    """Control steps from the start of each of the run's calls to the next one's, or to the end."""
    return np.diff([*(call.step for call in run.calls), steps_of(run)]).tolist()


def _outcomes(run: Run, tried: list[str]) -> list[Outcome]:
    failure, steps = run.failure, [*call_steps(run), 0]
    # A failure on a later line is of an action that geometry refused before anything moved.
    blamed = failure and failure.module and run.calls and failure.line == run.calls[-1].line
    reason = f"{failure.module} failed: {failure.reason}" if failure and blamed else None
    starts = [index for index, call in enumerate(run.calls) if call.module.startswith("to-")]
    return [
        Outcome(reason if index == starts[-1] else None, steps[index + 1])
        for index in starts
        if run.calls[index].module in tried
    ]


def _always(scene: Scene) -> Layout:
    return lambda _: scene


def _on_any_arm(layout: Layout) -> Layout:
    return lambda rng: replace(layout(rng), arm=Variety(offset=0.0, gains=(0.7, 1.0))(rng).arm)
