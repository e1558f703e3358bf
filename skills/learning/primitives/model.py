"""The skills' one policy, and the MMAML learner that sets its mode and calibrates it.

    demos ─ encoder ─ embedding ─┬─ FiLM ─ calibration (+ gradient steps) ─ correction ─┐
                                 └─ FiLM ─ policy ◀─────────── state, as corrected ─────┘

Gradient steps move only the calibration. An arm's errors then reach the policy as a shift of what
it sees, which a few examples can pin down without undoing what the policy knows.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ....errors import InputError
from ... import encoding
from ...encoding import CONTEXT, CORRECTION, FEATURES, OPEN, OUTPUTS, SKILLS, State
from ..methods import Method
from ..mmaml import MAX_DEPTH, MAX_WIDTH, Adapted, MetaConfig, MetaLearner
from ..networks import mlp
from ..task_network import Examples
from .rows import Rows

STATE, LABELS = len(State), OUTPUTS + 1
HUBER_WIDTH = 0.03  # of an output: about half a millimetre near the goal
LOGIT_WEIGHT = 0.3


@dataclass(frozen=True, kw_only=True)
class SkillConfig:
    method: Method = Method.MMAML
    hidden: tuple[int, ...] = (128, 128, 128)  # of the policy
    calibration: tuple[int, ...] = (16,)
    embedding: int = 16
    inner_steps: int = 3

    def __post_init__(self) -> None:
        if self.method == Method.MULTI_MAML:
            raise InputError("the skills are one policy: choose mmaml, maml or multitask")
        if len(self.hidden) > MAX_DEPTH or not all(0 < n <= MAX_WIDTH for n in self.hidden):
            raise InputError(f"the policy has at most {MAX_DEPTH} layers of 1 to {MAX_WIDTH} units")
        if self.embedding < len(SKILLS):
            raise InputError(f"the embedding must be at least {len(SKILLS)} wide")

    @property
    def learner(self) -> MetaConfig:
        return MetaConfig(
            method=self.method,
            inputs=CONTEXT,
            targets=STATE + LABELS,
            outputs=CORRECTION,
            hidden=self.calibration,
            inner_steps=self.inner_steps,
            step_size=0.02,
            encoder_width=48,
            encoder_rounds=1,
            embedding=self.embedding,
        )


class Policy(nn.Module):
    """An MLP, each of whose units a code scales and shifts."""

    def __init__(self, hidden: tuple[int, ...], code: int) -> None:
        super().__init__()
        sizes = (FEATURES, *hidden, OUTPUTS)
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
        self.films = nn.ModuleList(nn.Linear(code, 2 * size, bias=False) for size in sizes[1:])

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        for index, (layer, film) in enumerate(zip(self.layers, self.films, strict=True)):
            scale, shift = film(code).chunk(2, dim=-1)
            x = torch.addcmul(shift, layer(nn.functional.silu(x) if index else x), 1 + scale)
        return x


class SkillModel(nn.Module):
    """`learned.skill_from` reads `policy`, `codes` and `calibrations`; adapting needs the rest."""

    codes: Tensor  # (skills, embedding): the mean embedding of each skill's tasks, or a one-hot

    def __init__(self, config: SkillConfig) -> None:
        super().__init__()
        self.config = config
        self.policy = Policy(config.hidden, config.embedding)
        self.learner = MetaLearner(config.learner)
        self.register_buffer("codes", torch.eye(len(SKILLS), config.embedding))
        self.calibrations = nn.ModuleDict({skill: mlp(config.learner.sizes) for skill in SKILLS})
        self.calibrations.requires_grad_(False)
        for parameter in self.calibrations.parameters():
            parameter.zero_()  # until a skill is adapted, it believes the arm

    def adapt(self, support: Rows, codes: Tensor, steps: int) -> Adapted:
        """The calibration for each task's rows (tasks, n, ...), whose skills' `codes` are given."""
        examples = examples_of(support)
        adapted = self.learner.modulate(examples)
        told = codes[:, None].expand(-1, examples.mask.shape[1], -1)
        examples = examples._replace(targets=torch.cat([examples.targets, told], dim=-1))
        for _ in range(steps):
            adapted = adapted.descend(examples, self._told_loss)
        return adapted

    def imitation_loss(self, correction: Tensor, targets: Tensor, code: Tensor) -> Tensor:
        """Trains the policy. For each row of `targets`, which are a state and then its labels."""
        outputs, wanted, misfit = self._compare(correction, targets, code)
        errors = torch.cat([(outputs - wanted)[..., :OPEN], misfit], dim=-1)
        logits, flags = outputs[..., OPEN:], wanted[..., OPEN:]
        surprise = nn.functional.softplus(logits) - logits * flags
        return soft_norm(errors[..., None]).sum(-1) + LOGIT_WEIGHT * surprise.sum(-1)

    def demo_loss(self, correction: Tensor, targets: Tensor, code: Tensor) -> Tensor:
        """Trains the calibration. It compares plain lengths, so that every axis weighs alike."""
        outputs, wanted, misfit = self._compare(correction, targets, code)
        errors = encoding.moves_of(outputs) - encoding.moves_of(wanted)
        return soft_norm(torch.cat([errors, misfit], dim=-1)[..., None]).sum(-1)

    def _compare(self, correction: Tensor, targets: Tensor, code: Tensor) -> tuple[Tensor, ...]:
        """The policy's outputs, those wanted, and how far the opening's correction is off."""
        state, wanted, excess = targets.split([STATE, OUTPUTS, 1], dim=-1)
        outputs = self.policy(encoding.features(state, correction, torch), code)
        return outputs, wanted, correction[..., 3:] - excess

    def _told_loss(self, correction: Tensor, targets: Tensor) -> Tensor:
        return self.demo_loss(correction, *targets.tensor_split([STATE + LABELS], dim=-1))


def examples_of(rows: Rows) -> Examples:
    return Examples.of(rows.context, np.concatenate([rows.state, rows.labels], axis=-1))


def soft_norm(errors: Tensor) -> Tensor:
    """Along the last axis: quadratic near 0, and linear far from it."""
    return (errors.square().sum(-1) + HUBER_WIDTH**2).sqrt() - HUBER_WIDTH
