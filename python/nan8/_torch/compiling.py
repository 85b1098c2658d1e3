"""What is needed only under torch.compile. Importing it loads the compiler, which takes seconds."""

from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import has_static_value

from nan8._arguments import read_dtype

read_constant_dtype: Any = torch.compiler.assume_constant_result(
    lambda name, dtype: read_dtype(name, dtype)
)
"""Runs as plain Python during tracing, since the compiler's `numpy.dtype` knows few spellings."""


def is_symbolic(number: Any) -> bool:
    """A symbolic integer doesn't count, since operators take those as they are."""
    return isinstance(number, (float, torch.SymFloat)) and not has_static_value(number)
