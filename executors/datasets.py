"""A program's episodes as a Minari dataset: training data for other learners."""

import copy
import string
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ..dsl.program import Program
from ..envs.custom.gym_domain import GymDomain
from ..envs.domains import domain_of
from ..envs.extensions import Use
from ..errors import InputError, JobError, import_extra
from ..files import StrPath
from ..progress import progress
from ..references import described
from ..workers import Workers, spread
from .policy import Policy, ProgramOver

BATCH_SIZE = 10  # episodes in one job of a worker
MAX_TEXT = 10_000  # characters of an observation such as MiniGrid's mission

Maker = Callable[[], gymnasium.Env]
Recorded = tuple[dict[str, Any], str | None]  # an `EpisodeBuffer`'s fields; the program's failure


@dataclass(frozen=True)
class Export:
    path: Path  # for `minari.MinariDataset`
    episodes: int
    steps: int
    terminated: int  # episodes; the others were truncated
    mean_return: float
    failures: tuple[str, ...]  # of the program, whose episodes are in the dataset too

    def __str__(self) -> str:
        return (
            f"wrote {self.episodes} episodes ({self.steps:,} steps) to {self.path.parent}: "
            f"{self.terminated} terminated, {self.episodes - self.terminated} truncated, "
            f"{len(self.failures)} with a failed program; mean return {self.mean_return:.4g}"
        )


def export_minari(
    program: Program,
    dataset_id: str,
    env: str | gymnasium.Env | Maker | None = None,
    *,
    episodes: int = 100,
    seed: int = 0,
    size: int | None = None,
    use: Use = (),
    root: StrPath | None = None,
    workers: Workers = 1,
) -> Export:
    """Run `program` in `env`, by default its `GymDomain`'s own, with the seeds from `seed` on.

    An episode whose program ends before it terminates is truncated there. `root` is the folder of
    datasets, by default Minari's own. The dataset appears whole or not at all.
    """
    minari = import_extra("minari", "datasets")
    import_extra("h5py", "datasets")
    if episodes < 1 or seed < 0:
        raise InputError("export at least one episode, with a seed of 0 or more")
    target, make = _target(dataset_id, root), _maker(program, env, size)
    Policy(program, sample := make(), use=use)  # refuses now what a worker would refuse
    seeds = range(seed, seed + episodes)
    batches = [seeds[at : at + BATCH_SIZE] for at in range(0, episodes, BATCH_SIZE)]
    record = partial(_record, program, (lambda: sample) if workers == 1 else make, use, seed)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
            (made := Path(scratch, "dataset")).mkdir()
            storage = _storage(made / "data", sample)
            storage.update_metadata(
                {
                    "dataset_id": dataset_id,
                    "minari_version": minari.__version__,
                    "algorithm_name": "armlet program",
                    "description": str(program),
                }
            )
            export = _fill(storage, spread(workers, record, batches), episodes, target / "data")
            made.rename(target)
    except OSError as error:
        raise InputError(f"{target}: cannot write it: {error.strerror or error}") from error
    return export


def _target(dataset_id: str, root: StrPath | None) -> Path:
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage import get_dataset_path

    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError) as error:
        form = "a name and a version, such as stack-v0 or mine/stack-v0"
        raise InputError(f"{dataset_id!r} is not the id of a Minari dataset: {form}") from error
    # Minari cannot measure a dataset whose path is relative.
    target = (Path(root, dataset_id) if root else get_dataset_path(dataset_id)).absolute()
    if target.exists():
        raise InputError(f"{target} exists already: give the dataset another version, or delete it")
    return target


