"""The demos that `synth` reads, as transitions to clone."""

import json
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Discrete, MultiBinary

from ..envs.karel.demos import observe, read_states
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.vocabulary import TABLE
from ..errors import InputError
from ..files import StrPath
from .experience import Transitions
from .moves import STOP, Board, planned_moves, spaces_for
from .policy import Policy


class Shown(Protocol):
    """A tabletop demo, as `synthesis` segments it."""

    @property
    def scene(self) -> Scene: ...
    @property
    def supports(self) -> Sequence[int]: ...
    @property
    def moves(self) -> Sequence[Any]: ...  # each with a `block`, a `support` and a `way`


def tabletop_steps(demos: Sequence[Shown]) -> Transitions:
    """As `MovesEnv` would show them. Reaches, and moves that change no support, are left out."""
    room, episodes = max(len(demo.scene.objects) for demo in demos), []
    for demo in demos:
        board = Board(demo.scene, room, demo.supports)
        seen, actions = [board.observe()], []
        for move in (move for move in demo.moves if move.way != "reach"):
            base = board.base(move.support)
            target = base if board.kinds[base] == "bin" else move.support
            known = seen[-1][board.action(move.block, target), 0]
            board.move(move.block, target)
            seen[-1:] = [seen[-1], board.observe()] if known else [board.observe()]
            actions += [board.action(move.block, target)] if known else []
        episodes.append(_episode(*spaces_for(room), np.array([*seen, seen[-1]]), [*actions, STOP]))
    if all(len(episode) == 1 for episode in episodes):
        raise InputError(f"{', '.join(x.scene.source for x in demos)}: no block is ever moved")
    return Transitions.joined(episodes)


def karel_steps(paths: Sequence[StrPath]) -> Transitions:
    """As a Karel env with `observation="perceptions"` would show them, less unexplained steps."""
    episodes = []
    for path in paths:
        answers, possible = observe(read_states(path))
        spaces = Discrete(possible.shape[1]), MultiBinary(answers.shape[1])
        if not (explained := possible[:-1].any(axis=1)).any():
            raise InputError(f"{path}: no action leads from any of its states to the next")
        steps = _episode(*spaces, answers.astype(np.int8), possible[:-1].argmax(axis=1))[explained]
        steps.last[-1] = True
        episodes.append(steps)
    return Transitions.joined(episodes)


def plan_text(policy: Policy, scene: Scene) -> str:
    """The moves that a clone of tabletop demos makes in `scene`, as a program for `armlet run`."""

    def named(thing: int) -> str:
        return "table" if thing == TABLE else json.dumps(scene.names[thing], ensure_ascii=False)

    moves = planned_moves(policy, scene)
    return "".join(f"pick({named(block)})\nplace({named(target)})\n" for block, target in moves)


def _episode(action_space: Space, space: Space, seen: np.ndarray, actions: Any) -> Transitions:
    last = np.arange(len(actions)) == len(actions) - 1
    return Transitions(
        observation_space=space,
        action_space=action_space,
        observations=seen[:-1],
        actions=np.array(actions),
        rewards=np.zeros(len(last)),
        next_observations=seen[1:],
        terminated=last.copy(),
        last=last,
    )
