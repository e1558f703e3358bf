"""Look into the latent space: a map of it, and the programs on a line through it."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from ...dsl.derivations import PAD
from ...dsl.program import Program
from ...dsl.recognition import tokens_of
from ...errors import InputError, import_extra
from ...files import StrPath, atomic_path
from .training import draw_corpus
from .vae import ProgramVae

_DRAWS, _MOST_POINTS, _MOST_LABELS = 30_000, 4000, 8


@dataclass(frozen=True)
class Stop:
    """Where the decoded program changes, on a line through the space."""

    share: float  # of the way
    vector: np.ndarray
    program: Program


@torch.no_grad()
def between(vae: ProgramVae, first: Program, last: Program, points: int = 201) -> list[Stop]:
    ends, _ = vae.encode(np.stack([tokens_of(end, vae.grammar) for end in (first, last)]))
    shares = torch.linspace(0, 1, points)
    vectors = torch.lerp(ends[0], ends[1], shares[:, None])
    decoded = vae.decoder.decode(vectors)
    runs = itertools.groupby(range(points), key=lambda index: decoded[index].tobytes())
    changes = (next(indices) for _, indices in runs)
    return [
        Stop(shares[at].item(), vectors[at].numpy(), vae.grammar.program(decoded[at]))
        for at in changes
    ]


@torch.no_grad()
def plot_space(vae: ProgramVae, path: StrPath, rng: Generator, line: list[Stop]) -> None:
    """Draw random programs, by their first statement and by their length, and the `line`."""
    figure = import_extra("matplotlib.figure", "plot").Figure((12, 5.5), layout="constrained")
    if Path(path).suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path}: give a file name that ends in .png, .svg or .pdf")
    corpus = rng.permutation(draw_corpus(vae.grammar, _DRAWS, rng))[:_MOST_POINTS]
    vectors, lengths = vae.encode(corpus)[0].numpy(), (corpus != PAD).sum(axis=1)
    plane = _separating_plane(vectors, [corpus[:, 0], lengths])
    x, y = (vectors @ plane).T
    by_opening, by_length = figure.subplots(1, 2, sharex=True, sharey=True)
    for token in np.argsort(-np.bincount(corpus[:, 0]))[:_MOST_LABELS]:
        if (chosen := corpus[:, 0] == token).any():
            by_opening.scatter(x[chosen], y[chosen], s=6, label=list(vae.grammar.tokens)[token])
    by_opening.legend(title="first statement", markerscale=3)
    figure.colorbar(by_length.scatter(x, y, c=lengths, s=6), label="tokens")
    if line:
        by_length.plot(*(np.stack([stop.vector for stop in line]) @ plane).T, "o-", color="crimson")
    figure.suptitle(f"The latent space of {vae.grammar.vocabulary.name} programs")
    with atomic_path(path) as scratch:
        figure.savefig(scratch)


def _separating_plane(vectors: np.ndarray, groupings: list[np.ndarray]) -> np.ndarray:
    """The two directions in which groups differ most. The space itself is as wide every way."""
    means = [vectors[groups == group].mean(axis=0) for groups in groupings for group in groups]
    return np.linalg.svd(means - vectors.mean(axis=0), full_matrices=False).Vh[:2].T
