"""The baseline without a program: the same summary of the demos drives a recurrent policy."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ..files import StrPath
from ..skills.learning.networks import load_into, seeded
from ..skills.learning.training import Run
from ..synthesis.neural.config import NetworkConfig, Readings
from ..synthesis.neural.model import Summarizer
from ..synthesis.neural.training import Lessons, fit
from ..weights import load_weights

KIND = "imitator"
SHIPPED = Path(__file__).with_name("imitator.safetensors")
FURTHER_RUNS = 3  # of each program, that the policy learns from


class Imitator(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.summarizer, self.changes = Summarizer(config), config.changes
        self.sense = nn.Linear(config.features, config.embedding)
        self.hint = nn.Linear(config.vector, config.embedding)
        self.first_state = nn.Linear(config.vector, 2 * config.hidden)
        self.lstm = nn.LSTM(config.embedding, config.hidden, batch_first=True)
        self.head = nn.Linear(config.hidden, config.changes + 1)  # the last is to stop

    @staticmethod
    def load() -> "Imitator":
        weights = load_weights(SHIPPED, KIND)
        imitator = Imitator(weights.config_as(NetworkConfig))
        load_into(imitator, weights)
        return imitator.eval()

    def forward(self, readings: Readings, seen: int) -> tuple[Tensor, Tensor, Tensor]:
        """For the demos after the first `seen`: the logits, the true actions (or -1 past the end),
        and the auxiliary losses. It is shown the true past, which is its own until it errs."""
        shown = Readings(readings.rows[:, :seen], readings.lengths[:, :seen])
        vectors, auxiliary = self.summarizer(shown)
        lengths = torch.from_numpy(readings.lengths[:, seen:])
        rows = torch.from_numpy(readings.rows[:, seen:, : lengths.max()]).flatten(0, 1)
        vectors = vectors.repeat_interleave(lengths.shape[1], dim=0)
        actions, answers = rows[..., : self.changes], rows[..., self.changes :]
        previous = nn.functional.pad(actions[:, :-1], (0, 0, 1, 0))
        inputs = self.sense(torch.cat([previous, answers], dim=-1)) + self.hint(vectors)[:, None]
        output, cell = self.first_state(vectors)[None].chunk(2, dim=-1)
        logits = self.head(self.lstm(inputs, (output.tanh(), cell.contiguous()))[0])
        labels = torch.where(actions.any(-1), actions.argmax(-1), self.changes)
        labels[torch.arange(rows.shape[1]) >= lengths.reshape(-1, 1)] = -1
        return logits.float(), labels, auxiliary

    @torch.no_grad()
    def repeats(self, readings: Readings, seen: int) -> np.ndarray:
        """For each set, whether it acts exactly as in all the demos after the first `seen`."""
        logits, labels, _ = self(readings, seen)
        right = (logits.argmax(-1) == labels) | (labels < 0)
        return right.reshape(len(readings.rows), -1).all(1).numpy()


def train_imitator(
    lessons: Lessons, steps: int, seed: int = 0, output: StrPath | None = None, command: str = ""
) -> Imitator:
    with seeded(seed):
        model = Imitator(lessons.config)

    def losses(demos: int, rng: Generator) -> dict[str, Tensor]:
        _, readings = lessons.draw(lessons.batch, demos + FURTHER_RUNS, rng)
        logits, labels, (actions, perceptions) = model(readings, demos)
        total = nn.functional.cross_entropy(logits.mT, labels, ignore_index=-1, reduction="sum")
        return {"policy": total / lessons.batch, "actions": actions, "perceptions": perceptions}

    run = Run(kind=KIND, config=asdict(lessons.config), command=command, seed=seed)
    fit(model, losses, lessons.demos, steps, run, output)
    return model.eval()
