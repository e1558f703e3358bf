"""A domain with objects, symbols and numbers, for the tests."""

from dataclasses import dataclass
from enum import Enum

from armlet import Domain, Refused


class Cargo(Enum):
    FOOD = 1
    FUEL = 2


@dataclass
class Crate:
    name: str
    cargo: Cargo
    weight: float
    place: str = "yard"


@dataclass
class Truck:
    name: str
    cargo: Cargo


@dataclass
class Yard:
    crates: list[Crate]
    trucks: list[Truck]


yard = Domain("yard", steps=200)


@yard.start
def start(rng, size=None):
    cargoes = [Cargo(int(n)) for n in rng.integers(1, 3, size or rng.integers(1, 5))]
    crates = [Crate(f"c{n}", x, float(rng.integers(1, 4))) for n, x in enumerate(cargoes)]
    return Yard(crates, [Truck(x.name.lower(), x) for x in rng.permutation(list(Cargo))])


@yard.objects
def everything(world):
    return world.crates + world.trucks


@yard.action(ensures=lambda world, crate, truck: crate.place == truck.name)
def load(world: Yard, crate: Crate, truck: Truck) -> None:
    if crate.place != "yard":
        raise Refused("it is loaded already")
    crate.place = truck.name


@yard.perception
def crates(world: Yard) -> list[Crate]:
    return [crate for crate in world.crates if crate.place == "yard"]


@yard.perception(fixed=True)
def trucks(world: Yard) -> list[Truck]:
    return world.trucks


@yard.perception(fixed=True)
def cargo(world: Yard, thing: Crate | Truck) -> Cargo:
    return thing.cargo


@yard.perception
def weight(world: Yard, crate: Crate) -> float:
    return crate.weight


@yard.task
def sort(world: Yard) -> float:
    return sum(x.place == x.cargo.name.lower() for x in world.crates) / len(world.crates)
