"""Read an arm's MJCF, whoever wrote it, and give it the servos and settings that the skills expect.

What is wrong with the model or with its names is a `ValueError` that says so.
"""

import re
from pathlib import Path

import mujoco
import numpy as np

from ...errors import suggest
from .control import CONTROL_PERIOD_S
from .robot_file import RobotFile

LONGEST_TIMESTEP = 0.005
LAG = 0.081  # seconds that every joint lags by, so that the hand stays upright as it moves
BANDWIDTH = 25.0  # rad/s: with that lag, a servo of this frequency does not overshoot
LEAST_STIFFNESS = 100.0  # N m/rad
FEWEST_JOINTS = 5  # for the hand to point down at any place and yaw
GRIPPER_PREFIX = "gripper/"

_HINGE = mujoco.mjtJoint.mjJNT_HINGE
_GEOM_SETTINGS = (
    *("contype", "conaffinity", "condim", "priority", "friction", "solref", "solimp", "margin"),
    *("gap", "group", "material", "meshname", "pos", "quat"),
)


def arm_spec(parts: RobotFile, folder: Path) -> tuple[mujoco.MjSpec, RobotFile, np.ndarray | None]:
    """The arm alone, the names of its parts in it, and its joints' angles in `home` if any."""
    spec = _read(folder / parts.mjcf)
    model = solid_model(spec)
    joints = [find(model, "joint", name, "joints") for name in parts.joints]
    _check_chain(model, joints)
    home = None
    if parts.home or model.nkey:
        key = find(model, "key", parts.home, "home") if parts.home else 0
        home = model.key_qpos[key, model.jnt_qposadr[joints]]
    _strip(spec, int(model.body_rootid[model.jnt_bodyid[joints[0]]]), model)
    if parts.gripper_mjcf or parts.flange:
        parts = _mount(spec, model, parts, folder)
    _settings(spec)
    return spec, parts, home


