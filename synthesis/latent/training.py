"""Train the VAE on random programs of a vocabulary. No task or reward has any part in it."""

from dataclasses import asdict, dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...dsl.derivations import PAD, Tokens
from ...dsl.grammar import MAX_TOKENS, Grammar
from ...files import StrPath
from ...skills.learning.networks import seeded
from ...skills.learning.training import Run, Schedule, Step, train
from .chance import STOP, ChanceWorlds, Labels
from .vae import KIND, ProgramVae, VaeConfig

_CHUNK = 10_000  # programs run at once
_LONG_RUN = 16  # actions; a policy keeps acting, so programs that stop sooner are thinned out


@dataclass(frozen=True, kw_only=True)
class VaeTraining:
    steps: int = 8000
    batch: int = 128
    draws_per_step: int = 300  # random programs that the corpus is sifted from
    learning_rate: float = 4e-3
    kl_weight: float = 0.2
    policy_weight: float = 0.3
    behaviour_weight: float = 1.0
    behaviour_batch: int = 32
    horizon: int = 10  # actions of a run that the two behaviour losses look at


def draw_corpus(grammar: Grammar, draws: int, rng: Generator) -> Tokens:
    """Random programs, shortest first: none with dead code, and only one for each behaviour."""
    worlds = ChanceWorlds.draw(grammar.vocabulary, 16, 48, rng)
    salt = rng.integers(1 << 62, size=worlds.answers.shape[:2])
    kept, behaviours = [], []
    for done in range(0, draws, _CHUNK):
        count = min(_CHUNK, draws - done)
        programs = grammar.sample(count, rng, rng.integers(MAX_TOKENS // 4, MAX_TOKENS, count))
        labels, lively = worlds.run(grammar.compile(programs))
        lively &= rng.random(count) * _LONG_RUN < (labels != STOP).sum(axis=2).mean(axis=1)
        kept.append(programs[lively].astype(np.int16))
        behaviours.append((labels[lively] * salt).sum(axis=(1, 2)))
    programs = np.concatenate(kept)
    by_length = np.argsort((programs != PAD).sum(axis=1), kind="stable")
    _, first = np.unique(np.concatenate(behaviours)[by_length], return_index=True)
    return programs[by_length[np.sort(first)]].astype(np.int64)


def train_vae(
    grammar: Grammar,
    settings: VaeTraining,
    seed: int = 0,
    output: StrPath | None = None,
    command: str = "",
) -> ProgramVae:
    rng = np.random.default_rng(seed)
    corpus = draw_corpus(grammar, settings.steps * settings.draws_per_step, rng)
    example = ChanceWorlds.draw(grammar.vocabulary, 1, 1, rng)
    config = VaeConfig(
        tokens=tuple(grammar.tokens),
        observation_size=example.observations().shape[-1],
        labels=example.labels,
    )
    with seeded(seed):
        vae = ProgramVae(grammar, config)

    def learn(step: Step) -> dict[str, float]:
        # Programs of about one length waste no time on padding.
        near = step.rng.integers(len(corpus)) + step.rng.integers(
            len(corpus) // 10 + 1, size=settings.batch
        )
        losses = _losses(vae, corpus[near % len(corpus)], settings, step.rng)
        warmth = min(1.0, 4 * step.index / settings.steps)  # or the decoder ignores its vector
        step.descend(
            losses["reconstruction"]
            + warmth * settings.kl_weight * losses["kl"]
            + settings.policy_weight * losses["policy"]
            + warmth * settings.behaviour_weight * losses.pop("reinforce")
        )
        return {name: loss.item() for name, loss in losses.items()}

    described = asdict(config) | {"training": asdict(settings)}
    run = Run(kind=KIND, config=described, command=command, seed=seed)
    schedule = Schedule(steps=settings.steps, learning_rate=settings.learning_rate)
    train(vae, learn, schedule, run, output)
    return vae.eval()


def agreement(one: Labels, other: Labels) -> np.ndarray:
    """For each program, the share of its runs that comes before the first difference."""
    busy = (one != STOP) | (other != STOP)
    alike = np.logical_and.accumulate(one == other, axis=-1)
    return ((alike & busy).sum(axis=(1, 2)) + 1e-6) / (busy.sum(axis=(1, 2)) + 1e-6)


def _losses(
    vae: ProgramVae, programs: Tokens, settings: VaeTraining, rng: Generator
) -> dict[str, Tensor]:
    grammar, few = vae.grammar, settings.behaviour_batch
    mean, log_variance = vae.encode(programs)
    vectors = mean + (log_variance / 2).exp() * torch.randn_like(mean)
    worlds = ChanceWorlds.draw(grammar.vocabulary, 8, settings.horizon, rng)
    labels, _ = worlds.run(grammar.compile(programs))

    # REINFORCE, on two decodings of each vector: each is the other's baseline.
    twice = vectors[: few // 2].repeat(2, 1)
    decoded = vae.decoder.decode(twice, temperature=1.0)
    originals = np.tile(labels[: few // 2], (2, 1, 1))
    reward = torch.from_numpy(agreement(worlds.run(grammar.compile(decoded))[0], originals))
    advantage = (reward - reward.roll(len(reward) // 2)).float()
    return {
        "reconstruction": -vae.decoder.log_likelihood(vectors, programs).mean(),
        "kl": (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2,
        "policy": _policy_loss(vae, vectors, worlds, labels, rng),
        "reinforce": -(advantage * vae.decoder.log_likelihood(twice, decoded)).mean(),
        "agreement": reward.mean(),
    }


def _policy_loss(
    vae: ProgramVae, vectors: Tensor, worlds: ChanceWorlds, labels: Labels, rng: Generator
) -> Tensor:
    """The cross-entropy of one run of each program, up to and with its STOP."""
    world = rng.integers(labels.shape[1], size=len(labels))
    actions = torch.from_numpy(labels[np.arange(len(labels)), world]).long()
    logits = vae.policy(vectors, torch.from_numpy(worlds.observations()[world]), actions)
    running = nn.functional.pad(actions[:, :-1] != STOP, (1, 0), value=True)
    entropy = nn.functional.cross_entropy(logits.transpose(1, 2), actions, reduction="none")
    return (entropy * running).sum(1).mean()
