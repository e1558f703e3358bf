"""What a run on the tabletop gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.demo import Demo
from ..envs.tabletop.kinematics import Array
from ..envs.tabletop.scene import Point, Scene
from ..skills.protocol import Goal
from .tape import Frames

CallEnding = Literal["done", "timed out", "diverged", "raised", "left out", "unfinished"]


@dataclass(frozen=True)
class Failure:
    """Where a run stopped and why. What led to it may lie earlier."""

    line: int | None  # None if the program did nothing that could be blamed
    module: str | None  # None if the program itself could not go on
    reason: str
    message: str  # all of the above, with the line of the program quoted


@dataclass(frozen=True, eq=False)
class ModuleCall:
    module: str
    line: int
    goal: Goal
    step: int  # control steps of the run before the call
    state: Array = field(repr=False)  # of the simulator then, for `World.restore`
    action: int  # actions that the program had done before the one that this call serves
    steps: int = 0  # that it took
    ending: CallEnding = "unfinished"


@dataclass(frozen=True)
class Question:
    line: int
    text: str  # such as "clear(b1)"
    answer: str
    truth: str


@dataclass(eq=False)
class Look:
    """Perception's belief, and the questions that were answered from it until the next action."""

    step: int
    confidence: float | None  # None from a perception that does not say
    asked: int = 0
    questions: list[Question] = field(default_factory=list)  # the first, and the first wrong ones


@dataclass(frozen=True, eq=False)
class Trace:
    """One frame before the run, and one after each control step."""

    frames: Frames

    @property
    def times(self) -> Array:
        """(frames,) seconds."""
        return np.arange(len(self.frames), dtype=np.float64) * CONTROL_PERIOD_S

    @property
    def positions(self) -> Array:
        """(frames, objects, 3)."""
        return self.frames["poses"][..., :3]

    @property
    def hand(self) -> Array:
        """(frames, 4): x, y, z and opening, as the arm reports them."""
        return self.frames["reported"]

    @property
    def qpos(self) -> Array:
        """(frames, joints) of the scene's MuJoCo model."""
        return self.frames["qpos"]


@dataclass(frozen=True, eq=False)
class Run:
    scene: Scene = field(repr=False)
    failure: Failure | None
    positions: dict[str, Point]  # of every object, once all is at rest
    sim_seconds: float
    retries: int  # missed grasps and dropped or misplaced blocks that were tried again
    actions_done: int = field(repr=False)
    calls: tuple[ModuleCall, ...] = field(repr=False)
    looks: tuple[Look, ...] = field(repr=False)
    trace: Trace | None = field(repr=False)

    @property
    def status(self) -> Literal["done", "failed"]:
        return "failed" if self.failure else "done"

    def _repr_html_(self) -> str:
        from .notebook import html_of_run

        return html_of_run(self)

    def frames(self) -> Trace:
        if self.trace is None:
            raise ValueError("this run kept no frames: run it with trace=True")
        return self.trace

    def demo(self) -> Demo:
        """The run as a tracker would have seen it, with no noise."""
        trace, scene = self.frames(), self.scene
        return Demo.from_frames(
            scene.objects, trace.times, trace.positions, trace.hand, scene.source
        )

    def summary(self) -> dict[str, Any]:
        """The run as plain data, for JSON."""
        failure = self.failure
        return {
            "scene": self.scene.source,
            "status": self.status,
            "failure": failure
            and {"line": failure.line, "module": failure.module, "reason": failure.reason},
            "sim_seconds": self.sim_seconds,
            "retries": self.retries,
            "objects": {name: {"position": list(at)} for name, at in self.positions.items()},
        }
