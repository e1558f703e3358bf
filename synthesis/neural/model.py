"""The demo2program network (Sun, Noh, Somasundaram and Lim, 2018), for training.

`proposer` runs the same network in numpy.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ...dsl.grammar import Grammar
from ...skills.learning.networks import mlp
from ..latent.decoder import MaskedDecoder
from .config import NetworkConfig, Readings

_GROUPS = 3  # of sets with demos of about one length, which waste little time on padding


class Summarizer(nn.Module):
    """From a set of demos to one vector."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width, self.changes = config.width, config.changes
        self.sense = mlp([config.features, 2 * width, width])
        self.reader = nn.LSTM(width, width)
        self.context = nn.Linear(2 * width, width)
        self.reviewer = nn.LSTM(width, width)
        self.pair = nn.Linear(2 * width, 4 * width)
        self.summary = mlp([6 * width, config.vector, config.vector])
        self.norm = nn.LayerNorm(config.vector)
        self.recall = nn.Linear(config.vector, width)
        self.next_action = nn.Linear(width, config.changes)
        self.next_perception = nn.Linear(width, config.features - config.changes)

    def forward(self, readings: Readings) -> tuple[Tensor, Tensor]:
        """Each set's vector, and the auxiliary heads' two losses."""
        order = readings.lengths.max(axis=1).argsort()
        groups = np.array_split(order, min(_GROUPS, len(order)))
        vectors, losses = zip(*(self._encode(readings.select(g)) for g in groups), strict=True)
        return torch.cat(vectors)[order.argsort()], torch.stack(losses).sum(0) / len(order)

    def _encode(self, readings: Readings) -> tuple[Tensor, Tensor]:
        rows = torch.from_numpy(readings.rows).permute(2, 0, 1, 3).contiguous()
        lengths, times = torch.from_numpy(readings.lengths), torch.arange(len(rows))[:, None, None]
        present = (times < lengths)[..., None]
        sensed = self.sense(rows)
        read = _run(self.reader, sensed)
        ends = _at(read, lengths[None] - 1)[0]

        # The second pass goes backwards, and is told how the demos end and what they do meanwhile.
        meanwhile = (read * present).sum(2) / present.sum(2).clamp(min=1)
        context = self.context(torch.cat([meanwhile, ends.mean(1).expand_as(meanwhile)], dim=-1))
        backwards = _at(sensed + read + context[:, :, None], (lengths - 1 - times).clamp(min=0))
        demos = torch.cat([ends, _at(_run(self.reviewer, backwards), lengths[None] - 1)[0]], dim=-1)

        one, other = self.pair(demos).chunk(2, dim=-1)
        relations = (one[:, :, None] + other[:, None]).relu().mean((1, 2))
        pooled = torch.cat([demos.mean(1), demos.amax(1), relations], dim=-1)
        vectors = self.norm(self.summary(pooled))

        # The auxiliary heads foresee each row of one demo, from its earlier rows and the vector.
        state = nn.functional.silu(read[:-1, :, 0] + self.recall(vectors))
        logits = torch.cat([self.next_action(state), self.next_perception(state)], dim=-1)
        errors = present[1:, :, 0] * nn.functional.binary_cross_entropy_with_logits(
            logits.float(), rows[1:, :, 0].clamp(max=1), reduction="none"
        )
        losses = errors[..., : self.changes].mean(-1), errors[..., self.changes :].mean(-1)
        return vectors, torch.stack(losses).sum((1, 2))


class Demo2Program(nn.Module):
    def __init__(self, grammar: Grammar, config: NetworkConfig) -> None:
        super().__init__()
        self.summarizer = Summarizer(config)
        self.decoder = MaskedDecoder(grammar, config.vector, config.embedding, config.hidden)


def _run(lstm: nn.LSTM, inputs: Tensor) -> Tensor:
    """Over the first axis of (rows, sets, demos, width)."""
    return lstm(inputs.flatten(1, 2))[0].unflatten(1, inputs.shape[1:3])


def _at(values: Tensor, times: Tensor) -> Tensor:
    """Each demo's `values` at its own `times`, which are (any, sets, demos)."""
    demos = torch.arange(times[0].numel()).view_as(times[0])
    places = (times * demos.numel() + demos).flatten()
    return values.flatten(0, 2).index_select(0, places).unflatten(0, times.shape)
