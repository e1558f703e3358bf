"""Pictures of a scene. Only this module needs OpenGL."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from .kinematics import Array
from .model import scene_spec, yaw_quaternion
from .scene import Scene

WIDTH, HEIGHT = 640, 480

_RGB = {
    "red": (0.85, 0.16, 0.14),
    "green": (0.18, 0.65, 0.28),
    "blue": (0.15, 0.38, 0.85),
    "yellow": (0.95, 0.82, 0.15),
    "orange": (0.96, 0.52, 0.1),
    "purple": (0.55, 0.27, 0.75),
    "pink": (0.96, 0.55, 0.7),
    "brown": (0.48, 0.3, 0.16),
    "black": (0.08, 0.08, 0.08),
    "white": (0.97, 0.97, 0.97),
    "gray": (0.5, 0.5, 0.5),
    "cyan": (0.15, 0.8, 0.85),
    "magenta": (0.85, 0.2, 0.75),
}


def display_model(scene: Scene) -> mujoco.MjModel:
    """The simulated model, with the same `qpos`, plus colors, pads, bins' floors and a light."""
    spec = scene_spec(scene, drawn=True)
    spec.geom("table").rgba = (0.72, 0.7, 0.66, 1)
    spec.worldbody.add_light(pos=(1.0, -0.6, 2.0), dir=(-0.3, 0.3, -1), diffuse=(0.5, 0.5, 0.5))
    spec.visual.headlight.ambient = (0.4, 0.4, 0.4)
    spec.geom("table").size[:2] = 0  # drawn out to the horizon
    quality = spec.visual.quality  # with no GPU, MuJoCo's defaults take twice as long to draw
    quality.numslices, quality.numstacks, quality.numquads, quality.shadowsize = 16, 6, 1, 2048
    for index, thing in enumerate(scene.objects):
        if not thing.is_solid:
            spec.worldbody.add_geom(
                name=f"object{index}",
                type=mujoco.mjtGeom.mjGEOM_BOX,
                pos=thing.position,
                quat=yaw_quaternion(thing.yaw),
                size=(thing.size / 2, thing.size / 2, 0.0005),
            )
    colors = {f"object{i}": _RGB.get(o.color, _RGB["gray"]) for i, o in enumerate(scene.objects)}
    for geom in spec.geoms:
        if rgb := colors.get(geom.name.partition("/")[0]):
            geom.rgba = (*rgb, 1)
    return spec.compile()


def aim(camera: mujoco.MjvCamera) -> None:
    camera.lookat[:] = 0.4, 0.0, 0.15
    camera.distance, camera.azimuth, camera.elevation = 1.35, 150, -27


class Camera:
    """Draws one scene off screen. Close it when done."""

    def __init__(self, scene: Scene) -> None:
        model = display_model(scene)
        self._data, self._view = mujoco.MjData(model), mujoco.MjvCamera()
        aim(self._view)
        try:
            self._renderer = mujoco.Renderer(model, HEIGHT, WIDTH)
        except (AttributeError, ImportError, RuntimeError, mujoco.FatalError) as error:
            raise InputError(
                f"cannot draw without OpenGL ({error}); with no display, install EGL "
                "(Debian: libegl1) and set MUJOCO_GL=egl"
            ) from error

    def draw(self, qpos: Array) -> NDArray[np.uint8]:
        """An RGB image, (HEIGHT, WIDTH, 3)."""
        self._data.qpos[:] = qpos
        mujoco.mj_fwdKinematics(self._data.model, self._data)
        self._renderer.update_scene(self._data, self._view)
        return self._renderer.render()

    def close(self) -> None:
        self._renderer.close()
