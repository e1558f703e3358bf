"""A domain whose world is somebody else's Gymnasium environment."""

import copy
import inspect
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from ...dsl.vocabulary import Function
from ...errors import InputError
from .domain import Domain, DomainTask, called
from .snapshots import restored, snapshot


class _Origin(NamedTuple):
    task: str | None  # one with an environment of its own
    size: int | None
    seed: int


@dataclass(kw_only=True)
class Episode:
    """What words know of an environment. To remember more, subclass it and override `see`."""

    observation: Any
    info: dict[str, Any] = field(repr=False)
    steps: int = 0
    # For tasks. A policy is not told these, so words must not rely on them.
    total_reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    # Its own environment, if that can be copied; and how to get a shared one here again.
    _env: gymnasium.Env | None = field(default=None, repr=False)
    _origin: _Origin | None = field(default=None, repr=False)
    _moves: list[Any] = field(default_factory=list, repr=False)
    _trail: int = field(default=0, repr=False)  # a hash of those two

    def see(self, action: Any | None) -> None:
        """Called with each new observation, and the action that led to it: None at the start."""


class GymDomain(Domain):
    """`env` is a Gymnasium id, or a function that makes the environment and may take a `size`.

    An action returns one action of the environment, or yields as many as it needs. `idle` is what
    a policy does once its program has ended: such an action, or a function of the episode.
    `copyable` says that pickling keeps the environment's whole state, which speeds up a search.
    """

    usual_starts = 32  # since an environment's steps are slow

    def __init__(
        self,
        name: str,
        env: str | Callable[..., gymnasium.Env],
        *,
        episode: type[Episode] = Episode,
        idle: Any = None,
        copyable: bool = False,
        steps: int = 10_000,
    ) -> None:
        super().__init__(name, steps=steps)
        self.hooks["start"] = partial(gymnasium.make, env) if isinstance(env, str) else env
        self.episode, self.idle, self.copyable = episode, idle, copyable
        self._envs: dict[tuple[str | None, int | None], gymnasium.Env] = {}
        self._trail: int | None = None  # of the episode that an environment was last in

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_envs": {}, "_trail": None}

    def make_env(self, task: DomainTask | None = None, size: int | None = None) -> gymnasium.Env:
        return called(self._starter(task), **self._sized(task, size))

    def begin(self, observation: Any, info: dict[str, Any]) -> Episode:
        episode = called(self.episode, observation=observation, info=info)
        called(episode.see, None)
        return episode

    def advance(self, episode: Episode, move: Any, observation: Any, info: dict[str, Any]) -> None:
        episode.observation, episode.info, episode.steps = observation, info, episode.steps + 1
        called(episode.see, move)

    def draw(self, rng: np.random.Generator, task: DomainTask | None, size: int | None) -> Episode:
        origin = _Origin(task.name if task and task.start else None, size, int(rng.integers(2**31)))
        episode = self.begin(*called(self._env(origin).reset, seed=origin.seed))
        episode._origin = origin
        episode._env = restored(snapshot(self._env(origin))) if self.copyable else None
        self._trail = episode._trail = hash(origin)
        return episode

    def has_ended(self, world: Episode) -> bool:
        return self.cut_short(world) or super().has_ended(world)

    def cut_short(self, world: Episode) -> bool:
        return world.terminated or world.truncated

    def key_of(self, world: Episode) -> Hashable:
        key = super().key_of(world)
        return (
            world._origin,
            world.terminated,
            world.truncated,
            world._trail if key is None else key,
        )

    def world_type(self) -> Any:
        raise InputError(
            f"{self.name} is a Gymnasium environment, which draws its own starts and has no scene "
            "or demo files; `armlet export` records its runs"
        )

    def moves(self, world: Episode, returned: Any) -> Generator[Any, None, Episode]:
        if returned is None:
            raise TypeError("it must return an action of the environment, or yield some")
        for count, move in enumerate(returned if inspect.isgenerator(returned) else [returned]):
            if count >= self.steps:
                raise TimeoutError(f"it did not end within {self.steps:,} steps")
            yield move
            if self.cut_short(world):
                break
        return world

    def step(self, world: Episode, move: Any) -> None:
        env = world._env or self._env_at(world)
        self._trail = None  # should the step fail half way
        move = copy.copy(move)
        observation, reward, terminated, truncated, info = env.step(move)
        world.total_reward += float(reward)
        world.terminated, world.truncated = bool(terminated), bool(truncated)
        if not world._env:
            world._moves.append(move)
        summary = move.tobytes() if isinstance(move, np.ndarray) else repr(move)
        self._trail = world._trail = hash((world._trail, summary))
        self.advance(world, move, observation, info)

    def _env_at(self, world: Episode) -> gymnasium.Env:
        """A search goes back to a state by replaying it."""
        if world._origin is None:
            raise InputError(f"{self.name} draws its own starts: give their number")
        env = self._env(world._origin)
        if self._trail != world._trail:
            observation, _ = env.reset(seed=world._origin.seed)
            for move in world._moves:
                observation = env.step(move)[0]
            if not data_equivalence(observation, world.observation):
                raise InputError(
                    f"{self.name} cannot be searched: the same seed and actions gave its "
                    "environment another observation"
                )
        return env

    def _env(self, origin: _Origin) -> gymnasium.Env:
        if (key := (origin.task, origin.size)) not in self._envs:
            self._envs[key] = self.make_env(self.tasks.get(origin.task or ""), origin.size)
        return self._envs[key]

    def _starter(self, task: DomainTask | None) -> Function:
        starter: Any = super()._starter(task)
        return partial(gymnasium.make, starter) if isinstance(starter, str) else starter
