"""Train the network on generated programs and their demos."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...dsl.derivations import Tokens
from ...dsl.grammar import Grammar
from ...files import StrPath
from ...skills.learning.networks import seeded, to_arrays
from ...skills.learning.training import Run, Schedule, Step, train
from ...weights import save_weights
from .config import KIND, NetworkConfig, Readings
from .model import Demo2Program

AUXILIARY_WEIGHT = 0.3
FULL_SETS = 0.75  # the share of steps with all the demos; the others have fewer


@dataclass(frozen=True, kw_only=True)
class Lessons:
    """A domain's examples. `draw(count, demos, rng)` gives programs, with so many demos of each."""

    grammar: Grammar
    draw: Callable[[int, int, Generator], tuple[Tokens, Readings]]
    demos: int
    changes: int
    features: int
    sizes: dict[str, int] = field(default_factory=dict)  # of the network, if not the usual ones
    batch: int = 64
    steps: int = 3000  # that are usually enough

    @property
    def config(self) -> NetworkConfig:
        tokens = tuple(self.grammar.tokens)
        return NetworkConfig(
            tokens=tokens, changes=self.changes, features=self.features, **self.sizes
        )


def train_network(
    lessons: Lessons, steps: int, seed: int = 0, output: StrPath | None = None, command: str = ""
) -> Demo2Program:
    with seeded(seed):
        model = Demo2Program(lessons.grammar, lessons.config)

    def losses(demos: int, rng: Generator) -> dict[str, Tensor]:
        programs, readings = lessons.draw(lessons.batch, demos, rng)
        vectors, (actions, perceptions) = model.summarizer(readings)
        program = -model.decoder.log_likelihood(vectors, programs).mean()
        return {"program": program, "actions": actions, "perceptions": perceptions}

    run = Run(kind=KIND, config=asdict(lessons.config), command=command, seed=seed)
    fit(model, losses, lessons.demos, steps, run, output)
    return model.eval()


def fit(
    model: nn.Module,
    losses: Callable[[int, Generator], dict[str, Tensor]],
    demos: int,
    steps: int,
    run: Run,
    output: StrPath | None,
) -> None:
    """`losses(demos, rng)` gives the main loss, and then the auxiliary ones."""
    halved = torch.cpu._is_avx512_bf16_supported()  # elsewhere it would be slower

    def learn(step: Step) -> dict[str, float]:
        shown = demos if step.rng.random() < FULL_SETS else int(step.rng.integers(demos)) + 1
        with torch.autocast("cpu", enabled=halved):
            found = losses(shown, step.rng)
        main, *auxiliary = found.values()
        step.descend(main + AUXILIARY_WEIGHT * sum(auxiliary))
        return {name: loss.item() for name, loss in found.items()}

    schedule = Schedule(steps=steps, learning_rate=6e-3, optimizer="muon", weight_decay=0.05)
    train(model, learn, schedule, run, output)
    if output is not None:  # half the size, and as good
        arrays = {name: array.astype(np.float16) for name, array in to_arrays(model).items()}
        save_weights(output, run.weights(arrays))
