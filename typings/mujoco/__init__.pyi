# MuJoCo ships no stubs for its compiled modules, so a type checker sees none of their names.
from typing import Any

def __getattr__(name: str) -> Any: ...
