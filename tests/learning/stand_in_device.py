"""A torch device called "mock", which is as strict as a GPU and computes on the CPU.

Its tensors refuse to mix with the CPU's or to be read by numpy. Registering it cannot be undone,
so this runs as a script: `python stand_in_device.py COMMAND...` is `armlet COMMAND...` with it.
"""

import sys

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("mock")
MOCK, aten = torch.device("mock:0"), torch.ops.aten
MAY_MIX = {aten.copy_, aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}


class OnMock(torch.Tensor):
    operations = 0
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        self = cls._make_wrapper_subclass(cls, held.shape, dtype=held.dtype, device=MOCK, **layout)
        self.held = held
        return self

    def __repr__(self):
        return f"OnMock({self.held})"

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        cls.operations += 1
        kwargs = dict(kwargs or {})
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        if func.overloadpacket not in MAY_MIX and any(
            type(x) is not cls and x.dim() for x in tensors
        ):
            raise RuntimeError(f"{func}: expected all tensors to be on the same device")
        leaves = kwargs.get("device") == torch.device("cpu")
        if kwargs.get("device"):
            kwargs["device"] = torch.device("cpu")
        given = {id(getattr(x, "held", x)): x for x in tensors}
        args, kwargs = tree_map(lambda x: x.held if isinstance(x, cls) else x, (args, kwargs))

        def wrapped(x):
            if leaves or not isinstance(x, torch.Tensor):
                return x
            return given[id(x)] if id(x) in given else cls(x)

        return tree_map(wrapped, func(*args, **kwargs))


def creating(func):
    return lambda *args, **kwargs: OnMock(func(*args, **kwargs | {"device": "cpu"}))


def by_way_of_the_cpu(func):
    """Off the CPU, torch's recurrent layers call fused kernels that only GPUs have."""

    def call(*args):
        tensors = [x for x in tree_leaves(args) if isinstance(x, torch.Tensor)]
        if all(x.device != MOCK for x in tensors):
            return func(*args)
        on_cpu = tree_map_only(torch.Tensor, torch.Tensor.cpu, args)
        return tree_map_only(torch.Tensor, lambda x: x.to(MOCK), func(*on_cpu))

    return call


for name in ("lstm", "lstm_cell", "gru", "gru_cell"):
    setattr(torch._VF, name, by_way_of_the_cpu(getattr(torch._VF, name)))
library = torch.library.Library("aten", "IMPL")
for factory in (aten.empty.memory_format, aten.empty_strided.default, aten.arange.start_step):
    library.impl(factory, creating(factory), "PrivateUse1")
library.impl("_efficientzerotensor", creating(aten.zeros.default), "PrivateUse1")
library.impl("_copy_from", lambda source, to, *_: (to.held.copy_(source), to)[1], "PrivateUse1")

if __name__ == "__main__":
    from armlet.cli.main import main

    try:
        main()
    finally:
        print(f"operations on the device: {OnMock.operations}", file=sys.stderr)
