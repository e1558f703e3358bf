"""An arm as data: an MJCF file, the names of its parts, and what is measured from the two."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import mujoco
import numpy as np

from ...errors import InputError, suggest
from .kinematics import Array, Chain

ROBOTS = Path(__file__).with_name("robots")
WRIST_RADIUS = 0.15  # parts farther than this from the hand's axis tilt away as the arm reaches


@dataclass(frozen=True, kw_only=True)
class Robot:
    """An arm with a parallel gripper, its base at the origin."""

    mjcf: Path
    joints: tuple[str, ...]  # hinges from the base to the hand, each with a position servo
    hand: str  # the site midway between the fingertips
    gripper: str  # the actuator whose control is the gap between the fingers, in metres
    fingers: tuple[str, ...]  # slide joints whose positions add up to that gap
    home: str  # a keyframe with the hand pointing down and the fingers open along y
    reach: tuple[float, float]  # least and greatest distance of the hand from the base's axis
    payload: float  # kg

    def spec(self) -> mujoco.MjSpec:
        """A copy of the arm's description, to add a scene to."""
        return self._spec.copy()

    @cached_property
    def max_opening(self) -> float:
        return float(self._at_home.model.actuator(self.gripper).ctrlrange[1])

    @cached_property
    def chain(self) -> Chain:
        data = self._at_home
        model = data.model
        joints = [model.joint(name).id for name in self.joints]
        on_joint = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
        servos = [np.flatnonzero(on_joint & (model.actuator_trnid[:, 0] == j))[0] for j in joints]
        limited = model.jnt_limited[joints, None]
        dofs, stiffness = (
            model.jnt_dofadr[joints].astype(np.int64),
            model.actuator_gainprm[servos, 0],
        )
        damping = model.dof_damping[dofs] - model.actuator_biasprm[servos, 2]
        # A dof's row of the mass matrix lists its ancestors, from the base on, and then itself.
        order = np.arange(len(joints))
        inertia = model.M_rowadr[np.maximum.outer(dofs, dofs)] + np.minimum.outer(order, order)
        return Chain(
            axes=data.xaxis[joints],
            anchors=data.xanchor[joints],
            home=data.qpos[model.jnt_qposadr[joints]],
            limits=np.where(limited, model.jnt_range[joints], [-np.inf, np.inf]),
            stiffness=stiffness,
            lag=damping / stiffness,
            hand=data.site(self.hand).xpos.copy(),
            joints=model.jnt_qposadr[joints].astype(np.int64),
            dofs=dofs,
            inertia=inertia.astype(np.int64),
            fingers=np.array([model.joint(name).qposadr[0] for name in self.fingers], np.int64),
            servos=np.array(servos, np.int64),
            gripper=model.actuator(self.gripper).id,
            max_opening=self.max_opening,
        )

    @cached_property
    def hand_boxes(self) -> Array:
        """A box around each solid part of the hand, (parts, 6), relative to the `hand` site.

        Columns: centre x and y, half extents x and y, lowest z, and how far the part moves along
        y for each metre of opening. The fingers are closed.
        """
        model = self._at_home.model
        fingers = [model.joint(name).bodyid[0] for name in self.fingers]
        jaws, palm = self._boxes(fingers), self._boxes([self._palm])
        travel = np.sign(jaws[:, 1]) / 2
        jaws[:, 1] -= travel * self.max_opening
        return np.column_stack([np.vstack([palm, jaws]), [*np.zeros(len(palm)), *travel]])

    @cached_property
    def wrist_boxes(self) -> Array:
        """The same, (parts, 5), for the arm just behind the hand, which turns with the base."""
        parents = self._at_home.model.body_parentid
        boxes = self._boxes([parents[self._palm], parents[parents[self._palm]]])
        return boxes[np.hypot(boxes[:, 0], boxes[:, 1]) < WRIST_RADIUS]

    @cached_property
    def _palm(self) -> int:
        model = self._at_home.model
        return model.body_weldid[model.site(self.hand).bodyid[0]]

    def _boxes(self, bodies: list[int]) -> Array:
        data = self._at_home
        model, boxes = data.model, []
        solid = (model.geom_contype | model.geom_conaffinity) != 0
        for geom in np.flatnonzero(solid & np.isin(model.body_weldid[model.geom_bodyid], bodies)):
            turn = data.geom_xmat[geom].reshape(3, 3)
            x, y, z = data.geom_xpos[geom] + turn @ model.geom_aabb[geom, :3] - self.chain.hand
            half = np.abs(turn) @ model.geom_aabb[geom, 3:]
            boxes.append([x, y, half[0], half[1], z - half[2]])
        return np.array(boxes).reshape(-1, 5)

    @cached_property
    def _spec(self) -> mujoco.MjSpec:
        return mujoco.MjSpec.from_file(str(self.mjcf))

    @cached_property
    def _at_home(self) -> mujoco.MjData:
        model = self.spec().compile()
        data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, model.key(self.home).id)
        mujoco.mj_kinematics(model, data)
        return data


@cache
def load_robot(name: str) -> Robot:
    """The arm that a scene names. Each is a TOML file with the fields of `Robot`."""
    known = {path.stem: path for path in ROBOTS.glob("*.toml")}
    if name not in known:
        raise InputError(f"unknown robot {name!r}; {suggest(name, known)}")
    fields = tomllib.loads(known[name].read_text(encoding="utf-8"))
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    fields["mjcf"] = known[name].parent / fields["mjcf"]
    return Robot(**fields)
