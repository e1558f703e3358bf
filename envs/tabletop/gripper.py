"""Measure a parallel gripper by opening and closing it, whatever its linkage and its units.

The hand's frame has z pointing from the fingertips to the wrist, and the fingers open along y.
"""

import itertools
from dataclasses import dataclass

import mujoco
import numpy as np

from .kinematics import Array, Indices
from .mjcf import is_servo, joints_above

FINGERTIPS = 0.0085  # reach this far past the point that the skills aim
PAD_LENGTH = 0.015  # of each finger's end, in which its innermost point gives the gap
STOPS = 9  # controls at which the gap is measured
SETTLING_S, MOST_WAITS = 0.8, 10
LEAST_STROKE = 0.01
STIFFNESS = 400.0  # N for each metre of gap, at least
PAD_FRICTION = (1.2, 0.01, 0.0001)
GRIP_FORCE = 70.0  # N, at most

_CORNERS = np.array([*itertools.product((-1, 1), repeat=3)])


@dataclass(frozen=True)
class Gripper:
    """Lengths are in the hand's frame."""

    palm: int  # the body that the last joint of the arm turns
    fingers: tuple[int, ...]  # the bodies that move as it opens
    origin: Array  # (3,) of the hand's frame, in the palm's
    axes: Array  # (3, 3) likewise, as columns
    strokes: Array  # as `Chain.strokes`
    pads: Array  # as `Chain.pads`
    linkage: Array  # as `Chain.linkage`
    closed: Array  # the model's `qpos`
    opened: Array
    leverage: float  # how far its actuator's length changes for each metre of gap


def measure_gripper(model: mujoco.MjModel, joints: list[int], actuator: int) -> Gripper:
    name, palm = model.actuator(actuator).name, int(model.jnt_bodyid[joints[-1]])
    if not (is_servo(model, actuator) and model.actuator_ctrllimited[actuator]):
        raise ValueError(f"gripper: {name!r} must be a position servo with a ctrlrange")
    lowest, highest = model.actuator_ctrlrange[actuator]
    controls = np.linspace(lowest, highest, STOPS)
    stops, lengths = _sweep(model, joints, actuator, controls)
    moving = [
        geom
        for geom in solid_geoms(model)
        if joints_above(model, model.geom_bodyid[geom])[: len(joints)] == joints
        and model.body_weldid[model.geom_bodyid[geom]] != palm
    ]
    if not moving:
        raise ValueError(
            f"gripper: no fingers that can touch things lie beyond {model.joint(joints[-1]).name!r}"
            "; if the gripper is in a file of its own, give gripper_mjcf and flange"
        )
    clouds = np.array([_points(model, qpos, moving, palm) for qpos in stops])
    owners = np.concatenate([[geom] * len(outline(model, geom)) for geom in moving])
    along = model.jnt_axis[joints[-1]]
    down = along * np.sign((clouds[0] - model.jnt_pos[joints[-1]]).mean(axis=0) @ along)
    if not (jaws := _jaws(clouds, down)):
        raise ValueError(
            f"gripper: {name!r} does not move two fingers equally towards each other, as a "
            "parallel gripper's actuator does"
        )
    across, *sides = jaws
    left, right = ((clouds[:, side] @ across).mean(axis=1) for side in sides)
    if abs(left[0] - right[0]) > abs(left[-1] - right[-1]):  # the lowest control opens it
        controls, stops, clouds, sides = controls[::-1], stops[::-1], clouds[::-1], sides[::-1]
    outwards, depth = clouds[0] @ across, (clouds @ down).max()
    pads = [sides[0][outwards[sides[0]].argmin()], sides[1][outwards[sides[1]].argmax()]]
    gaps = ((clouds[:, pads[0]] - clouds[:, pads[1]]) @ across).round(4) + 0.0
    middle = sum(clouds[0, side].max(axis=0) + clouds[0, side].min(axis=0) for side in sides) / 4
    origin = middle + (depth - FINGERTIPS - middle @ down) * down
    axes = np.column_stack([np.cross(across, -down), across, -down]).astype(float).round(9)
    at_rest = (_points(model, model.qpos0, moving, palm)[pads] - origin) @ axes
    fingers = [joints_above(model, model.geom_bodyid[owners[pad]])[len(joints) :] for pad in pads]
    leverage = abs(lengths[-1] - lengths[0]) / (gaps[-1] - gaps[0])
    return Gripper(
        palm=palm,
        fingers=tuple({*model.geom_bodyid[moving].tolist()}),
        origin=origin,
        axes=axes,
        strokes=_strokes(gaps, controls),
        pads=at_rest.round(9),
        linkage=_linkage(model, fingers, palm, origin, axes),
        closed=stops[0].round(5),
        opened=stops[-1].round(5),
        leverage=float(leverage),
    )


