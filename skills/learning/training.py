"""The one training loop: optimizers, progress, a learning curve, checkpoints and exact resumption.

with seeded(seed):
    model = mlp([1, 64, 1])

def fit(step: Step) -> dict[str, float]:
    x = torch.from_numpy(step.rng.uniform(-3, 3, (128, 1))).float()
    return {"loss": step.descend((model(x) - x.sin()).square().mean())}

run = Run(kind="sine", config={"width": 64}, command="armlet train sine", seed=seed)
train(model, fit, Schedule(steps=2000), run, output="sine.safetensors")
"""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import InputError, JobError
from ...files import StrPath, write_text
from ...progress import progress
from ...weights import Weights, load_weights, save_weights
from .devices import on_chosen_device, seed_generators
from .networks import load_into, seeded, to_arrays

CHECKPOINT_PERIOD_S = 20.0
CURVE_ROWS = 200
MUON_MIN_WIDTH = 8  # thinner matrices are first or last layers, which do better with Adam

Curve = dict[str, list[float]]  # each metric's value at every step


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A learning rate that rises linearly and then falls to zero along a cosine.

    "muon" uses Muon for the weights of linear layers, and AdamW for the rest. A step costs a few
    milliseconds more, and small networks often need several times fewer.
    """

    steps: int
    learning_rate: float = 3e-3
    optimizer: Literal["adamw", "muon"] = "adamw"
    warmup: float = 0.03  # a share of the steps
    weight_decay: float = 0.0
    max_gradient_norm: float = 1.0

    def __post_init__(self) -> None:
        for name in ("steps", "learning_rate", "max_gradient_norm"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} must be above 0, got {getattr(self, name)}")

    def rate(self, index: int) -> float:
        rise = min(1.0, (index + 1) / max(1.0, self.warmup * self.steps))
        return self.learning_rate * rise * (1 + math.cos(math.pi * index / self.steps)) / 2


@dataclass(frozen=True, kw_only=True)
class Run:
    """What a run's weights file records. `config` must hold all that shapes the result."""

    kind: str
    config: Mapping[str, Any]
    command: str
    seed: int

    def weights(self, arrays: Mapping[str, np.ndarray]) -> Weights:
        return Weights(arrays=arrays, **vars(self))


@dataclass(frozen=True)
class Step:
    """What the loop hands to a learner at each step."""

    index: int
    rng: np.random.Generator
    descend: Callable[[Tensor], float]  # one update down a loss, whose value it returns


def train(
    model: nn.Module,
    learn: Callable[[Step], Mapping[str, float]],
    schedule: Schedule,
    run: Run,
    output: StrPath | None = None,
    checkpoint_period_s: float = CHECKPOINT_PERIOD_S,
) -> Curve:
    """Call `learn` once a step. It calls `step.descend` once or more, and returns its metrics.

    With an `output`, the weights go there at the end and the curve to `curve_path(output)`. Until
    then `checkpoint_path(output)` is kept fresh, and the same call goes on from it. The result is
    that of an unbroken run as long as `learn` keeps its state in `model` (buffers count) and draws
    only from `step.rng` and torch's default generator, both of which follow from seed and step.
    """
    title = f"training {run.kind}"
    with on_chosen_device(model), progress(title, schedule.steps) as report, seeded(run.seed):
        state = _State(model, schedule, run)
        if output is not None:
            state.open(Path(output))
        saved_at = time.monotonic()
        while state.done < schedule.steps:
            state.advance(learn)
            report(state.done, _recent(state.curve))
            if output is not None and time.monotonic() - saved_at >= checkpoint_period_s:
                state.save(Path(output))
                saved_at = time.monotonic()
    if output is not None:
        _write_curve(curve_path(output), state.curve)
        save_weights(output, run.weights(to_arrays(model)))
        checkpoint_path(output).unlink(missing_ok=True)
    return state.curve


def checkpoint_path(output: StrPath) -> Path:
    return Path(output).with_suffix(".checkpoint")


def curve_path(output: StrPath) -> Path:
    return Path(output).with_suffix(".curve.csv")


