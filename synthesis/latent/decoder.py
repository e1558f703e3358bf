"""A recurrent decoder from vectors to programs, masked by the grammar so that each one is valid."""

from typing import get_args

import numpy as np
import torch
from torch import Tensor, nn

from ...dsl.derivations import PAD, ROOT, Cells, Tables, Tokens, open_holes, symbols_of
from ...dsl.grammar import MAX_TOKENS, Grammar
from ...dsl.pieces import Role
from ...jit import jit

_ROLES = get_args(Role)
_BARRED = -1e9  # the logit of a token that cannot stand here


class MaskedDecoder(nn.Module):
    """At each step it sees the vector, the last token, and the role of the hole to fill."""

    def __init__(self, grammar: Grammar, vector_size: int, embedding: int, hidden: int) -> None:
        super().__init__()
        self.tables = grammar.tables
        self._roles = torch.tensor([_ROLES.index(symbol.role) for symbol in grammar.symbols])
        self._shortest = torch.from_numpy(grammar.tables.shortest)
        self.token = nn.Embedding(len(grammar.tokens) + 1, embedding)  # PAD + 1 starts a program
        self.role = nn.Embedding(len(_ROLES), embedding)
        self.hint = nn.Linear(vector_size, embedding)
        self.first_state = nn.Linear(vector_size, 2 * hidden)
        self.lstm = nn.LSTM(embedding, hidden)
        self.head = nn.Linear(hidden, len(grammar.tokens))

    def log_likelihood(self, vectors: Tensor, programs: Tokens) -> Tensor:
        """Of each program, given its vector."""
        programs = np.ascontiguousarray(programs[:, : (programs != PAD).sum(axis=1).max()])
        symbols = torch.from_numpy(symbols_of(self.tables, programs)).T
        tokens = torch.from_numpy(programs).T
        previous = nn.functional.pad(tokens[:-1], (0, 0, 1, 0), value=PAD)
        logits, _ = self._logits(self.hint(vectors), previous, symbols, self._begin(vectors))
        logits = logits.float().masked_fill(self._shortest[symbols] > MAX_TOKENS, _BARRED)
        chosen = logits.log_softmax(-1).gather(2, tokens.clamp(min=0)[..., None])[..., 0]
        return chosen.masked_fill(tokens == PAD, 0).sum(0)

    @torch.no_grad()
    def decode(self, vectors: Tensor, temperature: float = 0.0) -> Tokens:
        """A program for each vector, of the likeliest tokens or of ones drawn at `temperature`."""
        count = len(vectors)
        programs = np.full((count, MAX_TOKENS), PAD)
        pending = np.full((count, MAX_TOKENS), ROOT)
        counters = np.tile([1, MAX_TOKENS - self.tables.least[ROOT]], (count, 1))
        rows, tokens, symbols = np.arange(count), np.full(count, PAD), np.full(count, ROOT)
        rooms, hints, state = np.full(count, MAX_TOKENS), self.hint(vectors), self._begin(vectors)
        for at in range(MAX_TOKENS):
            holes = torch.from_numpy(symbols)
            logits, state = self._logits(hints, torch.from_numpy(tokens)[None], holes[None], state)
            if temperature:
                logits -= temperature * torch.empty_like(logits).exponential_().log()
            fits = self.tables.shortest[symbols] <= rooms[:, None]
            programs[rows, at] = tokens = np.where(fits, logits[0].numpy(), _BARRED).argmax(axis=1)
            symbols, rooms = _advance(self.tables, rows, tokens, pending, counters)
            if (going := symbols != PAD).all():
                continue
            if not going.any():
                break
            rows, tokens, symbols, rooms = rows[going], tokens[going], symbols[going], rooms[going]
            kept = torch.from_numpy(np.flatnonzero(going))
            hints = hints.index_select(0, kept)
            state = state[0].index_select(1, kept), state[1].index_select(1, kept)
        return programs

    def _begin(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        output, cell = self.first_state(vectors)[None].chunk(2, dim=-1)
        return output.tanh(), cell.contiguous()

    def _logits(
        self, hints: Tensor, previous: Tensor, symbols: Tensor, state: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        inputs = self.token(previous + 1) + self.role(self._roles[symbols]) + hints
        outputs, state = self.lstm(inputs, state)
        return self.head(outputs), state


@jit
def _advance(
    tables: Tables, rows: Cells, tokens: Tokens, pending: Cells, counters: Cells
) -> tuple[Cells, Cells]:
    """Add a token to each of `rows`. Gives their next holes (PAD if none), and the room in them.

    A row of `counters` has the number of pending holes, and the tokens to spare.
    """
    symbols, rooms = np.full(len(rows), PAD), np.zeros(len(rows), np.int64)
    for index, row in enumerate(rows):
        depth, more = open_holes(tables, tokens[index], pending[row], counters[row, 0])
        counters[row, 0] = depth
        counters[row, 1] -= more + 1
        if depth:
            symbols[index] = pending[row, depth - 1]
            rooms[index] = counters[row, 1] + tables.least[symbols[index]]
    return symbols, rooms
