"""Runs and answers with a camera of 5 mm noise that misses 10% of detections; and after a shove."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..dsl.program import Program
from ..envs.tabletop.cameras import Cameras
from ..envs.tabletop.scene import ALL_KINDS, Camera, Scene, Shove
from ..envs.tabletop.support import TOLERANCE, supports
from ..envs.tabletop.twin import Twin
from ..envs.tabletop.twin_rules import tabulate
from ..envs.tabletop.vocabulary import TABLETOP
from ..executors.tabletop import run_scenes
from ..skills.learning.perceiving.films import BLOCKS, STEPS, Films, shoot
from ..skills.perception.learned import KIND, SHIPPED, LearnedPerception
from ..skills.protocol import Detections
from ..skills.registry import Choices
from ..weights import Weights, load_weights
from . import Figure, Settings
from ._demo_tasks import TASKS, Task

CAMERA = Camera(noise=0.005, missing=0.1)
TOLERANCES = (TOLERANCE, 0.009, 0.012, 0.015, 0.018, 0.022, 0.026)  # the baseline takes its best
ASK_PERIOD = 8  # control steps
RUN_TASKS = {
    **{name: TASKS[name] for name in ("tower-for-each-pad", "dig-out-blue", "rebuild-on-the-pad")},
    "tower": Task(
        text="for block in blocks by size descending:\n pick(block)\n place(first(pads))", pads=1
    ),
}
_UNSEEN_STREAM = 5


def run(settings: Settings) -> Iterator[Figure]:
    rng = np.random.default_rng([settings.seed, _UNSEEN_STREAM])
    weights = _trained(settings.seed) if settings.retrain else load_weights(SHIPPED, KIND)
    yield from _answers(LearnedPerception(weights), shoot(4 if settings.quick else 100, rng), rng)
    count = 2 if settings.quick else 75
    jobs = [
        (task.program, [task.scene(rng, 6) for _ in range(count)]) for task in RUN_TASKS.values()
    ]
    noisy = [(program, [replace(s, camera=CAMERA) for s in scenes]) for program, scenes in jobs]
    shoved = [(program, [_shoved(s, rng) for s in scenes]) for program, scenes in jobs]
    learned = {"perception": LearnedPerception(weights)}
    for name, cases, use, retries in (
        ("done/perfect-camera", jobs, learned, 2),
        ("done/learned", noisy, learned, 2),
        ("done/thresholds", noisy, {"perception": "none"}, 2),
        ("shoved/recovering", shoved, learned, 2),
        ("shoved/not-recovering", shoved, learned, 0),
    ):
        yield _share_done(name, cases, use, retries, settings.seed)


def _trained(seed: int) -> Weights:
    import torch

    from ..skills.learning.perceiving.training import Recipe, train_perception

    torch.set_num_threads(1)
    return train_perception(Recipe(), seed)


def _shoved(scene: Scene, rng: np.random.Generator) -> Scene:
    blocks = [thing.name for thing in scene.objects if thing.kind == "block"]
    heading, speed = rng.uniform(-math.pi, math.pi), rng.uniform(0.5, 1.0)
    velocity = (speed * math.cos(heading), speed * math.sin(heading), 0.0)
    return replace(scene, shoves=(Shove(rng.uniform(1, 8), str(rng.choice(blocks)), velocity),))


def _share_done(
    name: str, cases: list[tuple[Program, list[Scene]]], use: Choices, retries: int, seed: int
) -> Figure:
    runs = [
        r for p, scenes in cases for r in run_scenes(p, scenes, seed=seed, use=use, retries=retries)
    ]
    share = sum(r.status == "done" for r in runs) / len(runs)
    seconds = sum(r.sim_seconds for r in runs) / len(runs)
    spread = math.sqrt(share * (1 - share) / len(runs))
    return Figure(
        name, share, f"± {spread:.3f} of {len(runs)} scenes; {seconds:.1f} simulated s each"
    )


def _answers(
    perception: LearnedPerception, films: Films, rng: np.random.Generator
) -> Iterator[Figure]:
    """Wrong answers to every on, inside, clear and holding, asked all through some play."""
    scenes = [replace(scene, camera=CAMERA) for scene in films.scenes]
    runs, rngs = np.arange(len(scenes)), rng.spawn(len(scenes))
    cameras, sizes = Cameras(scenes, rngs), np.array([[o.size for o in s.objects] for s in scenes])
    extents = np.array([[o.extents for o in s.objects] for s in scenes])
    kinds = np.array([[ALL_KINDS.index(o.kind) for o in s.objects] for s in scenes])
    wrong, errors, asked = Counter[object](), Counter[str](), 0
    for step in range(STEPS):
        steps, truth = np.full(len(runs), step), films.poses[step]
        cameras.detect(runs, truth, steps)
        camera = cameras.poses, cameras.colors, cameras.seen, cameras.noise, cameras.confusion
        arm = films.hand[step], films.opening[step], films.grip[step]
        poses = perception(Detections(*camera, sizes, extents, kinds, *arm, steps, runs, rngs))
        for name, estimate in (("learned", poses), ("thresholds", cameras.poses)):
            errors[name] += (
                np.linalg.norm((estimate - truth)[:, :BLOCKS, :3], axis=2).mean() / STEPS
            )
        for index, scene in enumerate(scenes) if step % ASK_PERIOD == 0 else ():
            held = int(films.held[step, index])
            twin = Twin(scene, truth[index, :, :3], held if held >= 0 else None)
            right = _all_answers(twin, twin.support.copy())
            beliefs = {t: _thresholded(scene, cameras.poses[index], held, t) for t in TOLERANCES}
            for key, believed in (
                ("learned", perception.believe(index, scene).supports),
                *beliefs.items(),
            ):
                wrong[key] += int((_all_answers(twin, believed) != right).sum())
            asked += len(right)
    best = min(TOLERANCES, key=wrong.__getitem__)
    note = f"of {asked} answers in {len(scenes)} runs"
    yield Figure("wrong/learned", wrong["learned"], note)
    yield Figure(
        "wrong/thresholds", wrong[best], f"{note}, at the best tolerance, {best * 1000:g} mm"
    )
    yield Figure("wrong/ratio", wrong["learned"] / max(1, wrong[best]))
    yield from (
        Figure(f"error-mm/{name}", 1000 * error, "mean distance") for name, error in errors.items()
    )


def _thresholded(scene: Scene, poses: np.ndarray, held: int, tolerance: float) -> np.ndarray:
    """This baseline is told which block is in hand."""
    return supports(scene.objects, poses[:, :3], held if held >= 0 else None, tolerance)


def _all_answers(twin: Twin, believed: np.ndarray) -> np.ndarray:
    twin.support[:] = believed
    words = ("on", "inside", "clear", "holding")
    answers = [tabulate(twin.state[None], TABLETOP.index[word])[0, :BLOCKS] for word in words]
    return np.concatenate([*answers[:3], answers[3][:1]], axis=None)
