"""A whole domain: a lift that must answer every call, in a building of any height."""

from dataclasses import dataclass

from numpy.random import Generator

from armlet import Domain

lift = Domain("lift")


@dataclass
class Building:
    floor: int
    calls: list[bool]  # for each floor, whether someone waits there


@lift.start
def start(rng: Generator, size: int | None = None) -> Building:
    floors = size or int(rng.integers(2, 8))
    return Building(int(rng.integers(floors)), (rng.random(floors) < 0.5).tolist())


@lift.action(requires=lambda world: world.floor < len(world.calls) - 1)
def up(world: Building) -> None:
    world.floor += 1


@lift.action(requires=lambda world: world.floor > 0)
def down(world: Building) -> None:
    world.floor -= 1


@lift.action
def open_doors(world: Building) -> None:
    """Lets in whoever waits on this floor."""
    world.calls[world.floor] = False


@lift.perception
def call_above(world: Building) -> bool:
    return any(world.calls[world.floor + 1 :])


@lift.perception
def call_below(world: Building) -> bool:
    return any(world.calls[: world.floor])


@lift.task
def serve(world: Building) -> float:
    return 1 - sum(world.calls) / len(world.calls)
