"""The variational autoencoder of programs (LEAPS: Trivedi, Zhang, Sun and Lim, 2021)."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from ...dsl.derivations import PAD, Tokens
from ...dsl.grammar import Grammar
from ...errors import InputError
from ...files import StrPath
from ...skills.learning.networks import load_into
from ...weights import load_weights
from .decoder import MaskedDecoder

KIND = "program vae"
SHIPPED = Path(__file__).with_name("weights")


@dataclass(frozen=True, kw_only=True)
class VaeConfig:
    tokens: tuple[str, ...]  # of the grammar, in order
    observation_size: int
    labels: int  # of actions
    latent: int = 32
    embedding: int = 64
    hidden: int = 128
    policy_hidden: int = 64


class ProgramVae(nn.Module):
    def __init__(self, grammar: Grammar, config: VaeConfig) -> None:
        super().__init__()
        self.grammar, self.config = grammar, config
        self.token = nn.Embedding(len(config.tokens) + 1, config.embedding)
        self.reader = nn.LSTM(config.embedding, config.hidden)
        self.posterior = nn.Linear(config.hidden, 2 * config.latent)
        self.decoder = MaskedDecoder(grammar, config.latent, config.embedding, config.hidden)
        self.policy = _Policy(config)

    @staticmethod
    def load(grammar: Grammar, path: StrPath | None = None) -> "ProgramVae":
        """From `path`, or from the weights that ship for the grammar's vocabulary."""
        name = grammar.vocabulary.name
        if path is None and not (path := SHIPPED / f"{name}.safetensors").exists():
            raise InputError(f"no VAE ships for {name!r}; make one with `armlet train vae`")
        weights = load_weights(path, KIND)
        config = weights.config_as(VaeConfig)
        if config.tokens != tuple(grammar.tokens):
            raise InputError(f"{path}: this VAE is not for the vocabulary {name!r} as it is now")
        vae = ProgramVae(grammar, config)
        load_into(vae, weights)
        return vae.eval()

    def encode(self, programs: Tokens) -> tuple[Tensor, Tensor]:
        """The mean and the log of the variance of each program's vector."""
        tokens = torch.from_numpy(programs[:, : (programs != PAD).sum(axis=1).max()]).T
        # Read backwards, so that the tokens which are decoded first are the freshest.
        inputs, present = self.token(tokens.flip(0) + 1), tokens.flip(0)[..., None] != PAD
        outputs, _ = self.reader(inputs * present)
        mean, log_variance = self.posterior(outputs[-1]).chunk(2, dim=-1)
        return mean, log_variance


class _Policy(nn.Module):
    """Predicts a program's next action from its vector, what it can see and what it last did."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.sense = nn.Linear(config.latent + config.observation_size, config.policy_hidden)
        self.last_action = nn.Embedding(config.labels, config.policy_hidden)
        self.lstm = nn.LSTM(config.policy_hidden, config.policy_hidden, batch_first=True)
        self.head = nn.Linear(config.policy_hidden, config.labels)

    def forward(self, vectors: Tensor, observations: Tensor, labels: Tensor) -> Tensor:
        """Logits for `labels`, which are (programs, steps)."""
        vectors = vectors[:, None].expand(-1, labels.shape[1], -1)
        sensed = self.sense(torch.cat([vectors, observations], dim=-1))
        previous = nn.functional.pad(labels[:, :-1], (1, 0))
        return self.head(self.lstm(sensed + self.last_action(previous))[0])
