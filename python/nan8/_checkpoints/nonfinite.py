"""Finds NaN and Inf in a checkpoint's tensors."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from nan8._checkpoints.source import Tensor
from nan8._elementwise import scan_nonfinite


@dataclass
class Findings:
    """What a tensor of this name and shape has shown so far."""

    name: str
    shape: tuple[int, ...]
    nans: int = 0
    infs: int = 0
    first: int = -1

    def scan(self, position: int, values: NDArray[Any]) -> None:
        """`values` are the elements from the row-major `position` on."""
        nans, infs, first = scan_nonfinite(values).tolist()
        if first >= 0 > self.first:
            self.first = position + first
        self.nans += nans
        self.infs += infs

    def __bool__(self) -> bool:
        return self.first >= 0

    def __str__(self) -> str:
        counts = [f"{n} {kind}" for n, kind in ((self.nans, "NaN"), (self.infs, "Inf")) if n]
        where = [int(index) for index in np.unravel_index(self.first, self.shape)]
        return f"{self.name}: {' and '.join(counts)}, the first at {where}"


def scan(tensor: Tensor) -> Findings:
    findings = Findings(tensor.name, tensor.shape)
    # MX scales are stored as bytes, of which FF is NaN.
    is_e8m0 = tensor.dtype == np.uint8 and tensor.name.endswith(("_scale", "_scales", "_scale_inv"))
    if is_e8m0 or "float" in tensor.dtype.name:
        for position, piece in tensor.pieces():
            findings.scan(position, piece.view(ml_dtypes.float8_e8m0fnu) if is_e8m0 else piece)
    return findings
