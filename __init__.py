"""Robot behaviour as short, readable programs.

>>> program = armlet.synthesize(["demo1.csv", "demo2.csv"]).program
>>> armlet.run_scene(program, "scene.toml").status
'done'
"""

import importlib
from typing import TYPE_CHECKING, Any

from .envs.registration import register_envs
from .errors import ArmletError, InputError, JobError

if TYPE_CHECKING:
    from .dsl.program import Program
    from .envs.domains import format_program, load_program, parse_program
    from .envs.tabletop.demo import Demo
    from .envs.tabletop.demo_file import read_demo, write_demo
    from .envs.tabletop.sampling import SceneSampler
    from .envs.tabletop.scene import Scene, SceneObject
    from .envs.tabletop.scene_file import read_scene, write_scene
    from .envs.tabletop.twin import Twin
    from .executors.results import Run
    from .executors.tabletop import run_scene, run_scenes
    from .skills.registry import load_modules
    from .synthesis.from_demos.segmentation import segment
    from .synthesis.from_demos.synthesizer import NoProgramFits, synthesize

# Imported on first use, since most of them bring numba, MuJoCo or torch.
_LAZY = {
    "dsl.program": ("Program",),
    "envs.domains": ("format_program", "load_program", "parse_program"),
    "envs.tabletop.demo": ("Demo",),
    "envs.tabletop.demo_file": ("read_demo", "write_demo"),
    "envs.tabletop.sampling": ("SceneSampler",),
    "envs.tabletop.scene": ("Scene", "SceneObject"),
    "envs.tabletop.scene_file": ("read_scene", "write_scene"),
    "envs.tabletop.twin": ("Twin",),
    "executors.results": ("Run",),
    "executors.tabletop": ("run_scene", "run_scenes"),
    "skills.registry": ("load_modules",),
    "synthesis.from_demos.segmentation": ("segment",),
    "synthesis.from_demos.synthesizer": ("NoProgramFits", "synthesize"),
}

__all__ = [
    "ArmletError",
    "Demo",
    "InputError",
    "JobError",
    "NoProgramFits",
    "Program",
    "Run",
    "Scene",
    "SceneObject",
    "SceneSampler",
    "Twin",
    "format_program",
    "load_modules",
    "load_program",
    "parse_program",
    "read_demo",
    "read_scene",
    "run_scene",
    "run_scenes",
    "segment",
    "synthesize",
    "write_demo",
    "write_scene",
]


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


register_envs()