def solid_model(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """Without what is only drawn, whose meshes take most of the time to compile."""
    spec = spec.copy()
    spec.compiler.discardvisual = True
    return spec.compile()


def silence_mujoco() -> None:
    """Keep MuJoCo's warnings out of stdout and out of a log file in the working directory."""
    config = mujoco.MjLogConfig.get()
    config.logto_file = config.logto_console = False
    config.set()


def find(model: mujoco.MjModel, kind: str, name: str, key: str) -> int:
    if name not in (names := names_of(model, kind)) or not name:
        hint = suggest(name, filter(None, names)) if any(names) else f"it names no {kind}"
        raise ValueError(f"{key}: the model has no {kind} called {name!r}; {hint}")
    return names.index(name)


def names_of(model: mujoco.MjModel, kind: str) -> list[str]:
    counts = {"joint": model.njnt, "actuator": model.nu, "body": model.nbody}
    count = (counts | {"site": model.nsite, "key": model.nkey})[kind]
    return [getattr(model, kind)(index).name for index in range(count)]


def joints_above(model: mujoco.MjModel, body: int) -> list[int]:
    """Those that move `body`, from the base on."""
    if not body:
        return []
    own = np.flatnonzero(model.jnt_bodyid == body).tolist()
    return joints_above(model, int(model.body_parentid[body])) + own


def is_servo(model: mujoco.MjModel, actuator: int) -> bool:
    """Whether its control is a position, in whatever unit."""
    affine = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
    at_once = model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_NONE
    return bool(affine and at_once and model.actuator_biasprm[actuator, 1] < 0)


def actuators_on(model: mujoco.MjModel, joint: int) -> list[int]:
    on_joints = model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT
    return np.flatnonzero(on_joints & (model.actuator_trnid[:, 0] == joint)).tolist()


def tune_servos(spec: mujoco.MjSpec, data: mujoco.MjData, joints: list[int]) -> None:
    """Replace each joint's actuators, unless they are one servo with the right lag, by one that is.

    `data` is of `spec` as it stands, at home. The limits of torque stay the model's own.
    """
    model, actuators = data.model, list(spec.actuators)
    for joint in joints:
        own, dof = actuators_on(model, joint), model.jnt_dofadr[joint]
        if len(own) == 1 and _lags_rightly(model, own[0], dof):
            continue
        inertia = data.M[model.M_rowadr[dof] + model.M_rownnz[dof] - 1]
        friction = float(model.dof_damping[dof])
        stiffness = max(round(inertia * BANDWIDTH**2), LEAST_STIFFNESS, friction / LAG)
        servo = spec.add_actuator(trntype=mujoco.mjtTrn.mjTRN_JOINT, target=model.joint(joint).name)
        servo.set_to_position(stiffness, kv=max(LAG * stiffness - friction, 0.0))
        servo.gear[0], servo.ctrlrange, servo.forcerange = 1.0, (0, 0), (0, 0)
        servo.ctrllimited = servo.forcelimited = mujoco.mjtLimited.mjLIMITED_FALSE
        if own and np.isfinite(torque := _strength(model, own[0])):
            servo.forcerange = -torque, torque
            servo.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
        for index in own:
            spec.delete(actuators[index])


def _lags_rightly(model: mujoco.MjModel, actuator: int, dof: int) -> bool:
    gain, (_, stiffness, damping) = (
        model.actuator_gainprm[actuator, 0],
        -model.actuator_biasprm[actuator, :3],
    )
    plain = (
        is_servo(model, actuator) and gain == stiffness and model.actuator_gear[actuator, 0] == 1
    )
    return plain and abs((damping + model.dof_damping[dof]) / stiffness / LAG - 1) < 0.02


def _strength(model: mujoco.MjModel, actuator: int) -> float:
    force = np.abs(model.actuator_forcerange[actuator]).max() or np.inf
    if model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE:  # a motor
        control = np.abs(model.actuator_ctrlrange[actuator]).max() or np.inf
        force = min(force, control * model.actuator_gainprm[actuator, 0])
    return float(force * abs(model.actuator_gear[actuator, 0]))


def _read(path: Path) -> mujoco.MjSpec:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        spec.compile()
    except ValueError as error:
        raise ValueError(f"MuJoCo cannot load {path}: {' '.join(str(error).split())}") from None
    return spec


def _check_chain(model: mujoco.MjModel, joints: list[int]) -> None:
    names = names_of(model, "joint")
    if len(joints) < FEWEST_JOINTS:
        raise ValueError(f"joints: an arm needs {FEWEST_JOINTS} or more, not {len(joints)}")
    chain = joints_above(model, int(model.jnt_bodyid[max(joints)]))
    if odd := [names[joint] for joint in chain if model.jnt_type[joint] != _HINGE]:
        raise ValueError(
            f"joints: {odd[0]!r} is not a hinge; list the arm's hinges without the fingers' "
            "joints, and fix its base to the world"
        )
    if chain != joints:
        wanted = ", ".join(repr(names[joint]) for joint in chain)
        raise ValueError(f"joints: list each one from the base to the hand, in order: {wanted}")


def _strip(spec: mujoco.MjSpec, root: int, model: mujoco.MjModel) -> None:
    """Remove the floor, the props and the like, which a model's `scene.xml` adds to its arm."""
    roots = np.flatnonzero(model.body_parentid == 0)[1:].tolist()
    props = [body for body, i in zip(spec.worldbody.bodies, roots, strict=True) if i != root]
    for element in (*spec.keys, *spec.sensors, *spec.pairs, *spec.lights, *spec.worldbody.geoms):
        spec.delete(element)
    for body in props:
        spec.delete(body)
    base = spec.worldbody.first_body()
    base.name = base.name or "arm/base"


def _mount(spec: mujoco.MjSpec, model: mujoco.MjModel, parts: RobotFile, folder: Path) -> RobotFile:
    if not (parts.gripper_mjcf and parts.flange):
        raise ValueError("gripper_mjcf and flange, the site to mount it on, go together")
    find(model, "site", parts.flange, "flange")
    gripper = _read(folder / parts.gripper_mjcf)
    own = solid_model(gripper)
    find(own, "actuator", parts.gripper, "gripper")
    in_gripper = parts.hand in names_of(own, "site") + names_of(own, "body")
    for element in (*gripper.keys, *gripper.sensors):
        gripper.delete(element)
    for either in (spec, gripper):  # MuJoCo warns of settings that differ
        _set_options(either.option)
    spec.attach(gripper, prefix=GRIPPER_PREFIX, site=parts.flange)
    hand = GRIPPER_PREFIX * in_gripper + parts.hand
    return parts.model_copy(update={"gripper": GRIPPER_PREFIX + parts.gripper, "hand": hand})


def _settings(spec: mujoco.MjSpec) -> None:
    _set_options(spec.option)
    spec.option.timestep = CONTROL_PERIOD_S / np.ceil(
        CONTROL_PERIOD_S / min(spec.option.timestep, LONGEST_TIMESTEP) - 1e-9
    )
    for body in spec.bodies[1:]:
        body.gravcomp = 1.0
    for joint in spec.joints:  # as with gravity, an arm's own controller makes up for it
        joint.frictionloss = 0
    for link in spec.equalities:  # a softer linkage lets the fingers splay as they squeeze
        link.solimp[:2] = np.maximum(link.solimp[:2], (0.99, 0.999))
    for geom in spec.geoms:
        if geom.contype or geom.conaffinity:  # it collides with the scene, and not with itself
            geom.contype, geom.conaffinity = 2, 1
        if re.fullmatch(r"table|object\d+(/.*)?", geom.name):  # the scene's names
            geom.name = f"arm/{geom.name}"
    # The table and the objects must not take after the model's own top-level defaults.
    plain = mujoco.MjSpec()
    for name in _GEOM_SETTINGS:
        setattr(spec.default.geom, name, getattr(plain.default.geom, name))
    if spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE:
        spec.compiler.inertiafromgeom = plain.compiler.inertiafromgeom


def _set_options(option: mujoco.MjOption) -> None:
    """With MuJoCo's defaults, a held block slips and towers creep until they fall."""
    defaults = mujoco.MjOption()
    for name in ("gravity", "iterations", "ls_iterations", "solver", "disableflags", "enableflags"):
        setattr(option, name, getattr(defaults, name))
    option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
