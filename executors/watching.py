"""Play finished runs back: into a video file, or in MuJoCo's viewer."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import mujoco

from ..envs.tabletop.control import CONTROL_PERIOD_S
from ..envs.tabletop.rendering import Camera, aim, display_model
from ..errors import InputError, import_extra
from ..files import StrPath, atomic_path
from .results import Run

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")


@contextmanager
def video_writer(path: StrPath) -> Iterator[Callable[[Run], None]]:
    """Give a function that appends a traced run to the video at `path`, in real time."""
    if Path(path).suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{path}: a video's name ends in one of {', '.join(VIDEO_SUFFIXES)}")
    import_extra("imageio_ffmpeg", "video")
    imageio = import_extra("imageio.v2", "video")
    with atomic_path(path) as scratch:
        scratch.touch()  # fail now, and not after the run, if it cannot be written
        with imageio.get_writer(scratch, format="ffmpeg", fps=1 / CONTROL_PERIOD_S) as writer:

            def append(run: Run) -> None:
                with closing(Camera(run.scene)) as camera:
                    for qpos in run.frames().qpos:
                        writer.append_data(camera.draw(qpos))

            yield append


def view(run: Run) -> None:
    """Play a traced run in a window, over and over, until the window is closed."""
    from mujoco.viewer import launch_passive

    frames, model = run.frames().qpos, display_model(run.scene)
    data, started = mujoco.MjData(model), time.monotonic()
    others = set(threading.enumerate())
    with launch_passive(model, data, show_left_ui=False, show_right_ui=False) as viewer:
        aim(viewer.cam)
        while viewer.is_running():
            with viewer.lock():
                frame = int((time.monotonic() - started) / CONTROL_PERIOD_S)
                data.qpos[:] = frames[frame % len(frames)]
                mujoco.mj_fwdKinematics(model, data)
            viewer.sync()
            time.sleep(CONTROL_PERIOD_S / 2)
    # The viewer's thread crashes the process if that exits while the window is still closing.
    for thread in set(threading.enumerate()) - others:
        thread.join(timeout=5)
