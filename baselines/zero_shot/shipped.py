"""The forward-backward models that come with armlet, and how each is trained."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...envs.grid.env import GridEnv
from ...errors import InputError, suggest
from ...files import StrPath
from ..arm_play import CUBE, HAND, arm_play
from ..experience import Transitions, play
from ..policy import load_policy
from .network import Shape
from .network_policy import SuccessorNetworkPolicy
from .recipe import Recipe
from .training import train_forward_backward

FOLDER = Path(__file__).parents[1] / "trained"


@dataclass(frozen=True)
class Model:
    explore: Callable[[int, int], Transitions]  # from a number of episodes and a seed
    episodes: int
    recipe: Recipe


def walk_four_rooms(episodes: int, seed: int) -> Transitions:
    return play(lambda: GridEnv("four-rooms", rewards=0, steps=10), None, episodes, seed)


_ARM = Recipe(sphere=0.25, hindsight=0.7, region=0.08, cloning=5, bfloat16=True)

MODELS = {
    "four-rooms": Model(
        walk_four_rooms,
        5000,
        Recipe(
            shape=Shape(dimension=100, hidden=(256, 256), backward_hidden=(128,), discount=0.95),
            updates=3000,
            batch=512,
            target_rate=0.3,
            bfloat16=True,
        ),
    ),
    "arm-reach": Model(
        partial(arm_play, idleness=0.9),
        400,
        replace(
            _ARM,
            shape=Shape(hidden=(128, 128), backward_hidden=(128,), goal=HAND, discount=0.8),
            updates=4000,
            cloning=1,
        ),
    ),
    "arm-cube": Model(
        arm_play,
        800,
        replace(
            _ARM,
            shape=Shape(hidden=(192, 192), backward_hidden=(128,), goal=CUBE, discount=0.9),
            updates=12_000,
        ),
    ),
}


def shipped_policy(name: str) -> SuccessorNetworkPolicy:
    _model(name)
    policy = load_policy(FOLDER / f"{name}.safetensors")
    assert isinstance(policy, SuccessorNetworkPolicy)
    return policy


def train_shipped(
    name: str,
    seed: int = 0,
    output: StrPath | None = None,
    updates: int | None = None,
    episodes: int | None = None,
) -> SuccessorNetworkPolicy:
    model = _model(name)
    recipe = replace(model.recipe, updates=updates or model.recipe.updates)
    changes = f" --updates {updates}" * bool(updates) + f" --episodes {episodes}" * bool(episodes)
    command = f"armlet train fb {name}{changes} --seed {seed}"
    steps = model.explore(episodes or model.episodes, seed)
    return train_forward_backward(steps, recipe, seed, output, command)


def _model(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"unknown model {name!r}; {suggest(name, MODELS)}")
    return MODELS[name]
