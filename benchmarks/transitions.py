"""Five pick-and-places in a row with no retries, with each kind of transition between skills."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..envs.domains import parse_program
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.sampling import PAD_SIZE, SceneSampler
from ..envs.tabletop.scene import Scene, SceneObject
from ..executors.drills import call_steps, drill_for
from ..executors.results import Run
from ..executors.tabletop import run_scenes
from ..skills.registry import Choices
from ..skills.transitions.learned import KIND, SHIPPED_WEIGHTS, transition_from
from ..weights import Weights, load_weights
from . import Figure, Settings

BLOCKS = 5
CHAIN = """\
for block in blocks:
    pick(block)
    if any(bins):
        place(first(bins))
    else:
        place(first(pads))
"""
_UNSEEN_STREAM = (5, 0)  # no training round has a spawn key of two numbers


def run(settings: Settings) -> Iterator[Figure]:
    weights = _retrained(settings) if settings.retrain else load_weights(SHIPPED_WEIGHTS, KIND)
    rng = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=_UNSEEN_STREAM))
    layouts = (SceneSampler(blocks=BLOCKS, bins=1), _tower_site)
    scenes = [layouts[index % 2](rng) for index in range(4 if settings.quick else 200)]
    names = ("to-pick", "to-place")
    choices: dict[str, Choices] = {
        "learned": {name: transition_from(weights, name) for name in names},
        "warm-start": {name: transition_from(weights, name, warm_start=True) for name in names},
        "scripted": {"transitions": "scripted"},
        "none": {"transitions": "none"},
    }
    runs = {}
    for row, use in choices.items():
        chains = run_scenes(parse_program(CHAIN), scenes, seed=settings.seed, use=use, retries=0)
        runs[row] = list(chains)
        placed = [*map(_placed, runs[row])]
        note = f"blocks placed; all {BLOCKS} in {placed.count(BLOCKS)} of {len(scenes)} scenes"
        yield Figure(f"{row}/of-{BLOCKS}", statistics.fmean(placed), note)
    del runs["none"]
    yield from _times(runs)


def _times(runs: dict[str, list[Run]]) -> Iterator[Figure]:
    """Over the scenes that all rows finish, since a chain that breaks is short."""
    alike = [each for each in zip(*runs.values(), strict=True) if not any(r.failure for r in each)]
    if not alike:
        return
    seconds = {row: np.array([_seconds(each[i]) for each in alike]) for i, row in enumerate(runs)}
    in_bin = np.array([each[0].scene.objects[-1].kind == "bin" for each in alike])
    for row, table in seconds.items():
        for column, part in enumerate(("transition", "chain")):
            times, scripted = table[:, column], seconds["scripted"][:, column]
            note = f"simulated s a scene, sd {times.std():.2f}, in {len(alike)} scenes"
            yield Figure(f"{row}/{part}-seconds", times.mean(), note)
            if row != "scripted":
                saved = ", ".join(
                    f"{1 - times[among].sum() / scripted[among].sum():.1%} {what}"
                    for what, among in (("into a bin", in_bin), ("into a tower", ~in_bin))
                    if among.any()
                )
                share = 1 - times.sum() / scripted.sum()
                yield Figure(f"{row}/{part}-saving", share, f"of the scripted time: {saved}")


def _seconds(run: Run) -> tuple[float, float]:
    """In transitions, and in all."""
    calls = zip(run.calls, call_steps(run), strict=True)
    steps = sum(count for call, count in calls if call.module.startswith("to-"))
    return steps * CONTROL_PERIOD_S, run.sim_seconds


def _placed(run: Run) -> int:
    """Before the first failure. One that shows only at the end is the last block's."""
    if not run.failure:
        return BLOCKS
    places = sum(call.module == "place" for call in run.calls)
    in_last_place = run.calls and (run.calls[-1].module, run.calls[-1].line)
    return places - (in_last_place == ("place", run.failure.line))


def _tower_site(rng: np.random.Generator) -> Scene:
    """Loose blocks, and a pad that has the room of a tower."""
    scene = SceneSampler(blocks=2 * BLOCKS, tower=BLOCKS)(rng)
    base = scene.objects[0]
    pad = SceneObject("pad", "pad", base.color, PAD_SIZE, (*base.position[:2], 0.0))
    return replace(scene, objects=(*scene.objects[BLOCKS:], pad))


def _retrained(settings: Settings) -> Weights:
    from ..skills.transitions.training import Recipe, train_transitions

    recipe = Recipe(warm_rounds=1, rounds=1) if settings.quick else Recipe()
    return train_transitions(recipe, drill_for(), settings.seed)
