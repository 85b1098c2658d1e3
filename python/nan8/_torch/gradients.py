"""Each operation's gradient. The first winner takes the whole of one, and an empty place's is lost.

The forward pass saves masks and indices, never its inputs or values. They are smaller, and the
caller may go on to change either in place.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from nan8._torch.axes import Call, reduced_axes
from nan8._torch.kernels import KERNELS

_BITS_OF_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

Gradients = tuple[Tensor | None, ...]
Saved = tuple[tuple[Tensor | None, ...], tuple[Any, ...]]
"""Tensors, and then all else."""


class Gradient(NamedTuple):
    save: Callable[[str, Call, Sequence[Tensor]], Saved]
    """Picks what the backward pass needs from the operation's name, arguments and results."""
    apply: Callable[..., Gradients]
    """`apply(grad, wanted, *tensors, *others)` turns the first result's gradient into those of the
    first inputs. `wanted` has a flag for each input. No other result carries a gradient."""


def _save_refusal(name: str, call: Call, _: Sequence[Tensor]) -> Saved:
    first, scale = next(iter(call.values())), call.get("scale")
    return (), (name.removesuffix("_static").removesuffix("_scalar"), first.shape, _shape_of(scale))


def _shape_of(x: Any) -> torch.Size | None:
    return x.shape if isinstance(x, Tensor) else None


def _refuse(grad: Tensor, wanted: Sequence[bool], name: str, *shapes: Any) -> Gradients:
    refusal = torch.ops.nan8.no_gradient(grad, name)
    return tuple(refusal.expand(shape) if wanted[i] else None for i, shape in enumerate(shapes))


def _view(x: Tensor, dtype: torch.dtype) -> Tensor:
    try:
        return x.view(dtype)
    except RuntimeError:  # PyTorch 2.10's vmap has no rule for it
        return torch.view_copy(x, dtype)


def _is_winner(x: Tensor, result: Tensor, nan: str) -> Tensor:
    """The result has the winner's bits, unless that is a NaN."""
    bits = _BITS_OF_SIZE[x.itemsize]
    isnan = KERNELS["isnan"].call
    wins_as_nan: Tensor = isnan(x) if nan == "propagate" else isnan(x) & isnan(result)
    return (_view(x, bits) == _view(result, bits)) | wins_as_nan


def _where(mask: Tensor, grad: Tensor) -> Tensor:
    """`grad.where(mask, 0)`, by ReLU's backward kernel, which on a CPU is several times as fast."""
    passed: Tensor = torch.ops.aten.threshold_backward(grad, _view(mask, torch.uint8), 0)
    return passed


def _save_first_wins(_: str, call: Call, results: Sequence[Tensor]) -> Saved:
    return (_is_winner(call["a"], results[0], call["nan"]),), ()


def _pick(grad: Tensor, wanted: Sequence[bool], first_wins: Tensor) -> Gradients:
    return (
        _where(first_wins, grad) if wanted[0] else None,
        _where(~first_wins, grad) if wanted[1] else None,
    )


def _save_unchanged(name: str, call: Call, results: Sequence[Tensor]) -> Saved:
    """Bytes, and the threshold above which they mean that a number left the element unchanged.

    For ReLU a cast to e4m3fn gives them in one quick pass. As int8, its negative codes run from
    -128 (-0, or too small to tell) to -2 (-448). A NaN is -1 or 127, and the rest are 0 or more.
    """
    x, bound, *_, nan = call.values()
    is_zero = type(bound) in (int, float) and bound == 0 and math.copysign(1, bound) > 0
    is_relu = is_zero and name != "minimum_scalar" and call.get("hi") is None
    if is_relu and nan == "propagate" and x.itemsize > 1:
        codes = KERNELS["cast"].run(
            [x.detach(), "float8_e4m3fn", "saturate_inf", "nearest", 0, None]
        )
        return (_view(codes, torch.int8),), (-2,)
    return (_view(_is_winner(x, results[0], nan), torch.uint8),), (0,)


