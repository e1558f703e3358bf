"""A scene: what stands where on the table. Metres; table top at z = 0; arm base at the origin."""

import math
from dataclasses import dataclass
from typing import Literal

Kind = Literal["block", "bin", "pad"]
Point = tuple[float, float, float]

KINDS: tuple[Kind, ...] = ("block", "bin", "pad")
# The colors that are words of the language. A scene may use others; a program quotes those.
COLORS = (
    *("red", "green", "blue", "yellow", "orange", "purple"),
    *("pink", "brown", "black", "white", "gray", "cyan", "magenta"),
)
BIN_WALL_HEIGHT = 0.04
BIN_WALL_THICKNESS = 0.005
WORK_AREA = ((0.32, 0.68), (-0.33, 0.33))  # x and y ranges of objects' centres
MAX_OBJECTS = 200


@dataclass(frozen=True)
class SceneObject:
    """A cube, an open square bin or a flat square mark.

    `size` is a block's or a pad's edge, or a bin's inner edge. `position` is a block's centre, or
    the middle of a bin's floor or of a pad.
    """

    name: str
    kind: Kind
    color: str
    size: float
    position: Point
    yaw: float = 0.0  # radians
    mass: float | None = None  # kg; None takes the default density
    friction: float | None = None

    def local(self, x: float, y: float) -> tuple[float, float]:
        """A point of the table, in the object's own frame."""
        dx, dy = x - self.position[0], y - self.position[1]
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return cos * dx + sin * dy, cos * dy - sin * dx


@dataclass(frozen=True, kw_only=True)
class Arm:
    """How the arm in a scene differs from the ideal one, which the defaults describe."""

    offset: Point = (0.0, 0.0, 0.0)  # it reports its hand this far from where it is
    turn: float = 0.0  # it reports its hand turned this many radians about the base
    sag: float = 0.0  # its hand hangs this much lower than it reports, 0.5 m from the base
    opening: float = 0.0  # it reports its fingers this much farther apart than they are
    gain: float = 1.0  # it moves this many times as far as it is told
    delay: int = 0  # it acts this many control steps late


@dataclass(frozen=True, kw_only=True)
class Camera:
    """How the detections of blocks differ from the truth, in each frame."""

    noise: float = 0.0  # the standard deviation of each coordinate
    missing: float = 0.0  # the chance that a block is not detected
    confusion: float = 0.0  # the chance that it is given the color of any object in the scene

    @property
    def is_perfect(self) -> bool:
        return self == Camera()


@dataclass(frozen=True)
class Shove:
    """A knock from outside, which adds `velocity` (m/s) to a block, `time` seconds into a run."""

    time: float
    block: str
    velocity: Point


@dataclass(frozen=True)
class Scene:
    objects: tuple[SceneObject, ...]
    robot: str = "panda"
    source: str = "scene"  # the file that it came from, for messages
    arm: Arm = Arm()
    camera: Camera = Camera()
    shoves: tuple[Shove, ...] = ()

    @property
    def names(self) -> list[str]:
        return [thing.name for thing in self.objects]
