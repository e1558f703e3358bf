"""Train the tracker through time, and the scorer of supports and the weight of a color's vote."""

from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from ....envs.tabletop.cameras import YAW_LEVER
from ....envs.tabletop.support import supports
from ....files import StrPath
from ....weights import Weights
from ...perception import resting, tracking
from ...perception.learned import KIND, PALETTE
from ...perception.tracking import Sighting
from ..networks import mlp, seeded, to_arrays
from ..training import Run, Schedule, Step, train
from .films import BLOCKS, STEPS, Films, shoot

MOST_NOISE, MOST_MISSING, MOST_CONFUSION = 0.01, 0.3, 0.3
TAIL = 4.0  # degrees of freedom of the errors' distribution: a shove makes rare, large ones


@dataclass(frozen=True, kw_only=True)
class Recipe:
    films: int = 256
    layouts: int = 100  # frames of each film in which supports are learned
    clip_steps: int = 64
    batch: int = 384
    schedule: Schedule = field(default=Schedule(steps=900, learning_rate=1e-2, optimizer="muon"))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.motion = mlp([tracking.FEATURES, 32, 24, tracking.OUTPUTS])
        self.support = mlp([resting.FEATURES, 48, 48, 1])
        self.vote = nn.Parameter(torch.ones(()))


def train_perception(recipe: Recipe, seed: int, output: StrPath | None = None) -> Weights:
    rng = np.random.default_rng(seed)
    films = shoot(recipe.films, rng)
    layouts = _layouts(films, recipe.layouts * recipe.films, rng)
    with seeded(seed):
        model = Model()

    def learn(step: Step) -> dict[str, float]:
        tracking_loss, error = _track(model, *_clips(films, recipe, step.rng))
        rows = step.rng.integers(len(layouts[0]), size=4 * recipe.batch)
        features, ruled_out, labels = (part[rows] for part in layouts)
        scores = nn.functional.pad(model.support(features)[..., 0] + ruled_out, (0, 1))
        support_loss = nn.functional.cross_entropy(scores, labels)
        step.descend(tracking_loss + 5 * support_loss + _color_loss(model, recipe.batch, step.rng))
        return {"error_mm": 1000 * error.item(), "support_loss": support_loss.item()}

    options = f"--steps {recipe.schedule.steps} --films {recipe.films} --seed {seed}"
    command = f"armlet train perception {options}"
    run = Run(kind=KIND, config=asdict(recipe), command=command, seed=seed)
    train(model, learn, recipe.schedule, run, output)
    return run.weights(to_arrays(model))


def _clips(films: Films, recipe: Recipe, rng: np.random.Generator) -> tuple[Sighting, Tensor]:
    """Stretches of single blocks' tracks as cameras would see them, and the true poses."""
    count = recipe.batch
    film, block = rng.integers(len(films.scenes), size=count), rng.integers(BLOCKS, size=count)
    steps = (
        rng.integers(STEPS - recipe.clip_steps, size=count) + np.arange(recipe.clip_steps)[:, None]
    )
    # Most blocks only stand there, so the clips favour one that the hand holds.
    held = films.held[steps[-recipe.clip_steps // 3], film]
    block = np.where((held >= 0) & (rng.random(count) < 0.7), held, block)
    poses = tracking.in_metres(films.poses[steps, film, block])
    noise = np.broadcast_to(MOST_NOISE * rng.uniform(0.03, 1, (count, 1)), (*steps.shape, 1))
    seen = rng.random(noise.shape) >= rng.uniform(0, MOST_MISSING, (count, 1))
    seen[0] = True
    sizes = [films.scenes[f].objects[b].size for f, b in zip(film, block, strict=True)]
    frames = Sighting(
        pose=rng.normal(poses, noise),
        seen=seen,
        noise=noise,
        size=(edges := np.broadcast_to(np.array(sizes)[:, None], noise.shape)),
        height=edges,
        hand=tracking.in_metres(films.hand[steps, film]),
        opening=films.opening[steps, film, None],
        grip=films.grip[steps, film, None],
    )
    return Sighting(*map(_tensor, frames)), _tensor(poses)


def _track(model: Model, frames: Sighting, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The negative log-likelihood of the true poses, and the mean error of position."""
    first, *rest = map(Sighting._make, zip(*frames, strict=True))
    history = [tracking.first_tracks(first)]
    for frame in rest:
        history.append(tracking.advance(history[-1], frame, model.motion, torch))
    poses, variances = (torch.stack([tracks[k] for tracks in history]) for k in range(2))
    errors, variances = (
        tracking.difference(poses, truth, torch),
        variances + tracking.LEAST_SPREAD**2,
    )
    surprise = (TAIL + 1) * torch.log1p(errors.square() / (TAIL * variances)) + variances.log()
    return surprise.mean() / 2 + (errors.abs() / frames.noise).mean(), errors[..., :3].abs().mean()


def _layouts(films: Films, count: int, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """For each block in `count` frames: its candidates, those ruled out, and the true one."""
    examples = []
    for step, film in rng.integers((STEPS, len(films.scenes)), size=(count, 2)).tolist():
        scene, poses, held = (
            films.scenes[film],
            films.poses[step, film].copy(),
            films.held.item(step, film),
        )
        # Play alone leaves too few blocks at the edge of a pad, or heaped in a bin.
        strayed, near = rng.integers(BLOCKS), rng.integers(len(poses))
        if strayed not in (held, near):
            size, other = scene.objects[strayed].size, scene.objects[near]
            height = poses[near, 2] + other.size / 2 * (other.kind == "block") + size / 2
            rise = rng.choice([0, rng.normal(0, 0.008), rng.uniform(0, 0.08)])
            poses[strayed, :3] = (*rng.normal(poses[near, :2], other.size / 2.5), height + rise)
        truth = supports(scene.objects, poses[:, :3], held if held >= 0 else None)[:BLOCKS]
        spreads = np.zeros(len(poses))
        spreads[:BLOCKS] = rng.choice([0, 0.002, 0.006]) * rng.random(BLOCKS)
        estimate = rng.normal(poses, spreads[:, None] * (1, 1, 1, 1 / YAW_LEVER))
        hand = films.hand[step, film], films.opening.item(step, film), films.grip.item(step, film)
        labels = (truth[:, None] == resting.candidates(scene)).argmax(axis=1)
        examples.append((*resting.support_features(scene, estimate, spreads, *hand), labels))
    features, ruled_out, labels = map(np.concatenate, zip(*examples, strict=True))
    return _tensor(features), _tensor(ruled_out), torch.from_numpy(labels)


def _color_loss(model: Model, count: int, rng: np.random.Generator) -> Tensor:
    """The true color is the first; a confused detection gives any."""
    confusion = rng.uniform(0, MOST_CONFUSION, (count, 1))
    odds = confusion / PALETTE + (1 - confusion) * np.eye(PALETTE)[0]
    votes = rng.multinomial(rng.integers(1, 6, count), odds)
    return -(model.vote * _tensor(votes)).log_softmax(-1)[:, 0].mean()


def _tensor(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)