def _where_unchanged(grad: Tensor, _: Any, keys: Tensor, threshold: int) -> Gradients:
    return (torch.ops.aten.threshold_backward(grad, keys, threshold),)


def _save_clamp(_: str, call: Call, results: Sequence[Tensor]) -> Saved:
    x, lo, hi, nan = call.values()
    raised = x if lo is None else KERNELS["maximum"].call(x.detach(), lo.detach(), nan)
    return (
        None if lo is None else _is_winner(x, raised, nan),
        None if hi is None else _is_winner(raised, results[0], nan),
    ), ()


def _clamp(grad: Any, wanted: Sequence[bool], passes_lo: Any, passes_hi: Any) -> Gradients:
    """As `minimum(maximum(x, lo), hi)`."""
    grad, for_hi = (grad, None) if passes_hi is None else _pick(grad, (True, wanted[2]), passes_hi)
    grad, for_lo = (grad, None) if passes_lo is None else _pick(grad, wanted, passes_lo)
    return grad, for_lo, for_hi


def _scatter_add(grad: Tensor, shape: Sequence[int], axis: int, indices: Tensor) -> Tensor:
    """Adding to an expanded zero fills the result once. With `zeros` it would be copied too."""
    return grad.new_zeros(()).expand(shape).scatter_add(axis, indices.long(), grad)


def _scatter_or_drop(grad: Tensor, shape: Sequence[int], axis: int, places: Tensor) -> Tensor:
    """`places` count from 1. An empty place has 0, which leads to a spare slice."""
    padded = list(shape)
    padded[axis] += 1
    return _scatter_add(grad, padded, axis, places).narrow(axis, 1, shape[axis])


def _reduced_last(rank: int, axis: Any) -> tuple[list[int], int]:
    """An order of the axes that ends with the reduced ones, and how many others there are."""
    reduced = reduced_axes(rank, axis)
    return [i for i in range(rank) if i not in reduced] + reduced, rank - len(reduced)


def _as_rows(x: Tensor, axis: Any) -> Tensor:
    """`x` with its reduced axes joined into one last axis, in row-major order."""
    order, kept = _reduced_last(x.ndim, axis)
    return x.permute(order).unsqueeze(-1).flatten(kept)


def _save_search(_: str, call: Call, results: Sequence[Tensor]) -> Saved:
    return (results[1],), (call["x"].shape, call["axis"])


def _save_fold(name: str, call: Call, _: Sequence[Tensor]) -> Saved:
    x, axis, nan, _keepdims = call.values()
    find = KERNELS["argmax" if "max" in name else "argmin"].call
    rows, along = (_as_rows(x, axis), -1) if type(axis) is list else (x, axis)
    return (find(rows, along, nan, False, "int64"),), (x.shape, axis)


def _scatter(grad: Tensor, _: Any, indices: Tensor, shape: torch.Size, axis: Any) -> Gradients:
    if type(axis) is int and len(shape) > 0:
        kept = list(shape)
        kept[axis] = 1
        return (_scatter_add(grad.reshape(kept), shape, axis, indices.reshape(kept)),)
    order, count = _reduced_last(len(shape), axis)
    permuted = [shape[i] for i in order]
    column, row = (*permuted[:count], 1), (*permuted[:count], math.prod(permuted[count:]))
    rows = _scatter_add(grad.reshape(column), row, -1, indices.reshape(column))
    return (rows.view(permuted).permute([order.index(i) for i in range(len(order))]),)


def _save_topk(_: str, call: Call, results: Sequence[Tensor]) -> Saved:
    may_run_out = call["begin"] is not None or call["end"] is not None
    return (results[1],), (call["x"].shape, call["axis"], may_run_out)


def _scatter_topk(
    grad: Tensor, _: Any, indices: Tensor, shape: torch.Size, axis: int, may_run_out: bool
) -> Gradients:
    if may_run_out:
        return (_scatter_or_drop(grad, shape, axis, indices + 1),)
    return (_scatter_add(grad, shape, axis, indices),)


