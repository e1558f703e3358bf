"""A scene as a MuJoCo model: the arm, the table, and a body for each block."""

import math

import mujoco

from ...errors import InputError
from .robot import Robot, load_robot
from .scene import BIN_WALL_HEIGHT, BIN_WALL_THICKNESS, Scene, SceneObject

CONTACT_SOLREF = (0.01, 1.0)  # stiffer than MuJoCo's default, in which towers lean
_LARGEST_FORCE = 2  # how a contact sensor chooses among its contacts


def robot_of(scene: Scene) -> Robot:
    try:
        return load_robot(scene.robot)
    except InputError as error:
        raise InputError(f"{scene.source}: {error}") from error


def bin_walls(box: SceneObject) -> list[tuple[float, float, float, float, float]]:
    """Each wall's centre x and y, half thickness, half length and yaw."""
    out, half_length = (box.size + BIN_WALL_THICKNESS) / 2, box.size / 2 + BIN_WALL_THICKNESS
    x, y, _ = box.position
    return [
        (x + out * math.cos(yaw), y + out * math.sin(yaw), BIN_WALL_THICKNESS / 2, half_length, yaw)
        for yaw in (box.yaw + side * math.pi / 2 for side in range(4))
    ]


def scene_spec(scene: Scene, drawn: bool = False) -> mujoco.MjSpec:
    """Everything that collides. Object i's geoms are named `object{i}` or `object{i}/...`."""
    spec = robot_of(scene).spec(drawn)
    table = spec.worldbody.add_geom(name="table", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(2, 2, 1))
    table.solref = CONTACT_SOLREF
    for index, thing in enumerate(scene.objects):
        if thing.kind == "block":
            _add_block(spec, f"object{index}", thing)
        elif thing.kind == "bin":
            _add_bin(spec, f"object{index}", thing)
        elif thing.kind == "obstacle":
            _add_obstacle(spec, f"object{index}", thing)
    return spec


def build_model(scene: Scene) -> mujoco.MjModel:
    """The model to simulate. The blocks' free joints end `qpos`, in the scene's order."""
    spec = scene_spec(scene)
    # Blocks at rest cost nothing until something touches them.
    spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
    spec.memory = (1 << 20) + (sum(thing.kind == "block" for thing in scene.objects) ** 2 << 13)
    return spec.compile()


def yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    return math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)


def _add_block(spec: mujoco.MjSpec, name: str, block: SceneObject) -> None:
    body = spec.worldbody.add_body(pos=block.position, quat=yaw_quaternion(block.yaw))
    body.add_freejoint()
    _add_solid(body, name, block).mass = block.weight


def _add_obstacle(spec: mujoco.MjSpec, name: str, obstacle: SceneObject) -> None:
    """With a sensor whose three numbers are the largest force of the arm on it."""
    geom = _add_solid(spec.worldbody, name, obstacle)
    geom.pos, geom.quat = obstacle.position, yaw_quaternion(obstacle.yaw)
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_GEOM,
        objname=name,
        reftype=mujoco.mjtObj.mjOBJ_XBODY,
        refname=spec.worldbody.first_body().name,
        intprm=(1 << mujoco.mjtConDataField.mjCONDATA_FORCE.value, _LARGEST_FORCE, 1),
    )


def _add_solid(body: mujoco.MjsBody, name: str, solid: SceneObject) -> mujoco.MjsGeom:
    x, y, z = (extent / 2 for extent in solid.extents)
    geom = body.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_BOX, size=(x, y, z))
    if solid.is_round:
        geom.type, geom.size = mujoco.mjtGeom.mjGEOM_CYLINDER, (x, z, 0)
    geom.solref = CONTACT_SOLREF
    if solid.friction is not None:
        # Without priority, the table's and the fingertips' own friction would win.
        geom.priority, geom.condim, geom.friction[0] = 2, 4, solid.friction
        geom.solimp[:2] = 0.95, 0.99
    return geom


def _add_bin(spec: mujoco.MjSpec, name: str, box: SceneObject) -> None:
    for side, (x, y, half_thickness, half_length, yaw) in enumerate(bin_walls(box)):
        spec.worldbody.add_geom(
            name=f"{name}/{side}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=(x, y, BIN_WALL_HEIGHT / 2),
            quat=yaw_quaternion(yaw),
            size=(half_thickness, half_length, BIN_WALL_HEIGHT / 2),
            solref=CONTACT_SOLREF,
        )
