"""Registers `torch.ops.nan8`, with fake kernels and gradients."""

from typing import Any

import torch

from nan8 import _operations, _torch_gradients
from nan8._library import Operation
from nan8._torch_library import Tensors, library_for

_SEARCH = "(Tensor x, int? axis, str nan, bool keepdims, ScalarType index_dtype)"
_QUANTIZE = "Scalar? bound, Scalar? amax_limit, Scalar? min_scale, bool divide, str overflow"
_PAIR = "(Tensor, Tensor)"

# fmt: off
_OPERATORS = (
    ("cast", _operations.cast, _torch_gradients.cast,
     "(Tensor x, ScalarType dtype, str overflow) -> Tensor"),
    ("quantize", _operations.quantize, _torch_gradients.refuse,
     "(Tensor x, ScalarType dtype, int[]? block, ScalarType scale_dtype, str? scale_rule, "
     f"{_QUANTIZE}) -> {_PAIR}"),
    ("quantize_static", _operations.quantize_static, _torch_gradients.refuse,
     "(Tensor x, Tensor scale, ScalarType dtype, int[]? block, Scalar? bound, bool divide, "
     "str overflow) -> Tensor"),
    ("dequantize", _operations.dequantize, _torch_gradients.refuse,
     "(Tensor q, Tensor scale, ScalarType dtype, int[]? block) -> Tensor"),
    ("to_fnuz", _operations.to_fnuz, _torch_gradients.refuse,
     f"(Tensor q, Tensor scale, ScalarType dtype) -> {_PAIR}"),
    ("maximum minimum", _operations.pick, _torch_gradients.pick,
     "(Tensor a, Tensor b, str nan) -> Tensor"),
    ("maximum_scalar minimum_scalar", _operations.pick_scalar, _torch_gradients.where_unchanged,
     "(Tensor a, Scalar b, str nan) -> Tensor"),
    ("clamp", _operations.clamp, _torch_gradients.where_unchanged,
     "(Tensor x, Scalar? lo, Scalar? hi, str nan) -> Tensor"),
    ("isnan isinf isfinite", _operations.classify, _torch_gradients.refuse,
     "(Tensor x) -> Tensor"),
    ("scan_nonfinite", _operations.scan_nonfinite, _torch_gradients.refuse,
     "(Tensor x) -> Tensor"),
    ("argmax argmin", _operations.search, _torch_gradients.refuse,
     f"{_SEARCH} -> Tensor"),
    ("argmax_with_values argmin_with_values", _operations.search_with_values,
     _torch_gradients.search, f"{_SEARCH} -> {_PAIR}"),
    ("amax amin", _operations.fold, _torch_gradients.fold,
     "(Tensor x, int? axis, str nan, bool keepdims) -> Tensor"),
    ("segment_argmax segment_argmin", _operations.search_segments, _torch_gradients.search_segments,
     "(Tensor x, Tensor offsets, str nan, bool absolute, Scalar? empty, ScalarType index_dtype, "
     f"bool check) -> {_PAIR}"),
    ("segment_max segment_min", _operations.fold_segments, _torch_gradients.fold_segments,
     "(Tensor x, Tensor offsets, str nan, Scalar? empty, bool check) -> Tensor"),
)
# fmt: on


class _NoKernels:
    def __getattr__(self, name: str) -> Any:
        return lambda *_: None


_SHAPES_ALONE = Tensors(_NoKernels())


def _register(
    name: str, operation: Operation, gradient: _torch_gradients.Gradient, schema: str
) -> None:
    def run(*arguments: Any) -> Any:
        return operation(library_for(arguments[0]), name, None, *arguments)

    def fake(*arguments: Any) -> Any:
        return operation(_SHAPES_ALONE, name, None, *arguments)

    operator = torch.library.custom_op(f"nan8::{name}", run, mutates_args=(), schema=schema)
    operator.register_fake(fake)
    _torch_gradients.register(operator, name, gradient)


for _names, _operation, _gradient, _schema in _OPERATORS:
    for _name in _names.split():
        _register(_name, _operation, _gradient, _schema)


def call(name: str, *arguments: Any) -> Any:
    return getattr(torch.ops.nan8, name).default(*arguments)
