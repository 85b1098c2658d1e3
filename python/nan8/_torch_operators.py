"""Registers `torch.ops.nan8`, with fake kernels and gradients."""

import re
from collections.abc import Callable
from typing import Any

import torch

from nan8 import _torch_fakes as fakes
from nan8 import _torch_gradients as gradients
from nan8._torch_library import ON_CPU, on_gpu, read_dtype
from nan8._types import read_axis, read_block, read_number

_SEARCH = "(Tensor x, int? axis, str nan, bool keepdims, ScalarType index_dtype)"
_PAIR = "(Tensor, Tensor)"

# fmt: off
_OPERATORS: tuple[tuple[str, Callable[..., Any], gradients.Gradient, str], ...] = (
    ("cast", fakes.cast, gradients.cast, "(Tensor x, ScalarType dtype, str overflow) -> Tensor"),
    ("quantize", fakes.quantize, gradients.refuse,
     "(Tensor x, ScalarType dtype, int[]? block, ScalarType scale_dtype, str? scale_rule, "
     "Scalar? bound, Scalar? amax_limit, Scalar? min_scale, bool divide, str overflow) "
     f"-> {_PAIR}"),
    ("quantize_static", fakes.apply_scales, gradients.refuse,
     "(Tensor x, Tensor scale, ScalarType dtype, int[]? block, Scalar? bound, bool divide, "
     "str overflow) -> Tensor"),
    ("dequantize", fakes.apply_scales, gradients.refuse,
     "(Tensor q, Tensor scale, ScalarType dtype, int[]? block) -> Tensor"),
    ("to_fnuz", fakes.to_fnuz, gradients.refuse,
     f"(Tensor q, Tensor scale, ScalarType dtype) -> {_PAIR}"),
    ("maximum minimum", fakes.pick, gradients.pick, "(Tensor a, Tensor b, str nan) -> Tensor"),
    ("maximum_scalar minimum_scalar", fakes.alike, gradients.where_unchanged,
     "(Tensor a, Scalar b, str nan) -> Tensor"),
    ("clamp", fakes.alike, gradients.where_unchanged,
     "(Tensor x, Scalar? lo, Scalar? hi, str nan) -> Tensor"),
    ("isnan isinf isfinite", fakes.classify, gradients.refuse, "(Tensor x) -> Tensor"),
    ("scan_nonfinite", fakes.scan_nonfinite, gradients.refuse, "(Tensor x) -> Tensor"),
    ("argmax argmin", fakes.search, gradients.refuse, f"{_SEARCH} -> Tensor"),
    ("argmax_with_values argmin_with_values", fakes.search_with_values, gradients.search,
     f"{_SEARCH} -> {_PAIR}"),
    ("amax amin", fakes.fold, gradients.fold,
     "(Tensor x, int? axis, str nan, bool keepdims) -> Tensor"),
    ("segment_argmax segment_argmin", fakes.search_segments, gradients.search_segments,
     "(Tensor x, Tensor offsets, str nan, bool absolute, Scalar? empty, ScalarType index_dtype, "
     f"bool check) -> {_PAIR}"),
    ("segment_max segment_min", fakes.fold_segments, gradients.fold_segments,
     "(Tensor x, Tensor offsets, str nan, Scalar? empty, bool check) -> Tensor"),
)
# fmt: on

PARAMETERS = {
    name: tuple(re.findall(r"(\w\S*) (\w+)[,)]", schema.partition("->")[0]))
    for names, _, _, schema in _OPERATORS
    for name in names.split()
}


def _kernel(name: str) -> Callable[..., Any]:
    def run(x: torch.Tensor, *arguments: Any) -> Any:
        return getattr((ON_CPU if x.is_cpu else on_gpu()).functions, name)(None, x, *arguments)

    return run


def _register() -> None:
    for names, fake, gradient, schema in _OPERATORS:
        for name in names.split():
            operator = torch.library.custom_op(
                f"nan8::{name}", _kernel(name), mutates_args=(), schema=schema
            )
            operator.register_fake(fake)
            gradients.register(operator, name, gradient)


_register()


def _read(kind: str, name: str, value: Any, x: torch.Tensor) -> Any:
    if kind == "ScalarType":
        return read_dtype(value)
    if kind.startswith("Scalar"):
        number = read_number(name, value)
        return float(number) if type(number) is int and not -(2**63) <= number < 2**64 else number
    if kind.startswith("str") and not isinstance(value, str) and (kind, value) != ("str?", None):
        raise TypeError(f"{name} is {value!r}, but should be a string")
    if name == "axis" and value is not None:
        return read_axis(value, x.ndim)
    if name == "block":
        return read_block(value)
    return bool(value) if kind == "bool" else value


def call(name: str, *arguments: Any) -> Any:
    """Takes the arguments in any spelling that the package's functions do."""
    pairs = zip(PARAMETERS[name], arguments, strict=True)
    return getattr(torch.ops.nan8, name).default(
        *[_read(kind, key, value, arguments[0]) for (kind, key), value in pairs]
    )
