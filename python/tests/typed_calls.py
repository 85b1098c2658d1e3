"""What type checkers must infer; see test_types.py. It is never run."""

from enum import IntEnum
from typing import Any

import nan8
import numpy as np
from numpy.typing import NDArray
from typing_extensions import assert_type


class Tensor:
    """Stands for any library's array."""

    def __dlpack_device__(self) -> tuple[IntEnum, int]:
        raise NotImplementedError

    def __getitem__(self, key: int) -> "Tensor":
        return self


def results(x: NDArray[np.float32], offsets: NDArray[np.int64], t: Tensor) -> None:
    assert_type(nan8.isnan(x), NDArray[Any])
    assert_type(nan8.cast([1.0], "bfloat16"), NDArray[Any])
    assert_type(nan8.maximum(x, 0), NDArray[Any])
    assert_type(nan8.argmax(x, 0, nan="ignore"), NDArray[Any])
    assert_type(nan8.argmax(x, return_values=True), tuple[NDArray[Any], NDArray[Any]])
    assert_type(nan8.quantize(x, "float8_e5m2", (1, -1)), tuple[NDArray[Any], NDArray[Any]])
    assert_type(nan8.segment_max(x, offsets), NDArray[Any])

    assert_type(nan8.isnan(t), Tensor)
    assert_type(nan8.maximum(0, t), Tensor)
    assert_type(nan8.clamp(t, 0, t), Tensor)
    assert_type(nan8.argmin(t, return_values=True), tuple[Tensor, Tensor])
    assert_type(nan8.topk(t, 2), tuple[Tensor, Tensor])
    assert_type(nan8.dequantize(t, 0.5, "float32"), Tensor)
    assert_type(nan8.fake_quantize(t, "float8_e5m2"), Tensor)
    assert_type(nan8.segment_argmax(t, offsets, rows=[0]), tuple[Tensor, Tensor])


def mistakes(x: NDArray[np.float32]) -> None:
    """Both checkers report a comment that silences nothing."""
    nan8.amax(x, nan="omit")  # type: ignore[arg-type]
    nan8.topk(x, 2.5)  # type: ignore[arg-type]
    nan8.isnan(x, axis=0)  # type: ignore[call-arg]
