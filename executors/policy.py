"""A program as a policy, for any loop over a Gymnasium environment."""

from collections.abc import Generator
from typing import Any

import gymnasium
import numpy as np

from ..dsl.machine import Machine, ProgramFault
from ..dsl.program import Program
from ..dsl.vocabulary import Action, Perception
from ..envs.custom.domain import called
from ..envs.custom.gym_domain import Episode, GymDomain
from ..envs.custom.interpreter import Interpreter, domain_of
from ..envs.custom.run import Play
from ..envs.extensions import Use
from ..errors import InputError, JobError

Info = dict[str, Any]
# Yields actions, and is sent what the environment answered. It goes on for ever, if it can idle.
Script = Generator[Any, tuple[Any, Info], None]


class Policy:
    """Call it with each observation and info of `env`, and `reset` it with each episode.

    Once the program has ended, `done` is set and the policy keeps still. If it failed, `failure`
    says where and why. On the tabletop, `use` swaps modules and `seed` seeds them.
    """

    def __init__(
        self, program: Program, env: gymnasium.Env, *, use: Use = (), seed: int = 0
    ) -> None:
        if not isinstance(env, gymnasium.Env):
            raise InputError("a Policy drives one gymnasium.Env; for a vector, make one for each")
        self.program, self.env = program, env
        name, domain = program.vocabulary.name, domain_of(program.vocabulary)
        if isinstance(domain, GymDomain):
            self._begin = self._in_own_domain
        elif name == "karel":
            self._expect("armlet.envs.karel", "armlet/KarelMaze-v0")
            self._begin = self._in_karel
        elif name == "tabletop":
            self._expect("armlet.envs.tabletop", "armlet/Stack-v0")
            from .policy_tabletop import TabletopDriver

            self._tabletop = TabletopDriver(program, env.unwrapped, use, seed)
            self._begin = self._on_tabletop
        else:
            raise InputError(f"{name} has no Gymnasium environment: it is no armlet.GymDomain")
        self.reset()

    def reset(self) -> None:
        self.done, self._script = False, None
        self.failure: str | None = None

    def __call__(self, observation: Any, info: Info | None = None) -> Any:
        try:
            if self._script is None:
                self._script = self._begin(observation, info or {})
                return next(self._script)
            return self._script.send((observation, info or {}))
        except StopIteration:
            raise ProgramOver(
                self.failure
                or "the program has ended before the episode, and no action here is known to do "
                "nothing: give the GymDomain one as `idle`"
            ) from None

    def _expect(self, package: str, example: str) -> None:
        if not any(cls.__module__.startswith(package) for cls in type(self.env.unwrapped).__mro__):
            name = self.program.vocabulary.name
            raise InputError(f"a {name} program drives an environment such as {example}")

    def _in_own_domain(self, observation: Any, info: Info) -> Script:
        interpreter = Interpreter(self.program.vocabulary)
        domain = interpreter.domain
        assert isinstance(domain, GymDomain)
        play = Play(self.program, interpreter, world := domain.begin(observation, info))
        for move in play.moves():
            domain.advance(world, move, *(yield move))
        self.done, self.failure = True, play.failure and play.failure.message
        if play.failure and play.failure.raised:
            raise JobError(self.failure)
        while (move := self._idle(domain, world)) is not None:
            domain.advance(world, move, *(yield move))

    def _idle(self, domain: GymDomain, world: Episode) -> Any:
        if domain.idle is not None:
            return called(domain.idle, world) if callable(domain.idle) else domain.idle
        if isinstance(space := self.env.action_space, gymnasium.spaces.Box):
            return np.clip(np.zeros(space.shape, space.dtype), space.low, space.high)
        return None

    def _in_karel(self, *_: Any) -> Script:
        from ..envs.karel import rules
        from ..envs.karel.worlds import Worlds

        env: Any = self.env.unwrapped
        machine, index = Machine(self.program), self.program.vocabulary.index
        now = None
        try:
            while request := machine.resume():
                if isinstance(request.word, Perception):
                    now = now or Worlds.of([env.state], env.task)
                    asked = index[request.word.name]
                    machine.answer(rules.perceive(now.worlds[0], now.cells[0], asked))
                elif isinstance(request.word, Action):
                    yield index[request.word.name]
                    now = None
        except ProgramFault as fault:
            self.failure = str(fault)
        self.done = True
        while True:
            yield index["turn_left"]  # which no task rewards or minds

    def _on_tabletop(self, *_: Any) -> Script:
        for move in self._tabletop.moves():  # noqa: UP028 - it takes no observations
            yield move
        self.done, self.failure = True, self._tabletop.failure
        while True:
            yield self._tabletop.still()


class ProgramOver(JobError):
    """A policy was asked for an action after its program's end, and has none that does nothing."""
