"""Train and load the small problems' models by name."""

from dataclasses import dataclass, replace
from pathlib import Path

from ....errors import InputError, suggest
from ....files import StrPath
from ....weights import load_weights
from ..meta_training import Recipe, meta_train, model_from
from ..methods import Method
from ..mmaml import MetaModel
from .images import Images
from .navigation import Navigation
from .regression import Regression

PROBLEMS = {"regression": Regression, "navigation": Navigation, "images": Images}
TRAINED = Path(__file__).parent.parent / "trained"


@dataclass(frozen=True)
class Experiment:
    """One method on one problem, with this many of its modes."""

    name: str
    modes: int
    method: Method = Method.MMAML

    def __post_init__(self) -> None:
        if self.name not in PROBLEMS:
            raise InputError(f"unknown problem {self.name!r}; {suggest(self.name, PROBLEMS)}")
        if not 1 <= self.modes <= (most := PROBLEMS[self.name].most_modes):
            raise InputError(f"{self.name} has from 1 to {most} modes, not {self.modes}")

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.method}-{self.modes}.safetensors"

    def problem(self) -> Regression | Navigation | Images:
        return PROBLEMS[self.name](self.modes)

    def train(
        self, seed: int, steps: int | None = None, output: StrPath | None = None
    ) -> MetaModel:
        """By the problem's recipe, whose number of `steps` can be changed."""
        problem = self.problem()
        recipe = problem.recipe(self.method)
        if steps is not None:
            recipe = replace(recipe, schedule=replace(recipe.schedule, steps=steps))
        command = (
            f"armlet train meta {self.name} --modes {self.modes} --method {self.method} "
            f"--steps {recipe.schedule.steps} --seed {seed}"
        )
        return meta_train(problem, recipe, seed=seed, command=command, output=output)

    def shipped_path(self) -> Path:
        if not (TRAINED / self.file_name).is_file():
            shipped = sorted(path.stem for path in TRAINED.glob(f"{self.name}-*.safetensors"))
            raise InputError(
                f"no weights ship for {self.method} on {self.name} with {self.modes} modes; "
                f"train them with `armlet train meta`. These ship: {', '.join(shipped)}"
            )
        return TRAINED / self.file_name


def load_experiment(path: StrPath) -> tuple[Experiment, MetaModel]:
    """The model in a file that `Experiment.train` wrote, and what it was trained for."""
    weights = load_weights(path)
    names = {problem.kind: name for name, problem in PROBLEMS.items()}
    if weights.kind not in names:
        raise InputError(f"{path}: these are {weights.kind!r} weights, not `armlet train meta`'s")
    config = weights.config_as(Recipe).model
    return Experiment(names[weights.kind], config.modes, config.method), model_from(weights)


def find_weights(source: str, modes: int | None) -> Path:
    """The shipped MMAML weights if `source` names a problem, or else the file that it names."""
    if source in PROBLEMS:
        return Experiment(source, 2 if modes is None else modes).shipped_path()
    if not Path(source).exists():
        raise InputError(f"{source}: no such weights file or problem; {suggest(source, PROBLEMS)}")
    if modes is not None:
        raise InputError(f"{source}: a weights file has its own modes; leave out --modes")
    return Path(source)
