"""A scene: what stands where on the table. Metres; table top at z = 0; arm base at the origin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal

Kind = Literal["block", "bin", "pad", "obstacle"]
Shape = Literal["box", "cylinder"]
Point = tuple[float, float, float]

KINDS: tuple[Kind, ...] = ("block", "bin", "pad")  # those that the language has lists of
ALL_KINDS: tuple[Kind, ...] = (*KINDS, "obstacle")
SHAPES: tuple[Shape, ...] = ("box", "cylinder")
# The colors that are words of the language. A scene may use others; a program quotes those.
COLORS = (
    *("red", "green", "blue", "yellow", "orange", "purple"),
    *("pink", "brown", "black", "white", "gray", "cyan", "magenta"),
)
BIN_WALL_HEIGHT = 0.04
BIN_WALL_THICKNESS = 0.005
BLOCK_DENSITY = 700.0  # kg/m³
WORK_AREA = ((0.32, 0.68), (-0.33, 0.33))  # x and y ranges of objects' centres
MAX_OBJECTS = 200

_HEIGHTS = {"bin": BIN_WALL_HEIGHT, "pad": 0.0}


@dataclass(frozen=True, repr=False)
class SceneObject:
    """A block, an open square bin, a flat square mark, or an obstacle, which nothing moves.

    `size` is a cube's or a pad's edge, a bin's inner edge, or the longest of `sides`, which `sized`
    sets. `position` is a block's or an obstacle's centre, or the middle of a bin's floor or a pad.
    """

    name: str
    kind: Kind
    color: str
    size: float
    position: Point
    yaw: float = 0.0  # radians
    mass: float | None = None  # kg; None takes the default density
    friction: float | None = None
    shape: Shape = "box"  # a cylinder stands upright
    sides: Point | None = None  # the lengths along its own x, y and z, unless it is a cube
    tags: tuple[str, ...] = ()  # the user's own labels, for their attributes to read

    def __repr__(self) -> str:
        # A run's random numbers are seeded from this, so what a plain cube shows must not change.
        shown = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in fields(self)
            if field.name not in ("shape", "sides", "tags")
            or getattr(self, field.name) != field.default
        )
        return f"SceneObject({', '.join(shown)})"

    def sized(self, size: float | Sequence[float], shape: Shape = "box") -> "SceneObject":
        """As a cube of this edge, a box of (x, y, z), or a cylinder of (diameter, height)."""
        lengths = tuple(size) if isinstance(size, Sequence) else (size,) * (2 + (shape == "box"))
        if len(lengths) != 2 + (shape == "box"):
            form = "[x, y, z], or one edge" if shape == "box" else "[diameter, height]"
            raise ValueError(f"a {shape}'s size is {form}")
        sides = lengths[0], lengths[-2], lengths[-1]
        is_cube = shape == "box" and min(sides) == max(sides)
        return replace(self, size=max(sides), shape=shape, sides=None if is_cube else sides)

    @property
    def extents(self) -> Point:
        """Its lengths along its own x, y and z. A bin's are those of its inside."""
        return self.sides or (self.size, self.size, _HEIGHTS.get(self.kind, self.size))

    @property
    def height(self) -> float:
        return self.extents[2]

    @property
    def weight(self) -> float:
        """Its `mass` in kg, or what the default density makes it."""
        if self.mass is not None:
            return self.mass
        volume = math.prod(self.sides) if self.sides else self.size**3
        return BLOCK_DENSITY * volume * (math.pi / 4 if self.is_round else 1)

    @property
    def is_solid(self) -> bool:
        return self.kind in ("block", "obstacle")

    @property
    def is_tall(self) -> bool:
        """Whether a push would tip it over."""
        return self.kind == "block" and self.height > 1.5 * min(self.extents[:2])

    @property
    def is_round(self) -> bool:
        return self.shape == "cylinder"

    def beyond(self, x: float, y: float) -> float:
        """How far a point of the table is outside its outline; negative if it is within."""
        (u, v), (length, width, _) = self.local(x, y), self.extents
        if self.is_round:
            return math.hypot(u, v) - length / 2
        return max(abs(u) - length / 2, abs(v) - width / 2)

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
    robot: str = "panda"  # an arm that ships, or the path of an arm's TOML file
    source: str = "scene"  # the file that it came from, for messages
    arm: Arm = Arm()
    camera: Camera = Camera()
    shoves: tuple[Shove, ...] = ()

    @property
    def names(self) -> list[str]:
        return [thing.name for thing in self.objects]

    def _repr_html_(self) -> str:
        from .drawing import html_of

        return html_of(self)
