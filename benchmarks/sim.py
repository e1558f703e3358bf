"""Simulated seconds per CPU second: one arm and one cube, beside two peers, and whole programs."""

import statistics
import time
import warnings
from collections.abc import Callable, Iterator

import gymnasium
import numpy as np

from ..envs.domains import parse_program
from ..envs.registration import register_envs
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.sampling import SceneSampler
from ..errors import import_extra
from ..executors.tabletop import run_scenes
from . import Figure, Settings

Stepper = Callable[[], float]  # takes a step with a random action; gives the seconds simulated

VECTOR_SIZE = 64
EMPTY_THE_TOWER = "for block in blocks:\n    pick(block)\n    place(first(bins))\n"


def run(settings: Settings) -> Iterator[Figure]:
    rounds, seconds = (1, 0.2) if settings.quick else (5, 2.0)
    with warnings.catch_warnings(action="ignore"):  # the peers warn of dtypes and of no display
        yield from _environments(settings.seed, rounds, seconds)
    yield from _programs(settings.seed, 4 if settings.quick else 1000)


def _environments(seed: int, rounds: int, seconds: float) -> Iterator[Figure]:
    register_envs()
    steppers = {
        "armlet": _gym(gymnasium.make("armlet/Lift-v0"), CONTROL_PERIOD_S, seed),
        f"armlet/vector-{VECTOR_SIZE}": _vector(seed),
        "ogbench": _ogbench(seed),
        "dm_control": _jaco(seed),
    }
    # Taking turns spreads any other load on the machine over all of them.
    speeds = [{name: _speed(s, seconds) for name, s in steppers.items()} for _ in range(rounds)]
    median = {name: statistics.median(speed[name] for speed in speeds) for name in steppers}
    for name in steppers:
        low, high = (extreme(speed[name] for speed in speeds) for extreme in (min, max))
        note = f"simulated s per CPU s; median of {rounds}, from {low:.0f} to {high:.0f}"
        yield Figure(name, median[name], note)
    ratio = median["armlet"] / max(median["ogbench"], median["dm_control"])
    yield Figure("ratio", ratio, "the single armlet environment over the faster peer")


def _speed(step: Stepper, seconds: float) -> float:
    step()  # which may compile
    started, simulated = time.process_time(), 0.0
    while (spent := time.process_time() - started) < seconds:
        simulated += step()
    return simulated / spent


def _gym(env: gymnasium.Env, period: float, seed: int) -> Stepper:
    rng, shape = np.random.default_rng(seed), env.action_space.shape
    env.reset(seed=seed)

    def step() -> float:
        _, _, terminated, truncated, _ = env.step(rng.uniform(-1, 1, shape).astype(np.float32))
        if terminated or truncated:
            env.reset()
        return period

    return step


def _vector(seed: int) -> Stepper:
    envs = gymnasium.make_vec("armlet/Lift-v0", VECTOR_SIZE, threads=1)
    rng = np.random.default_rng(seed)
    envs.reset(seed=seed)

    def step() -> float:
        info = envs.step(rng.uniform(-1, 1, envs.action_space.shape))[-1]
        return CONTROL_PERIOD_S * info["_is_success"].sum()  # the others were only reset

    return step


def _ogbench(seed: int) -> Stepper:
    import_extra("ogbench.manipspace", "peers")
    env = gymnasium.make("cube-single-v0")
    return _gym(env, env.get_wrapper_attr("control_timestep")(), seed)


def _jaco(seed: int) -> Stepper:
    env = import_extra("dm_control.manipulation", "peers").load("lift_large_box_features", seed)
    rng, actions = np.random.default_rng(seed), env.action_spec()
    env.reset()

    def step() -> float:
        if env.step(rng.uniform(actions.minimum, actions.maximum)).last():
            env.reset()
        return env.control_timestep()

    return step


def _programs(seed: int, count: int) -> Iterator[Figure]:
    """Six blocks, three of them a tower, go in a bin: skills, planning and checks included."""
    rng, sample = np.random.default_rng(seed), SceneSampler(blocks=6, tower=3, bins=1)
    scenes, program = [sample(rng) for _ in range(count)], parse_program(EMPTY_THE_TOWER)
    use = ["skills=scripted", "transitions=scripted", "perception=scripted"]
    next(run_scenes(program, scenes[:1], use=use))  # which may compile
    started = time.process_time()
    runs = [(r.sim_seconds, r.status) for r in run_scenes(program, scenes, use=use, threads=1)]
    speed = sum(seconds for seconds, _ in runs) / (time.process_time() - started)
    yield Figure("program/speed", speed, "simulated s per CPU s, with scripted modules")
    done = sum(status == "done" for _, status in runs)
    yield Figure("program/done", done / count, f"{done} of {count} scenes")
