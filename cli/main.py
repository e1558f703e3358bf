"""The entry point: load the commands, and turn errors into messages and exit statuses."""

import atexit
import gc
import importlib
import pkgutil
import sys

from ..errors import ArmletError, InputError
from ..progress import show_progress
from . import commands
from .app import app, say


def main() -> None:
    # Imports make a great many objects that live on. By default the collector goes over them again
    # and again, and once more at exit, which is a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    show_progress()
    try:
        app(prog_name="armlet")
    except ArmletError as error:
        say(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
