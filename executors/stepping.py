"""The worlds that a run can be stepped in. Each can be asked and described at any pause."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from ..dsl.machine import Machine, ProgramFault
from ..dsl.program import Program
from ..dsl.vocabulary import Action, Perception
from ..envs.custom.interpreter import Interpreter, domain_of
from ..envs.custom.run import Play
from ..envs.custom.world_files import read_world
from ..envs.karel import picture, rules
from ..envs.karel.driver import Ending
from ..envs.karel.run import run_karel
from ..envs.karel.state import State, load_state
from ..envs.karel.tasks import KarelTask, find_task
from ..envs.karel.vocabulary import KAREL
from ..envs.karel.worlds import Worlds
from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.drawing import describe
from ..envs.tabletop.scene import Scene
from ..envs.tabletop.twin import Twin
from ..errors import InputError
from ..files import StrPath
from ..skills.registry import Choices
from .batches import RETRIES, Job, play
from .dry import run_dry, seen_after
from .results import ModuleCall
from .tabletop import jobs_for
from .tape import Frames

_AT_A_CALL = Ending.SOLVED, Ending.FAILED, Ending.CALL_LIMIT  # other endings come between calls


class Stage(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    @property
    def symbols(self) -> Sequence[str]: ...

    def ask(self, word: Perception, arguments: tuple[Any, ...]) -> Any: ...

    def describe(self) -> str: ...

    def run(self, program: Program) -> str | None:
        """Gives the message of its failure, if it has one."""
        ...


class InTwin:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.names, self._twin = scene, scene.names, Twin(scene)
        self.symbols = [thing.color for thing in scene.objects]

    def twin(self) -> Twin:
        return self._twin

    def ask(self, word: Perception, arguments: tuple[Any, ...]) -> Any:
        return self.twin().ask(word, *arguments)

    def describe(self) -> str:
        return "\n".join(map(": ".join, describe(self.scene, self.twin().support).items()))

    def run(self, program: Program) -> str | None:
        failure = run_dry(program, self._twin).failure
        return failure and failure.message


class InPhysics(InTwin):
    """It answers from the true positions, whatever perception has told the program."""

    def __init__(self, job: Job) -> None:
        super().__init__(job.scene)
        self._job = job
        self._calls: Sequence[ModuleCall] = ()
        self._frames: Callable[[int], Frames] | None = None

    def twin(self) -> Twin:
        if not self._frames:
            return self._twin
        (now,) = self._frames(-1)
        actions, held = self._calls[-1].action + 1 if self._calls else 0, int(now["held"])
        positions = now["poses"][:, :3]
        return seen_after(
            self._job.program, self.scene, actions, positions, held if held >= 0 else None
        )

    def describe(self) -> str:
        frames = self._frames(0) if self._frames else None
        if frames is None:
            return super().describe()
        words = describe(self.scene, self.twin().support)
        points = [*frames[-1]["poses"], frames[-1]["hand"]]
        lines = [
            *map(": ".join, words.items()),
            f"after {(len(frames) - 1) * CONTROL_PERIOD_S:.2f} s, the hand",
        ]
        return "\n".join(
            f"{line} at ({x:.3f}, {y:.3f}, {z:.3f})"
            for line, (x, y, z, _) in zip(lines, points, strict=True)
        )

    def run(self, program: Program) -> str | None:
        (run,) = play([replace(self._job, program=program)], witness=lambda _: self._witness)
        return run.failure and run.failure.message

    def _witness(
        self, calls: Sequence[ModuleCall], _looks: object, frames: Callable[[int], Frames]
    ) -> None:
        self._calls, self._frames = calls, frames


class InKarel:
    """The compiled driver decides how the run ends, and this follows it up to there."""

    names = symbols = ()

    def __init__(self, start: State, task: KarelTask | None) -> None:
        self._start, self._task, self._packed = start, task, Worlds.of([start], task)
        self._world = self._packed.worlds[0], self._packed.cells[0]

    def ask(self, word: Perception, arguments: tuple[Any, ...]) -> bool:
        return rules.perceive(*self._world, KAREL.index[word.name])

    def describe(self) -> str:
        return picture.text(self._packed.state(0, self._start))

    def run(self, program: Program) -> str | None:
        whole, machine, calls = run_karel(program, self._start, self._task), Machine(program), 0
        last = whole.calls if whole.ending in _AT_A_CALL else whole.calls + 1
        with suppress(ProgramFault):
            while calls < last and (request := machine.resume()):
                calls += request.word is not None
                if isinstance(request.word, Perception):
                    machine.answer(self.ask(request.word, ()))
                elif isinstance(request.word, Action) and calls <= whole.calls:
                    rules.step(*self._world, KAREL.index[request.word.name], False)
        return whole.failure


class InDomain:
    symbols = ()

    def __init__(self, interpreter: Interpreter, world: Any) -> None:
        self._interpreter, self._start, self._play = interpreter, world, None
        self.names = interpreter.domain.names_in(world)

    def ask(self, word: Perception, arguments: tuple[Any, ...]) -> Any:
        return self._interpreter.ask(self._world, word, arguments)

    def describe(self) -> str:
        return str(self._world)

    def run(self, program: Program) -> str | None:
        self._play = Play(program, self._interpreter, self._start)
        self._play.finish()
        return self._play.failure and self._play.failure.message

    @property
    def _world(self) -> Any:
        return self._play.world if self._play else self._start


def stage_for(
    program: Program,
    scene: StrPath | None,
    *,
    task: str | None = None,
    size: int | None = None,
    dry: bool = False,
    seed: int = 0,
    use: Choices = (),
    retries: int = RETRIES,
) -> Stage:
    """With no `scene`, Karel and users' domains draw a start."""
    rng = np.random.default_rng(seed)
    if domain := domain_of(program.vocabulary):
        drawn = partial(domain.draw, rng, domain.task_named(task) if task else None, size)
        return InDomain(
            Interpreter(program.vocabulary), read_world(domain, scene) if scene else drawn()
        )
    if program.vocabulary == KAREL and (scene or task):
        chosen = find_task(task) if task else None
        start = chosen.start(rng, size) if chosen and not scene else load_state(scene or "")
        return InKarel(start, chosen)
    if not scene or task:
        raise InputError("give a --scene to run the program on; only other domains take a --task")
    (job,) = jobs_for(program, [scene], seed=seed, use=use, retries=retries)
    return InTwin(job.scene) if dry else InPhysics(job)
