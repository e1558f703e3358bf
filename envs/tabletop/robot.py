"""An arm as data: an MJCF file, the names of its parts, and what is measured from the two."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import mujoco
import numpy as np

from ...errors import InputError, suggest
from . import mjcf
from .gripper import Gripper, measure_gripper, placed_outline, posed, solid_geoms, tune_grip
from .kinematics import Array, Chain, can_reach
from .posture import hand_frame, is_at_home, postures
from .robot_file import RobotFile, is_shipped, read_robot_file, robot_path
from .scene import WORK_AREA

HOME_KEY = "home"
WRIST_RADIUS = 0.15  # parts farther than this from the hand's axis tilt away as the arm reaches
WRIST_TURN = math.pi / 2 + 0.3  # the hand turns this far, either way, from facing off the base
BASE_TOLERANCE = 0.05  # between the first joint's axis and the origin
SITE_TOLERANCE = 0.002  # a `hand` site this near the middle of the fingertips is aimed as it is


@dataclass(frozen=True, kw_only=True, eq=False)
class Robot:
    """An arm with a parallel gripper, its base at the origin."""

    chain: Chain
    reach: tuple[float, float]  # least and greatest distance of the hand from the base's axis
    payload: float  # kg
    # A box around each solid part of the hand, (parts, 6), relative to the point between the
    # fingertips: centre x and y, half extents x and y, lowest z, and how far the part moves along
    # y for each metre of opening. The fingers are closed.
    hand_boxes: Array
    wrist_boxes: Array  # the same, (parts, 5), for the arm behind it, which turns with the base
    _gripper: Gripper
    _drawn: mujoco.MjSpec
    _solid: mujoco.MjSpec

    def spec(self, drawn: bool = False) -> mujoco.MjSpec:
        """A copy of the arm's description, to add a scene to; if `drawn`, with its visual parts."""
        return (self._drawn if drawn else self._solid).copy()

    def qpos_at(self, opening: float) -> Array:
        """Of the arm's model, with the fingers about so far apart."""
        share = np.interp(opening, self.chain.strokes[0, [0, -1]], (0, 1))
        return self._gripper.closed + share * (self._gripper.opened - self._gripper.closed)

    @property
    def max_opening(self) -> float:
        return self.chain.max_opening

    @property
    def palm_height(self) -> float:
        """Of the lowest part of the hand that does not open, above the point that is aimed."""
        return float(self.hand_boxes[self.hand_boxes[:, 5] == 0, 4].min(initial=0.1))


def load_robot(name: str) -> Robot:
    """The arm that a scene names: one that ships, or the path of a `RobotFile`."""
    if is_shipped(name):
        return _shipped(name)
    path = Path(name).absolute()
    parts = read_robot_file(path)
    files = (path.parent / file for file in parts.models().values())
    return _measured(path, parts, *(file.stat().st_mtime_ns for file in files if file.is_file()))


@cache
def _shipped(name: str) -> Robot:
    path = robot_path(name)
    return _measured(path, read_robot_file(path))