def _fits_int32(rows: Tensor | None) -> bool:
    """Whether int32 can count the rows. If their number is a symbol, it may be too large."""
    return rows is not None and type(rows.shape[0]) is int and rows.shape[0] < 2**31


def _add_to_rows(grad: Tensor, indices: Tensor, rows: Tensor, shape: torch.Size) -> Tensor:
    """Many segments may pick one row, so short floats are summed in float32."""
    grad = grad.to(torch.promote_types(grad.dtype, torch.float32))
    may_be_differentiated = torch.is_grad_enabled()
    if (
        grad.is_cpu
        and grad.dtype == torch.float32
        and _fits_int32(rows)
        and not may_be_differentiated
    ):
        flat = indices.shape[0], math.prod(shape[1:])
        dense = [
            x.contiguous() for x in (grad.reshape(flat), indices.int().reshape(flat), rows.long())
        ]
        sums: Tensor = torch.ops.nan8_kernels.add_to_rows(*dense, shape[0])
        return sums.view(shape)
    # An index of -1 takes the 0 at the end. Unchecked rows can't lead outside the gradient.
    places = torch.nn.functional.pad(rows.long() + 1, (0, 1)).clamp(0, shape[0])
    return _scatter_or_drop(grad, shape, 0, places[indices])


def _save_segment_search(_: str, call: Call, results: Sequence[Tensor]) -> Saved:
    starts = None if call["absolute"] else call["offsets"][:-1].clone()
    return (results[1], starts, call.get("rows")), (call["x"].shape,)


def _save_segment_fold(name: str, call: Call, _: Sequence[Tensor]) -> Saved:
    """The values of a search won't do for a fold, which tells -0 from +0."""
    x, rows = call["x"].detach(), call["rows"]
    find = KERNELS["segment_argmax" if "max" in name else "segment_argmin"]
    index_dtype = "int32" if _fits_int32(rows) else "int64"
    found = find.run([x, call["offsets"], call["nan"], True, None, index_dtype, False, rows])
    return (found[1], None, rows), (x.shape,)


def _scatter_segments(
    grad: Tensor, _: Any, indices: Tensor, starts: Any, rows: Any, shape: torch.Size
) -> Gradients:
    if starts is not None:
        starts = starts.view(starts.shape[0], *(1,) * (indices.ndim - 1))
        indices = torch.where(indices < 0, indices, indices + starts)
    if rows is not None:
        return (_add_to_rows(grad, indices, rows, shape),)
    if grad.ndim > len(shape):  # top-k's
        joined = grad.shape[0] * grad.shape[1], *shape[1:]
        grad, indices = grad.reshape(joined), indices.reshape(joined)
    return (_scatter_or_drop(grad, shape, 0, indices + 1),)


_IDENTITY = Gradient(lambda *_: ((), ()), lambda grad, _: (grad,))
_REFUSAL = Gradient(_save_refusal, _refuse)

GRADIENTS = {
    name: gradient
    for names, gradient in [
        ("cast fake_quantize fake_quantize_static fake_quantize_scalar", _IDENTITY),
        ("quantize quantize_static quantize_scalar", _REFUSAL),
        ("dequantize dequantize_scalar to_fnuz to_fnuz_scalar", _REFUSAL),
        ("maximum minimum", Gradient(_save_first_wins, _pick)),
        ("maximum_scalar minimum_scalar clamp", Gradient(_save_unchanged, _where_unchanged)),
        ("clamp_arrays", Gradient(_save_clamp, _clamp)),
        ("argmax_with_values argmin_with_values", Gradient(_save_search, _scatter)),
        ("amax amin amax_axes amin_axes", Gradient(_save_fold, _scatter)),
        ("topk", Gradient(_save_topk, _scatter_topk)),
        (
            "segment_argmax segment_argmin segment_topk",
            Gradient(_save_segment_search, _scatter_segments),
        ),
        ("segment_max segment_min", Gradient(_save_segment_fold, _scatter_segments)),
    ]
    for name in names.split()
}
"""An operation that isn't here gives only masks, indices or counts."""
