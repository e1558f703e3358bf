"""Train on another device, with learners that are written for the CPU and for numpy."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ...errors import InputError

_CPU = torch.device("cpu")
_WRITERS = (
    "__setitem__",
    "__iadd__",
    "__isub__",
    "__imul__",
    "__itruediv__",
    "__iand__",
    "__ior__",
)

_chosen = _CPU


def train_on(device: str) -> None:
    """Make `train` work on this torch device from now on: "cpu", "cuda", "cuda:1", "mps"..."""
    global _chosen
    try:
        probe = torch.ones(1, device=device)
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"--device {device}: torch cannot use it here: {cause}") from error
    _chosen = probe.device


@contextmanager
def on_chosen_device(model: nn.Module) -> Iterator[None]:
    """Move `model` there for the block, and back to the CPU after it."""
    if _chosen == _CPU:
        yield
        return
    model.to(_chosen)
    try:
        with _Following(_chosen):
            yield
    finally:
        model.to(_CPU)


def seed_generators(seed: int) -> None:
    # `torch.manual_seed` reaches every device, and costs more than a small network's step.
    (torch.default_generator.manual_seed if _chosen == _CPU else torch.manual_seed)(seed)


class _Following(TorchFunctionMode):
    """A CPU tensor that meets one on the device goes there, and `numpy()` fetches one back."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        if name in ("numpy", "__array__"):
            return func(args[0].cpu(), *args[1:], **kwargs)
        if len({tensor.device for tensor in _tensors([args, [*kwargs.values()]])}) > 1:
            writes = name in _WRITERS or (name.endswith("_") and not name.endswith("__"))
            if writes and isinstance(args[0], Tensor) and args[0].device == _CPU:
                device = _CPU  # a copy on the device would take the write, and be lost
            else:
                device = self._device
            args, kwargs = _moved(args, device), {k: _moved(x, device) for k, x in kwargs.items()}
        return func(*args, **kwargs)


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif type(value) in (list, tuple):
        for part in value:
            yield from _tensors(part)


def _moved(value: Any, device: torch.device) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_moved(part, device) for part in value)
    return value.to(device) if isinstance(value, Tensor) else value