class _State:
    """All that a run needs in order to go on: model, optimizer, steps done and curve."""

    def __init__(self, model: nn.Module, schedule: Schedule, run: Run) -> None:
        self.model, self.schedule = model, schedule
        config = {**run.config, "schedule": asdict(schedule), "seed": run.seed}
        self.run = replace(run, kind=f"{run.kind} checkpoint", config=config)
        self.parameters = list(model.parameters())
        self.optimizers = _optimizers(model, schedule)
        self.done = 0
        self.curve: Curve = {}

    def advance(self, learn: Callable[[Step], Mapping[str, float]]) -> None:
        rng = np.random.default_rng(np.random.SeedSequence(self.run.seed, spawn_key=[self.done]))
        seed_generators(int(rng.integers(2**63)))
        for optimizer in self.optimizers.values():
            optimizer.param_groups[0]["lr"] = self.schedule.rate(self.done)
        for name, value in learn(Step(self.done, rng, self._descend)).items():
            self.curve.setdefault(name, []).append(float(value))
        self.done += 1

    def _descend(self, loss: Tensor) -> float:
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        limit = self.schedule.max_gradient_norm
        if not nn.utils.clip_grad_norm_(self.parameters, limit, foreach=True).isfinite():
            raise JobError(f"training diverged at step {self.done}; try a lower learning rate")
        for optimizer in self.optimizers.values():
            optimizer.step()
        return loss.item()

    def open(self, output: Path) -> None:
        """Go on from the checkpoint, or write the first, so that a bad path fails at once."""
        if output.is_dir() or output == checkpoint_path(output):
            raise InputError(f"{output}: give a file name that ends in .safetensors")
        if checkpoint_path(output).exists():
            self._restore(load_weights(checkpoint_path(output), self.run.kind))
        else:
            self.save(output)

    def save(self, output: Path) -> None:
        arrays = {f"model/{name}": array for name, array in to_arrays(self.model).items()}
        arrays |= {f"curve/{name}": np.array(values) for name, values in self.curve.items()}
        for label, optimizer in self.optimizers.items():
            for index, moments in optimizer.state_dict()["state"].items():
                arrays |= {f"{label}/{index}/{name}": x.numpy() for name, x in moments.items()}
        arrays["done"] = np.array(self.done)
        save_weights(checkpoint_path(output), self.run.weights(arrays))
        if self.curve:
            _write_curve(curve_path(output), self.curve)

    def _restore(self, saved: Weights) -> None:
        before, now = _flatten(saved.config), _flatten(json.loads(json.dumps(self.run.config)))
        if changed := [key for key in before | now if before.get(key) != now.get(key)]:
            if saved.arrays["done"] == 0:
                return  # it holds no work
            differences = (f"{key} was {before.get(key)}, is {now.get(key)}" for key in changed)
            raise InputError(
                f"{saved.source}: this checkpoint was made with other settings "
                f"({'; '.join(differences)}). Go on with `{saved.command}`, "
                "or delete it to start again"
            )
        load_into(self.model, replace(saved, arrays=_under("model/", saved.arrays)))
        for label, optimizer in self.optimizers.items():
            moments: dict[int, dict[str, Tensor]] = {}
            for key, array in _under(f"{label}/", saved.arrays).items():
                index, name = key.split("/")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        self.curve = {name: x.tolist() for name, x in _under("curve/", saved.arrays).items()}
        self.done = int(saved.arrays["done"])


def _optimizers(model: nn.Module, schedule: Schedule) -> dict[str, torch.optim.Optimizer]:
    decay = schedule.weight_decay
    linears = [module for module in model.modules() if isinstance(module, nn.Linear)]
    matrices = [layer.weight for layer in linears if min(layer.weight.shape) >= MUON_MIN_WIDTH]
    if schedule.optimizer == "adamw" or not matrices:
        return {"adam": torch.optim.AdamW(model.parameters(), weight_decay=decay, fused=True)}
    rest = [x for x in model.parameters() if not any(x is matrix for matrix in matrices)]
    return {
        "adam": torch.optim.AdamW([{"params": rest}], weight_decay=decay, fused=True),
        "muon": torch.optim.Muon(
            matrices, weight_decay=decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        ),
    }


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}


def _flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in config.items():
        nested = isinstance(value, Mapping)
        flat |= _flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def _recent(curve: Curve, steps: int = 50) -> str:
    recent = {name: values[-steps:] for name, values in sorted(curve.items())}
    return ", ".join(f"{name} {sum(values) / len(values):.4g}" for name, values in recent.items())


def _write_curve(path: Path, curve: Curve) -> None:
    """A CSV table of each metric's mean over equal stretches of steps."""
    names = sorted(curve)
    table = np.array([curve[name] for name in names]).T
    lines, step = [",".join(["step", *names])], 0
    for stretch in np.array_split(table, min(CURVE_ROWS, len(table))) if names else ():
        step += len(stretch)
        lines.append(",".join([str(step), *(f"{mean:.6g}" for mean in stretch.mean(axis=0))]))
    write_text(path, "\n".join(lines) + "\n")