@lru_cache(maxsize=16)
def _measured(path: Path, parts: RobotFile, *_times_of_change: int) -> Robot:
    mjcf.silence_mujoco()
    try:
        return _measure(*mjcf.arm_spec(parts, path.parent))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _measure(spec: mujoco.MjSpec, parts: RobotFile, hint: Array | None) -> Robot:
    model = mjcf.solid_model(spec)
    joints = [model.joint(name).id for name in parts.joints]
    actuator = mjcf.find(model, "actuator", parts.gripper, "gripper")
    _check_hand(model, joints, parts.hand)
    gripper = _aimed_at(measure_gripper(model, joints, actuator), model, parts.hand)
    home = _home(model, joints, gripper, hint)
    tune_grip(spec, parts.gripper, gripper)
    mjcf.tune_servos(spec, home, joints)

    model = mjcf.solid_model(spec)
    home, actuator = posed(model, home.qpos), model.actuator(parts.gripper).id
    chain = _with_servos(_chain(home, joints, gripper), model, joints, actuator)
    controls = np.zeros(model.nu)
    controls[chain.servos], controls[actuator] = chain.home, chain.strokes[1, -1]
    spec.add_key(name=HOME_KEY, qpos=home.qpos, ctrl=controls)
    solid = spec.copy()
    solid.compiler.discardvisual = True
    solid.compile()
    if parts.reach and parts.reach[0] >= parts.reach[1]:
        raise ValueError(f"reach: expected [nearest, farthest], not {list(parts.reach)}")
    return Robot(
        chain=chain,
        reach=parts.reach or _reach(chain),
        payload=parts.payload,
        hand_boxes=_hand_boxes(home, chain, gripper),
        wrist_boxes=_wrist_boxes(home, chain, gripper.palm),
        _gripper=gripper,
        _drawn=spec,
        _solid=solid,
    )


def _check_hand(model: mujoco.MjModel, joints: list[int], hand: str) -> None:
    sites, bodies = mjcf.names_of(model, "site"), mjcf.names_of(model, "body")
    if not hand or hand not in sites + bodies:
        hint = suggest(hand, filter(None, sites + bodies[1:]))
        raise ValueError(f"hand: the model has no site or body called {hand!r}; {hint}")
    body = model.site(hand).bodyid[0] if hand in sites else model.body(hand).id
    if (above := mjcf.joints_above(model, body)) != joints:
        last, more = model.joint(joints[-1]).name, above[len(joints) :]
        hint = f"; perhaps {model.joint(more[0]).name!r} is missing from joints" if more else ""
        raise ValueError(
            f"hand: {hand!r} is not fixed to what the last joint, {last!r}, turns{hint}"
        )


def _aimed_at(gripper: Gripper, model: mujoco.MjModel, hand: str) -> Gripper:
    if hand in mjcf.names_of(model, "site"):
        data = posed(model, model.qpos0)
        turn = data.xmat[gripper.palm].reshape(3, 3)
        site = (data.site(hand).xpos - data.xpos[gripper.palm]) @ turn
        if np.abs(site - gripper.origin).max() < SITE_TOLERANCE:
            return replace(gripper, origin=site)
    return gripper


def _home(
    model: mujoco.MjModel, joints: list[int], gripper: Gripper, hint: Array | None
) -> mujoco.MjData:
    def at(angles: Array) -> mujoco.MjData:
        qpos = gripper.opened.copy()
        qpos[model.jnt_qposadr[joints]] = angles
        return posed(model, qpos)

    def merit(data: mujoco.MjData) -> float:
        chain = _chain(data, joints, gripper)
        turns = itertools.product(*WORK_AREA, (0.02, 0.25), (-WRIST_TURN + 0.2, WRIST_TURN - 0.2))
        poses = (np.array([x, y, z, math.atan2(y, x) + turn]) for x, y, z, turn in turns)
        covered = np.mean([can_reach(chain, pose) for pose in poses])
        _, aside, height = np.abs(chain.anchors).sum(axis=0)
        return float(2 * covered + height - 2 * aside - 0.01 * np.abs(chain.home).sum())

    if (off := np.hypot(*posed(model, model.qpos0).xanchor[joints[0], :2])) > BASE_TOLERANCE:
        raise ValueError(
            f"the arm's first joint is {off:.2f} m from the origin; move its base there"
        )
    if hint is not None and is_at_home(given := at(hint), gripper):
        return given
    if not (found := [*map(at, postures(model, joints, gripper, hint))]):
        raise ValueError(
            "the hand cannot point down over the table, along x from the base; check the joints' "
            "ranges, and that lengths are in metres"
        )
    return max(found, key=merit)