def tune_grip(spec: mujoco.MjSpec, actuator: str, gripper: Gripper) -> None:
    """Make it stiff enough to hold a block, and too weak and too hard to sink into one."""
    servo, bodies = spec.actuator(actuator), spec.bodies
    geoms = [geom for finger in gripper.fingers for geom in bodies[finger].geoms]
    if not any(geom.priority for geom in geoms):  # or else the model's maker has seen to it
        for geom in geoms:
            geom.priority, geom.condim, geom.friction = 1, 4, PAD_FRICTION
            geom.solref, geom.solimp[:3] = (0.01, 1.0), (0.95, 0.99, 0.001)
    if (factor := STIFFNESS / (-servo.biasprm[1] * gripper.leverage**2)) > 1.05:
        servo.gainprm[0] *= factor
        servo.biasprm[:3] *= factor
    strongest = GRIP_FORCE / gripper.leverage
    if not 0 < np.abs(servo.forcerange).max() < 1.05 * strongest:
        servo.forcerange = -strongest, strongest
        servo.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE


def solid_geoms(model: mujoco.MjModel) -> list[int]:
    return np.flatnonzero(model.geom_contype | model.geom_conaffinity).tolist()


def outline(model: mujoco.MjModel, geom: int) -> Array:
    """Points whose hull holds the geom, in its own frame."""
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]].astype(float)
    return model.geom_aabb[geom, :3] + _CORNERS * model.geom_aabb[geom, 3:]


def placed_outline(data: mujoco.MjData, geom: int) -> Array:
    return data.geom_xpos[geom] + outline(data.model, geom) @ data.geom_xmat[geom].reshape(3, 3).T


def posed(model: mujoco.MjModel, qpos: Array) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_fwdPosition(model, data)
    return data


def _sweep(
    model: mujoco.MjModel, joints: list[int], actuator: int, controls: Array
) -> tuple[Array, Array]:
    """`qpos` and the actuator's length, once the fingers have settled at each of `controls`."""
    model = model.__copy__()
    model.opt.gravity[:] = 0
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    others = np.arange(model.nu) != actuator  # with no force on it, the arm stays still
    model.actuator_gainprm[others] = model.actuator_biasprm[others] = model.jnt_limited[joints] = 0
    data, stops, lengths = mujoco.MjData(model), [], []
    for control in controls:
        data.ctrl[actuator] = control
        for _ in range(MOST_WAITS):
            mujoco.mj_step(model, data, round(SETTLING_S / model.opt.timestep))
            if np.abs(data.actuator_velocity[actuator]) < 1e-4:
                break
        stops.append(data.qpos.copy())
        lengths.append(data.actuator_length[actuator])
    if data.warning.number.any():
        raise ValueError("gripper: the simulation diverges as the fingers move")
    return np.array(stops), np.array(lengths)


def _jaws(clouds: Array, down: Array) -> tuple[Array, Indices, Indices] | None:
    """The line along which the fingertips move, and their points that go each way along it.

    `clouds` are the moving parts' points at each stop, (stops, points, 3).
    """
    depths = clouds[0] @ down
    at_tips = np.flatnonzero(depths > depths.max() - PAD_LENGTH)
    travel = (clouds[-1] - clouds[0])[at_tips]
    travel -= np.outer(travel @ down, down)
    longest = travel[np.linalg.norm(travel, axis=1).argmax()]
    stroke, along = float(np.linalg.norm(longest)), travel @ longest
    if stroke < LEAST_STROKE / 2 or along.min() > -0.8 * stroke**2:
        return None
    return longest / stroke, at_tips[along > 0], at_tips[along < 0]


def _points(model: mujoco.MjModel, qpos: Array, geoms: list[int], palm: int) -> Array:
    """The outlines of `geoms`, in the palm's frame."""
    data = posed(model, qpos)
    points = np.vstack([placed_outline(data, geom) for geom in geoms])
    return (points - data.xpos[palm]) @ data.xmat[palm].reshape(3, 3)


def _strokes(gaps: Array, controls: Array) -> Array:
    rising = np.append(True, np.diff(gaps) > 0)
    straight = np.abs(gaps - np.linspace(gaps[0], gaps[-1], len(gaps))).max() < 3e-4
    kept = [0, -1] if straight else rising
    gaps, controls = gaps[kept], controls[kept]
    order = np.argsort(controls)
    return np.array([gaps, controls, controls[order], gaps[order]])


def _linkage(
    model: mujoco.MjModel, fingers: list[list[int]], palm: int, origin: Array, axes: Array
) -> Array:
    data = posed(model, model.qpos0)
    turn = data.xmat[palm].reshape(3, 3)
    rows = []
    for side, joints in enumerate(fingers):
        for joint in reversed(joints):
            slides = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE
            if not (slides or model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE):
                raise ValueError(f"gripper: {model.joint(joint).name!r} is no slide and no hinge")
            at = model.jnt_qposadr[joint]
            anchor = ((data.xanchor[joint] - data.xpos[palm]) @ turn - origin) @ axes
            rows.append(
                [side, at, slides, model.qpos0[at], *data.xaxis[joint] @ turn @ axes, *anchor]
            )
    return np.array(rows, float).round(9)
