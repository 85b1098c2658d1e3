"""Numbers under torch.compile.

A graph holds an operator's `Scalar` argument as a constant, so it is compiled again for each new
value. A number that varies therefore travels through the graph as a 0-d tensor.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling

from nan8 import _arguments


def read_number(name: str, value: Any) -> Any:
    """A Python number, or a 0-d tensor if the value isn't known while compiling."""
    if not (is_compiling() and isinstance(value, (Tensor, np.ndarray))):
        return _arguments.read_number(name, value)
    tensor = torch.as_tensor(value)
    if tensor.ndim != 0 or tensor.is_complex() or tensor.requires_grad:
        raise TypeError(f"{name} should be a real number that requires no gradient")
    return tensor


def varies(number: Any) -> bool:
    """Whether a graph is being compiled, and the number may be another when it runs."""
    if not is_compiling():
        return False
    from nan8._torch.compiling import is_symbolic

    return isinstance(number, Tensor) or is_symbolic(number)


def as_0d_tensor(number: Any) -> Tensor:
    if isinstance(number, Tensor):
        return number
    if isinstance(number, (float, torch.SymFloat)):
        # The compiler keeps a float symbolic in arithmetic, but not in `torch.full`.
        return torch.ones((), dtype=torch.float64, device="cpu") * number
    return torch.full((), number, dtype=torch.int64, device="cpu")