def _maker(program: Program, env: str | gymnasium.Env | Maker | None, size: int | None) -> Maker:
    domain = domain_of(program.vocabulary)
    if env is None and isinstance(domain, GymDomain):
        return partial(domain.make_env, None, size)
    if domain and not isinstance(domain, GymDomain):
        raise InputError(
            f"{domain.name} has no Gymnasium environment; `run --record` keeps its runs"
        )
    if env is None:
        raise InputError("name the Gymnasium environment with --env, such as armlet/Stack-v0")
    if size is not None:
        raise InputError("--size is for a domain's own environment, and not for one given by --env")
    if isinstance(env, gymnasium.Env):
        return lambda: env
    return partial(_made, env) if isinstance(env, str) else env


def _made(name: str) -> gymnasium.Env:
    try:
        return gymnasium.make(name)
    except Exception as error:
        raise InputError(f"cannot make the environment {name!r}: {described(error)}") from error


def _storage(path: Path, env: gymnasium.Env) -> Any:
    from minari.dataset.minari_storage import MinariStorage

    observations, actions = _storable(env.observation_space), _storable(env.action_space)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "env_spec is not serializable")
        # JPEG would change the numbers of whatever looks like a picture.
        return MinariStorage.new(path, observations, actions, env.spec, jpeg_encoding=False)


def _storable(space: spaces.Space[Any]) -> spaces.Space[Any]:
    match space:
        case spaces.Dict():
            return spaces.Dict({name: _storable(part) for name, part in space.items()})
        case spaces.Tuple():
            return spaces.Tuple(map(_storable, space))
        case spaces.Box() | spaces.Discrete() | spaces.MultiBinary() | spaces.MultiDiscrete():
            return space
    if isinstance(space.sample(), str):
        return spaces.Text(MAX_TEXT, min_length=0, charset=string.printable)
    raise InputError(f"Minari cannot store the space {type(space).__name__}")


def _fill(storage: Any, batches: Iterator[list[Recorded]], count: int, path: Path) -> Export:
    from minari.data_collector import EpisodeBuffer

    endings, returns, failures = [], [], []
    with progress("exporting", count) as report:
        for batch in batches:
            storage.update_episodes(EpisodeBuffer(**fields) for fields, _ in batch)
            endings += [fields["terminations"][-1] for fields, _ in batch]
            returns += [fields["rewards"].sum() for fields, _ in batch]
            failures += [failure for _, failure in batch if failure]
            report(len(endings))
    mean = float(np.mean(returns))
    return Export(path, count, int(storage.total_steps), int(sum(endings)), mean, tuple(failures))


def _record(program: Program, make: Maker, use: Use, seed: int, seeds: range) -> list[Recorded]:
    policy = Policy(program, make(), use=use, seed=seed)
    return [(_episode(policy, number), policy.failure) for number in seeds]


def _episode(policy: Policy, seed: int) -> dict[str, Any]:
    env, terminated, truncated = policy.env, False, False
    observation, info = env.reset(seed=seed)
    policy.reset()
    observations, actions, rewards = [copy.deepcopy(observation)], [], []
    while not (terminated or truncated):
        try:
            action = policy(observation, info)
        except ProgramOver:
            action = None
        if policy.done and not actions:
            raise JobError(policy.failure or f"with the seed {seed}, the program does nothing")
        if truncated := policy.done:
            break
        actions.append(copy.deepcopy(action))
        observation, reward, terminated, truncated, info = env.step(action)
        observations.append(copy.deepcopy(observation))
        rewards.append(float(reward))
    last = np.arange(len(actions)) == len(actions) - 1
    return {
        "seed": seed,
        "observations": _stacked(env.observation_space, observations),
        "actions": _stacked(env.action_space, actions),
        "rewards": np.array(rewards),
        "terminations": last & bool(terminated),
        "truncations": last & bool(truncated),
    }


def _stacked(space: spaces.Space[Any], values: list[Any]) -> Any:
    """Time first, in each leaf of the space."""
    if isinstance(space, spaces.Dict):
        return {name: _stacked(part, [x[name] for x in values]) for name, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_stacked(part, [x[at] for x in values]) for at, part in enumerate(space))
    return values if isinstance(values[0], str) else np.array(values, space.dtype)
