"""Promotes PyTorch's tensors, and reads the numbers and seeds beside them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from nan8._library import Library, saturate_to_fp8
from nan8._torch.arguments import read_number
from nan8._torch.operators import is_dtensor
from nan8._types import DType

_BOOL, _INTEGER, _FLOAT = range(3)


def _kind(dtype: torch.dtype) -> int:
    return _BOOL if dtype == torch.bool else _FLOAT if dtype.is_floating_point else _INTEGER


def _common_type(dtypes: Sequence[torch.dtype]) -> torch.dtype:
    dtype = dtypes[0]
    try:
        for other in dtypes[1:]:
            dtype = dtype if other == dtype else torch.promote_types(dtype, other)
    except RuntimeError as error:
        raise TypeError(str(error)) from None
    return dtype


class Tensors(Library):
    def promote(self, operands: Sequence[Tensor]) -> DType:
        """As in PyTorch, a 0-d tensor has a say only if it is of a higher kind than the others."""
        kind = max([-1, *[_kind(x.dtype) for x in operands if x.ndim > 0]])
        return _common_type([x.dtype for x in operands if x.ndim > 0 or _kind(x.dtype) > kind])

    def convert(self, x: Tensor, dtype: DType) -> Tensor:
        if x.dtype == dtype or not (dtype.is_floating_point and dtype.itemsize == 1):
            return x.to(dtype)
        narrowed: Tensor = saturate_to_fp8(self.functions, x.double(), dtype)
        return narrowed

    def with_room_for(self, x: Tensor, number: Any) -> Tensor:
        if number is None or x.dtype.is_floating_point or x.dtype.is_complex:
            return x
        if isinstance(number, Tensor):
            kind = _kind(number.dtype)
        else:
            is_float = isinstance(number, (float, torch.SymFloat))
            kind = _FLOAT if is_float else _BOOL if isinstance(number, bool) else _INTEGER
        if kind <= _kind(x.dtype):
            return x
        return x.to(torch.get_default_dtype() if kind == _FLOAT else torch.int64)

    def counts_as_number(self, given: Any, beside: Tensor) -> bool:
        """NumPy's scalars do. So does a 0-d integer tensor that PyTorch would narrow to the type of
        `beside`, where it could wrap: as a number it is refused unless it fits."""
        if not isinstance(given, Tensor):
            return not isinstance(given, (list, tuple)) and getattr(given, "ndim", 0) == 0
        if given.ndim > 0 or beside.ndim == 0 or given.is_meta or given.is_complex():
            return False
        if not self.has_value(given):
            return False
        if not _kind(given.dtype) == _kind(beside.dtype) == _INTEGER or beside.is_complex():
            return False
        its, others = torch.iinfo(given.dtype), torch.iinfo(beside.dtype)
        return bool(its.min < others.min or its.max > others.max)

    def has_value(self, x: Tensor) -> bool:
        """The kernels read a number that is on the CPU themselves, even in a compiled graph."""
        return bool(x.is_cpu or x.is_meta)

    def fresh_seed(self, like: Tensor) -> Tensor:
        """It is drawn on the device, so that a replayed graph draws another."""
        seed = torch.randint(2**63 - 1, (2,), device=like.device)
        if torch.compiler.is_dynamo_compiling() or not is_dtensor(like):
            return seed
        from nan8._torch.sharding import shared_seed

        return shared_seed(seed, like)

    def read_seed(self, seed: Any, like: Tensor) -> Any:
        """Nothing here reads a tensor, copies to a device, or ties a graph to a seed's value."""
        if type(seed) is int and -(2**63) <= seed < 2**63:
            return seed
        if isinstance(seed, (list, tuple)) and [type(part) for part in seed] == [int, int]:
            parts = [self.read_seed(part, like) for part in seed]
            return torch.stack([torch.full((), part, device=like.device) for part in parts])
        is_beside = isinstance(seed, Tensor) and seed.device == like.device
        if is_beside and seed.ndim == 0 and _kind(seed.dtype) == _INTEGER:
            return torch.nn.functional.pad(seed.long()[None], (0, 1))
        return super().read_seed(seed, like)

    def read_number(self, name: str, value: Any) -> Any:
        return read_number(name, value)

    def view(self, x: Tensor, name: str) -> Tensor:
        return x.view(getattr(torch, name))