def _chain(home: mujoco.MjData, joints: list[int], gripper: Gripper) -> Chain:
    """Good for kinematics: it has no servos yet."""
    model, order = home.model, np.arange(len(joints))
    dofs = model.jnt_dofadr[joints].astype(np.int64)
    # A dof's row of the mass matrix lists its ancestors, from the base on, and then itself.
    inertia = model.M_rowadr[np.maximum.outer(dofs, dofs)] + np.minimum.outer(order, order)
    return Chain(
        axes=home.xaxis[joints],
        anchors=home.xanchor[joints],
        home=home.qpos[model.jnt_qposadr[joints]],
        limits=np.where(
            model.jnt_limited[joints, None], model.jnt_range[joints], [-np.inf, np.inf]
        ),
        stiffness=np.zeros(0),
        lag=np.zeros(0),
        hand=hand_frame(home, gripper)[0],
        joints=model.jnt_qposadr[joints].astype(np.int64),
        dofs=dofs,
        inertia=inertia.astype(np.int64),
        pads=gripper.pads,
        linkage=gripper.linkage,
        strokes=gripper.strokes,
        servos=np.zeros(0, np.int64),
        gripper=-1,
        max_opening=float(gripper.strokes[0, -1]),
    )


def _with_servos(chain: Chain, model: mujoco.MjModel, joints: list[int], gripper: int) -> Chain:
    servos = np.array([mjcf.actuators_on(model, joint)[0] for joint in joints], np.int64)
    stiffness = model.actuator_gainprm[servos, 0]
    damping = model.dof_damping[chain.dofs] - model.actuator_biasprm[servos, 2]
    return chain._replace(
        stiffness=stiffness, lag=damping / stiffness, servos=servos, gripper=gripper
    )


def _reach(chain: Chain) -> tuple[float, float]:
    """At the table's height, short of where the arm is straight or folds onto its base."""
    tried = np.arange(0.05, 3, 0.01).tolist()
    radii = [r for r in tried if can_reach(chain, np.array([r, 0, 0.02, 0]))]
    if not radii:
        raise ValueError("the hand cannot get down to the table, whose top is at z = 0")
    return round(max(radii[0] + 0.02, 0.3 * radii[-1]), 2), round(radii[-1] - 0.02, 2)


def _hand_boxes(home: mujoco.MjData, chain: Chain, gripper: Gripper) -> Array:
    model, qpos = home.model, gripper.closed.copy()
    qpos[chain.joints] = chain.home
    depth = len(chain.joints)
    geoms = [
        geom
        for geom in solid_geoms(model)
        if len(mjcf.joints_above(model, model.geom_bodyid[geom])) >= depth
    ]
    opened, closed = (_boxes(data, chain, geoms) for data in (home, posed(model, qpos)))
    travel = ((opened[:, 1] - closed[:, 1]) / np.ptp(chain.strokes[0])).round(3)
    boxes = np.column_stack([opened, travel])
    boxes[:, 1] -= travel * chain.max_opening
    boxes[:, 2:4] = np.maximum(opened[:, 2:4], closed[:, 2:4])
    boxes[:, 4] = np.minimum(opened[:, 4], closed[:, 4])
    return boxes


def _wrist_boxes(home: mujoco.MjData, chain: Chain, palm: int) -> Array:
    model = home.model
    links = model.jnt_bodyid[mjcf.joints_above(model, palm)[-3:-1]]
    geoms = [g for g in solid_geoms(model) if model.body_weldid[model.geom_bodyid[g]] in links]
    boxes = _boxes(home, chain, geoms)
    return boxes[np.hypot(boxes[:, 0], boxes[:, 1]) < WRIST_RADIUS]


def _boxes(data: mujoco.MjData, chain: Chain, geoms: list[int]) -> Array:
    boxes = []
    for geom in geoms:
        points = placed_outline(data, geom) - chain.hand
        low, high = points.min(axis=0), points.max(axis=0)
        boxes.append([*(low + high)[:2] / 2, *(high - low)[:2] / 2, low[2]])
    return np.array(boxes).reshape(-1, 5)
