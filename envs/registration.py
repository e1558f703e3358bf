"""The Gymnasium ids. Nothing heavy is imported until an environment is made."""

import gymnasium

_TABLETOP = f"{__package__}.tabletop.gym_env"
_TABLETOP_TASKS = {  # task, blocks and steps
    "armlet/Lift-v0": ("lift", 1, 100),
    "armlet/PickPlace-v0": ("stack", 1, 200),
    "armlet/Bin-v0": ("bin", 3, 600),
    "armlet/Stack-v0": ("stack", 3, 600),
}
_KAREL_TASKS = (
    *("StairClimber", "Maze", "FourCorners", "TopOff", "Harvester"),
    *("CleanHouse", "DoorKey", "OneStroke", "Seeder", "Snake"),
)
_FINITE = {  # package and class, and options
    **{
        f"armlet/Corridor{case}-v0": ("corridor", "CorridorEnv", {"case": case})
        for case in (1, 2, 3)
    },
    "armlet/Grid-v0": ("grid", "GridEnv", {}),
}


def register_envs() -> None:
    """Register every id that is not registered yet."""
    for name, (task, blocks, steps) in _TABLETOP_TASKS.items():
        if name not in gymnasium.registry:
            gymnasium.register(
                name,
                entry_point=f"{_TABLETOP}:TabletopEnv",
                vector_entry_point=f"{_TABLETOP}:TabletopVectorEnv",
                max_episode_steps=steps,
                kwargs={"task": task, "blocks": blocks},
            )
    if (name := "armlet/PointNavigation-v0") not in gymnasium.registry:
        gymnasium.register(name, f"{__package__}.meta.navigation:PointNavigation")
    for task in _KAREL_TASKS:
        if (name := f"armlet/Karel{task}-v0") not in gymnasium.registry:
            entry_point = f"{__package__}.karel.env:KarelEnv"
            gymnasium.register(name, entry_point, kwargs={"task": f"karel/{task.lower()}"})
    for name, (package, env, options) in _FINITE.items():
        if name not in gymnasium.registry:
            gymnasium.register(name, f"{__package__}.{package}.env:{env}", kwargs=options)
