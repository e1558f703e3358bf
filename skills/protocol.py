"""What a module is: the protocols of skills, transitions and perception, batched over runs.

Lengths are metres, angles radians, and a pose is (x, y, z, yaw) in the arm's base frame. A module
must treat each row on its own, so that a run does not depend on what else is in its batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ..envs.tabletop.kinematics import Array, Indices
from ..envs.tabletop.scene import Scene

Flags = NDArray[np.bool_]

HOVER = 0.06  # a transition hands over to its skill this far above the goal
STANDOFF = 0.02  # a push starts with the hand this far behind the block's side


@dataclass(frozen=True)
class Goal:
    """Where geometry says that the hand should do a skill's work."""

    block: int  # the object handled, as an index into the scene
    pose: tuple[float, float, float, float]  # of the hand, as the fingers close or open
    opening: float  # wide enough for the block, and narrow enough for its neighbours
    travel_z: float  # at this height, the hand clears everything on its way there
    carried: bool = False  # `pose` is where the held block's centre should get to, not the hand
    stroke: tuple[float, float] = (0.0, 0.0)  # how far a push slides the block, along x and y
    width: float = 0.0  # of a block that is no cube: between the fingers, or along the stroke


class Observation(NamedTuple):
    """What a skill or a transition sees at one control step, one row for each run.

    The hand and the fingers are as the arm reports them, which a scene's `[arm]` may falsify.
    """

    hand: Array  # (n, 4) pose
    velocity: Array  # (n, 4) of the hand, per second
    opening: Array  # (n,) the gap between the fingers
    grip: Array  # (n,) the gap that was last asked for
    holding: Flags  # (n,) the fingers squeeze a block
    start: Array  # (n, 4) the hand's pose when this call began
    goal: Array  # (n, 4) the pose that the hand should get to
    goal_opening: Array  # (n,)
    travel_z: Array  # (n,)
    stroke: Array  # (n, 2) how far a push slides the block; 0 for other skills
    block: Array  # (n, 4) perceived pose of the block handled
    size: Array  # (n,) its edge: the one between the fingers, or the one along a push's stroke
    poses: Array  # (n, objects, 4) perceived pose of everything
    sizes: Array  # (n, objects), 0 past the end of a scene's objects
    extents: Array  # (n, objects, 3) along each one's own x, y and z
    kinds: Indices  # (n, objects) into `ALL_KINDS`
    step: Indices  # (n,) control steps since this call began; at 0, forget the run's past
    runs: Indices  # (n,) which run each row is, for a module that remembers
    rngs: Sequence[np.random.Generator]  # (n,) this module's own stream in each run

    @property
    def heading(self) -> Array:
        """The direction of the stroke, (n, 2); x where there is none."""
        length = np.hypot(*self.stroke.T)[:, None]
        return np.where(length > 0, self.stroke / np.maximum(length, 1e-9), (1.0, 0.0))

    @property
    def speed(self) -> Array:
        """Of the hand along the stroke, (n,); 0 where there is none."""
        return (self.velocity[:, :2] * self.heading).sum(axis=1) * self.stroke.any(axis=1)

    @property
    def to_slide(self) -> Array:
        """How much of the stroke the block has yet to go, (n,); 0 where there is none."""
        length = np.hypot(*self.stroke.T)
        ahead = ((self.block - self.goal)[:, :2] * self.heading).sum(axis=1)
        return np.where(length > 0, length + self.size / 2 + STANDOFF - ahead, 0.0)


class Command(NamedTuple):
    action: Array  # (n, 5) dx, dy, dz, dyaw from the hand's pose, then the opening
    done: Flags  # (n,) this action is the call's last


@runtime_checkable
class Controller(Protocol):
    def __call__(self, seen: Observation, /) -> Command: ...


Skill = Controller
"""Starts near its goal, acts at every control step, and ends itself."""

Transition = Controller
"""Takes the hand from where one skill ended to where the next can start."""


class Detections(NamedTuple):
    """What perception is given at one control step, one row for each run.

    A scene's `[camera]` makes the blocks' detections noisy, and loses some.
    """

    poses: Array  # (n, objects, 4), in the scene's order: each object's latest detection
    colors: Indices  # (n, objects) likewise, each a `symbol_code`
    seen: Flags  # (n, objects) the detection is from this step
    noise: Array  # (n,) the camera's stated noise
    confusion: Array  # (n,) its stated chance of a mistaken color
    sizes: Array  # (n, objects), 0 past the end of a scene's objects
    extents: Array  # (n, objects, 3) along each one's own x, y and z
    kinds: Indices  # (n, objects) into `ALL_KINDS`
    hand: Array  # (n, 4) pose
    opening: Array  # (n,)
    grip: Array  # (n,) the gap that was last asked for
    step: Indices  # (n,) control steps since the run began; at 0, forget the run's past
    runs: Indices  # (n,) which run each row is, for a module that remembers
    rngs: Sequence[np.random.Generator]  # (n,) this module's own stream in each run


@runtime_checkable
class Perception(Protocol):
    """Estimates every object's pose, (n, objects, 4), at every control step.

    Skills aim by these poses. Unless it is also a `Believer`, thresholds on them answer the
    program's questions.
    """

    def __call__(self, detections: Detections, /) -> Array: ...


class Belief(NamedTuple):
    """All that the program's questions are answered from. Arrays have an entry for each object."""

    supports: Indices  # as `Twin.support`
    colors: Indices
    confidence: float  # the probability of the least certain of these
    spread: float  # the standard deviation of the least certain block's position


@runtime_checkable
class Believer(Protocol):
    """A perception that says what rests on what, and how sure it is."""

    def believe(self, run: int, scene: Scene, /) -> Belief: ...
