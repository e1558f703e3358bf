"""The trained network in numpy, so that a synthesis needs no torch. `model` explains its parts."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np

from ...dsl.derivations import PAD, ROOT, Tokens
from ...dsl.grammar import MAX_TOKENS, Grammar
from ...dsl.pieces import Role
from ...errors import InputError
from ...files import StrPath
from ...weights import Weights, load_weights
from .config import KIND, SHIPPED, NetworkConfig

Array = np.ndarray
State = tuple[Array, Array]  # an LSTM's output and cell


class Proposals(NamedTuple):
    programs: Tokens  # the likeliest first
    log_odds: Array


class Proposer:
    def __init__(self, grammar: Grammar, weights: Weights, features: int) -> None:
        self.grammar, self.config = grammar, weights.config_as(NetworkConfig)
        name = grammar.vocabulary.name
        if (self.config.tokens, self.config.features) != (tuple(grammar.tokens), features):
            raise InputError(f"{weights.source}: this network is not for {name!r} as it is now")
        self._arrays = {key: array.astype(np.float32) for key, array in weights.arrays.items()}
        self._roles = np.array([get_args(Role).index(symbol.role) for symbol in grammar.symbols])
        self._barred = np.where(grammar.tables.shortest > MAX_TOKENS, np.float32(-np.inf), 0)
        try:
            self.propose([np.zeros((1, self.config.features))], 1)
        except (LookupError, ValueError) as error:
            raise InputError(f"{weights.source}: its arrays do not fit: {error}") from error

    @staticmethod
    def load(grammar: Grammar, path: StrPath | None, features: int) -> "Proposer":
        """From `path`, or from the weights that ship for the grammar's vocabulary."""
        if path is None:
            return _shipped(grammar, features)
        return Proposer(grammar, load_weights(path, KIND), features)

    def propose(self, demos: Sequence[Array], count: int, floor: float = -np.inf) -> Proposals:
        """A beam search for programs with log odds above `floor`. A demo is (rows, features)."""
        tables, vector = self.grammar.tables, self.summarize(demos)
        hint = self._linear("decoder.hint", vector)
        output, cell = np.split(self._linear("decoder.first_state", vector)[None], 2, axis=1)
        state, scores, tokens = (np.tanh(output), cell), np.zeros(1, np.float32), np.full(1, PAD)
        programs, pending = (
            np.full((1, MAX_TOKENS), PAD),
            np.full((1, MAX_TOKENS * tables.holes.shape[2]), ROOT, np.int16),
        )
        depths, done = np.ones(1, np.int64), Proposals(programs[:0], scores[:0])
        for at in range(MAX_TOKENS):
            symbols = pending[np.arange(len(depths)), depths - 1]
            inputs = self._arrays["decoder.token.weight"][tokens + 1] + hint
            inputs += self._arrays["decoder.role.weight"][self._roles[symbols]]
            state = self._step("decoder.lstm", inputs, state)
            logits = self._linear("decoder.head", state[0]) + self._barred[symbols]
            logits -= logits.max(axis=1, keepdims=True)
            totals = logits + (scores - np.log(np.exp(logits).sum(axis=1)))[:, None]
            rows, tokens = np.nonzero(totals > floor)
            best = np.argsort(-totals[rows, tokens], kind="stable")[:count]
            rows, tokens = rows[best], tokens[best]
            programs, pending, scores = programs[rows], pending[rows], totals[rows, tokens]
            programs[:, at], depths = tokens, depths[rows] + tables.arity[tokens] - 1
            holes = tables.holes[symbols[rows], tokens]
            which, place = np.nonzero(holes != PAD)
            pending[which, depths[which] - 1 - place] = holes[which, place]

            if not (going := depths > 0).all():
                odds = np.concatenate([done.log_odds, scores[~going]])
                best = np.argsort(-odds, kind="stable")[:count]
                done = Proposals(
                    np.concatenate([done.programs, programs[~going]])[best], odds[best]
                )
                floor = done.log_odds[-1] if len(best) == count else floor
            if not going.any():
                break
            programs, pending, depths = programs[going], pending[going], depths[going]
            scores, tokens, rows = scores[going], tokens[going], rows[going]
            state = state[0][rows], state[1][rows]
        return done

    def summarize(self, demos: Sequence[Array]) -> Array:
        lengths, each = np.array([len(demo) for demo in demos]), np.arange(len(demos))
        rows = np.zeros((lengths.max(), len(demos), self.config.features), np.float32)
        for index, demo in enumerate(demos):
            rows[: len(demo), index] = demo
        times = np.arange(len(rows))[:, None]
        present = (times < lengths)[..., None].astype(np.float32)
        sensed = self._mlp("summarizer.sense", rows)
        read = self._run("summarizer.reader", sensed)
        ends = read[lengths - 1, each]
        meanwhile = (read * present).sum(axis=1) / present.sum(axis=1)
        context = np.hstack([meanwhile, np.broadcast_to(ends.mean(axis=0), meanwhile.shape)])
        told = sensed + read + self._linear("summarizer.context", context)[:, None]
        reviewed = self._run("summarizer.reviewer", told[(lengths - 1 - times).clip(0), each])
        vectors = np.hstack([ends, reviewed[lengths - 1, each]])
        one, other = np.split(self._linear("summarizer.pair", vectors), 2, axis=1)
        relations = np.maximum(one[:, None] + other, 0).mean(axis=(0, 1))
        pooled = np.hstack([vectors.mean(axis=0), vectors.max(axis=0), relations])
        summary = self._mlp("summarizer.summary", pooled)
        scale, shift = (self._arrays[f"summarizer.norm.{name}"] for name in ("weight", "bias"))
        return (summary - summary.mean()) / np.sqrt(summary.var() + 1e-5) * scale + shift

    def _linear(self, name: str, x: Array) -> Array:
        return x @ self._arrays[f"{name}.weight"].T + self._arrays[f"{name}.bias"]

    def _mlp(self, name: str, x: Array) -> Array:
        x = self._linear(f"{name}.0", x)
        return self._linear(f"{name}.2", x * _sigmoid(x))

    def _run(self, name: str, inputs: Array) -> Array:
        state = (np.zeros_like(inputs[0]), np.zeros_like(inputs[0]))
        return np.stack([(state := self._step(name, x, state))[0] for x in inputs])

    def _step(self, name: str, x: Array, state: State) -> State:
        arrays, size = self._arrays, state[0].shape[1]
        gates = x @ arrays[f"{name}.weight_ih_l0"].T + state[0] @ arrays[f"{name}.weight_hh_l0"].T
        gates += arrays[f"{name}.bias_ih_l0"] + arrays[f"{name}.bias_hh_l0"]
        enter, keep, news, leave = (gates[:, n * size : (n + 1) * size] for n in range(4))
        cell = _sigmoid(keep) * state[1] + _sigmoid(enter) * np.tanh(news)
        return _sigmoid(leave) * np.tanh(cell), cell


@lru_cache(maxsize=4)
def _shipped(grammar: Grammar, features: int) -> Proposer:
    name = grammar.vocabulary.name
    if not (path := SHIPPED / f"{name}.safetensors").exists():
        raise InputError(f"no network ships for {name!r}; make one: `armlet train demo2program`")
    return Proposer(grammar, load_weights(path, KIND), features)


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)
