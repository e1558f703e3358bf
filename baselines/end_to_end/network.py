"""The network: from an instruction's words and the states so far to the next move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...envs.tabletop import twin_rules as rules
from ...envs.tabletop.twin_rules import Cells
from ...envs.tabletop.vocabulary import TABLETOP
from ...skills.learning.networks import mlp
from .instructions import LEXICON
from .scenes import BLOCKS, CAST

PLACES = len(CAST) + 1  # the table is the last
STOP = len(BLOCKS)  # the choice after the blocks
PADDING = -100  # which `cross_entropy` leaves out
HEADS = 4
_FACTS = PLACES + len(BLOCKS) + 1  # of one block


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    width: int
    layers: int


class Network(nn.Module):
    """One LSTM reads the words and one the episode; attention layers then work on both.

    No position has an embedding of its own, so a long instruction holds no input that training
    did not. A word that names a block comes with that block's facts at the start.
    """

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        width = config.width
        self.word = nn.Embedding(len(LEXICON), width)
        self.named_block = nn.Linear(len(BLOCKS) * _FACTS, width)
        self.state = mlp([len(BLOCKS) * _FACTS, 2 * width, width])
        self.last_move = nn.Embedding(len(BLOCKS) + PLACES, width)
        self.reader = nn.LSTM(width, width, batch_first=True)
        self.memory = nn.LSTM(width, width, batch_first=True)
        self.layers = nn.ModuleList(_Attention(width) for _ in range(config.layers))
        self.choose = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, STOP + 1 + PLACES))
        for embedding in (self.word, self.last_move):
            nn.init.normal_(embedding.weight, std=0.4)

    def forward(self, words: Tensor, facts: Tensor, moves: Tensor) -> tuple[Tensor, Tensor]:
        """At each step, logits for the block to pick or `STOP`, and for its target.

        `words` is (tasks, words), `facts` (tasks, steps, blocks, facts), and `moves`, those
        between the steps, (tasks, steps - 1, 2). A covered block is never chosen.
        """
        mentions = words[..., None] == torch.arange(len(BLOCKS))
        named = (mentions[..., None] * facts[:, :1]).flatten(2)
        read = self.word(words.clamp(min=0)) + self.named_block(named)
        made = self.last_move(moves.clamp(min=0) + torch.tensor([0, len(BLOCKS)])).sum(2)
        seen = self.state(facts.flatten(2)) + functional.pad(made, (0, 0, 1, 0))
        x = torch.cat([read + self.reader(read)[0], seen + self.memory(seen)[0]], dim=1)
        mask, steps = _visible(words, facts.shape[1]), facts.shape[1]
        for index, layer in enumerate(self.layers, 1):
            x = layer(x, mask, steps if index == len(self.layers) else x.shape[1])
        blocks, targets = self.choose(x).split([STOP + 1, PLACES], dim=-1)
        return blocks - 1e4 * functional.pad(1 - facts[..., -1], (0, 1)), targets


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.project, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.think = nn.Sequential(nn.LayerNorm(width), mlp([width, 2 * width, width]))

    def forward(self, x: Tensor, mask: Tensor, kept: int) -> Tensor:
        """New values for the last `kept` positions of `x` (tasks, positions, width)."""
        heads = self.project(self.norm(x)).unflatten(-1, (3 * HEADS, -1)).transpose(1, 2)
        queries, keys, values = heads.chunk(3, dim=1)
        found = functional.scaled_dot_product_attention(
            queries[:, :, -kept:], keys, values, mask[:, None, -kept:]
        )
        x = x[:, -kept:] + self.out(found.transpose(1, 2).flatten(2))
        return x + self.think(x)


def _visible(words: Tensor, steps: int) -> Tensor:
    """(tasks, positions, positions): all see the words, and a step sees the steps up to itself."""
    times = torch.cat([torch.zeros(words.shape[1]), torch.arange(1, steps + 1)])
    real = functional.pad(words != PADDING, (0, steps), value=True)
    return (times[:, None] >= times) & real[:, None]


def facts_of(states: Cells) -> Tensor:
    """From twins' states (..., objects, columns) to (..., blocks, facts).

    They say what each block rests on or in, which block tops its stack, and whether it is clear.
    """
    flat = states.reshape(-1, *states.shape[-2:])
    tops = rules.tabulate(flat, TABLETOP.index["top"])[:, :STOP]
    supports = flat[:, :STOP, rules.SUPPORT, None] % PLACES
    blocks = np.arange(STOP)
    parts = supports == np.arange(PLACES), tops == blocks, tops == blocks[:, None]
    facts = torch.from_numpy(np.concatenate(parts, axis=-1)).float()
    return facts.reshape(*states.shape[:-2], STOP, _FACTS)


def padded(rows: Sequence[Tensor], value: int = PADDING) -> Tensor:
    return nn.utils.rnn.pad_sequence(list(rows), batch_first=True, padding_value=value)
