"""A plain network from observations to actions, as PPO and cloning leave it. It needs no torch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Discrete
from numpy.random import Generator

from ..errors import InputError
from ..weights import Weights
from .actions import Actions
from .policy import Policy, Stored
from .spaces import Batch, Rows, as_rows, width

if TYPE_CHECKING:
    from torch import nn

Activation = Literal["tanh", "silu"]
Layer = tuple[Rows, Rows]  # weight and bias

INPUT_LIMIT = 10.0  # in standard deviations
BARRED = -1e9  # the score of an action that is not allowed


class Choices(Box):
    """An observation with one row of features for each discrete action.

    A row's first number is 1 if its action is allowed. Learners score every row with the same
    network, so what they learn holds for any number of rows.
    """

    def __init__(self, actions: int, features: int) -> None:
        super().__init__(-np.inf, np.inf, (actions, features), np.float32)  # pyright: ignore[reportCallIssue]


class NetworkPolicy(Policy):
    kind = "policy/network"

    def __init__(
        self,
        observation_space: Space,
        action_space: Space,
        layers: Sequence[Layer],
        activation: Activation,
        scaling: tuple[Rows, Rows],  # the inputs' centre and scale
        by_row: bool = False,  # the observations are `Choices`
    ) -> None:
        super().__init__(observation_space, action_space)
        self.layers, self.activation, self.scaling = list(layers), activation, scaling
        self.by_row, self._actions = by_row, Actions(action_space)
        inputs = (observation_space.shape or (0,))[-1] if by_row else width(observation_space)
        outputs = self._outputs(np.zeros((1, inputs), np.float32)).shape
        if activation not in ("tanh", "silu") or outputs != (
            1,
            1 if by_row else self._actions.width,
        ):
            raise ValueError("the network does not fit the spaces")

    def act(self, observations: Batch) -> np.ndarray:
        return self._actions.decode(self.scores(observations))

    def explore(self, observations: Batch, rng: Generator) -> np.ndarray:
        """A discrete action is drawn by the chances that the network gives."""
        if not isinstance(self.action_space, Discrete):
            return super().explore(observations, rng)
        scores = self.scores(observations)
        return self._actions.decode(scores + rng.gumbel(size=scores.shape))

    def scores(self, observations: Batch) -> Rows:
        if not self.by_row:
            return self._outputs(as_rows(self.observation_space, observations))
        rows = np.asarray(observations, np.float32)
        if rows.ndim != 3 or rows.shape[2] != len(self.scaling[0]):
            wanted = f"(batch, actions, {len(self.scaling[0])})"
            raise InputError(f"this policy needs observations of shape {wanted}, not {rows.shape}")
        return np.where(rows[..., 0] > 0, self._outputs(rows)[..., 0], BARRED)

    def batch_of(self, observation: Batch) -> Batch:
        return np.asarray(observation)[None] if self.by_row else super().batch_of(observation)

    def _outputs(self, rows: Rows) -> Rows:
        x = scaled(rows, *self.scaling)
        for weight, bias in self.layers[:-1]:
            x = x @ weight.T + bias
            x = np.tanh(x) if self.activation == "tanh" else x * (1 + np.tanh(x / 2)) / 2
        return x @ self.layers[-1][0].T + self.layers[-1][1]

    def _stored(self) -> Stored:
        arrays = {"centre": self.scaling[0], "scale": self.scaling[1]}
        for at, (weight, bias) in enumerate(self.layers):
            arrays |= {f"{at}.weight": weight, f"{at}.bias": bias}
        return {"activation": self.activation, "by_row": self.by_row}, arrays

    @classmethod
    def _restored(cls, observation_space: Space, action_space: Space, weights: Weights) -> Self:
        arrays, config = weights.arrays, weights.config
        count = max(1, len(arrays) // 2 - 1)
        layers = [(arrays[f"{at}.weight"], arrays[f"{at}.bias"]) for at in range(count)]
        rest = config["activation"], (arrays["centre"], arrays["scale"]), bool(config["by_row"])
        return cls(observation_space, action_space, layers, *rest)


def scaled(rows: Rows, centre: Rows, scale: Rows) -> Rows:
    return ((rows - centre) / scale).clip(-INPUT_LIMIT, INPUT_LIMIT)


def layers_of(*modules: "nn.Module") -> list[Layer]:
    """The linear layers in torch modules, in order."""
    from torch import nn

    linears = [x for module in modules for x in module.modules() if isinstance(x, nn.Linear)]
    return [(x.weight.numpy(force=True).copy(), x.bias.numpy(force=True).copy()) for x in linears]
