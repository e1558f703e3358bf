"""The Gymnasium ids. Nothing heavy is imported until an environment is made."""

import gymnasium

_TABLETOP = f"{__package__}.tabletop.gym_env"
_TABLETOP_TASKS = {"armlet/Lift-v0": "lift", "armlet/Bin-v0": "bin", "armlet/Stack-v0": "stack"}


def register_envs() -> None:
    """Register every id that is not registered yet."""
    for name, task in _TABLETOP_TASKS.items():
        if name not in gymnasium.registry:
            gymnasium.register(
                name,
                entry_point=f"{_TABLETOP}:TabletopEnv",
                vector_entry_point=f"{_TABLETOP}:TabletopVectorEnv",
                kwargs={"task": task},
            )
