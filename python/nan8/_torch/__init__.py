"""PyTorch's tensors. Importing this registers `torch.ops.nan8`.

A call on plain tensors goes straight to a compiled module. Whenever PyTorch has to see it, for a
gradient, a tracer or a subclass, it goes through the dispatcher and `torch.ops.nan8`.
"""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, is_grad_enabled, strided

from nan8._arguments import parts_of
from nan8._library import Library
from nan8._torch.dispatch import DISPATCHED
from nan8._torch.operands import as_tensors, check_servable
from nan8._torch.shortcuts import is_observed
from nan8._torch.tensors import ON_CPU, PLAIN_TYPES, on_gpu

__all__ = ["as_tensors", "library_for"]


def library_for(operands: Sequence[Tensor], out: Any) -> Library:
    if not is_observed():
        is_on_cpu = True
        for x in operands if out is None else (*operands, *parts_of(out)):
            if (
                type(x) not in PLAIN_TYPES
                or (x.requires_grad and is_grad_enabled())
                or x.layout is not strided
                or x.is_neg()
                or x.is_nested
            ):
                break
            if not x.is_cpu:
                if x.is_meta:
                    break
                is_on_cpu = False
        else:
            return ON_CPU if is_on_cpu or operands[0].is_cpu else on_gpu()

    for x in operands:
        check_servable(x)
    return DISPATCHED
