"""Robot behaviour as short, readable programs.

>>> program = armlet.synthesize(["demo1.csv", "demo2.csv"]).program
>>> armlet.run_scene(program, "scene.toml").status
'done'
"""

import lazy_loader

from .envs.registration import register_envs

# The names in `__init__.pyi` are imported on first use, since most bring numba, MuJoCo or torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_envs()
