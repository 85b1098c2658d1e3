"""Derivatives. A result follows its first winner, and an empty segment's follows nothing.

A rule takes a call and the tangents of its arrays, by name and without those that are zero. It
gives the results, and their tangents by position. JAX transposes that for the backward pass.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from nan8._jax.calls import Call
from nan8._types import Array

Tangents = dict[str, Array]
Derivative = tuple[list[Array], dict[int, Array]]


def _refuse(*_: Any, operation: str) -> NoReturn:
    raise TypeError(
        f"nan8.{operation.removesuffix('_static')} has no gradient; train through "
        "nan8.fake_quantize, or pass its inputs through jax.lax.stop_gradient"
    )


# This stands between a tangent and the codes. JAX drops it from a backward pass that doesn't reach
# them, and any other pass raises while it is traced, whatever the gradient's size.
_no_gradient = Primitive("nan8_no_gradient")
_no_gradient.def_abstract_eval(lambda tangent, operation: tangent)
_no_gradient.def_impl(_refuse)
mlir.register_lowering(_no_gradient, _refuse)
ad.deflinear2(_no_gradient, _refuse)
batching.defvectorized(_no_gradient)


def _refusal(call: Call, tangents: Tangents) -> Derivative:
    """fp4 codes are uint8, which has no tangent, so there the scales carry the refusal. If those
    are uint8 too, nothing would tell whether the loss depends on them, so it comes at once."""
    results = call.bind()
    floats = [
        i for i, result in enumerate(results[:2]) if jnp.issubdtype(result.dtype, jnp.floating)
    ]
    if not floats:
        _refuse(operation=call.operation)
    carrier = results[floats[0]]
    total = sum(tangent.astype(jnp.float32).sum() for tangent in tangents.values())
    refused = _no_gradient.bind(total, operation=call.operation).astype(carrier.dtype)
    return results, {floats[0]: jnp.broadcast_to(refused, carrier.shape)}


def _straight_through(call: Call, tangents: Tangents) -> Derivative:
    results = call.bind()
    return results, {0: tangents["x"].astype(results[0].dtype)} if "x" in tangents else {}


def _is_winner(x: Array, result: Array) -> Array:
    """By bits, since XLA's comparisons take -0, and on the CPU subnormals too, for +0."""
    bits = f"uint{8 * x.dtype.itemsize}"
    x, result = jax.lax.stop_gradient((x, result))
    return (x.view(bits) == result.view(bits)) | (jnp.isnan(x) & jnp.isnan(result))


def _choose(first: Array, result: Array, of_first: Array, of_second: Array) -> Array:
    """The tangent of a result that is either `first` or a second operand. None stands for zero."""
    zero = jnp.zeros((), result.dtype)
    tangents = [zero if tangent is None else tangent for tangent in (of_first, of_second)]
    return jnp.where(_is_winner(first, result), *tangents)


def _pick(call: Call, tangents: Tangents) -> Derivative:
    (result,) = call.bind()
    of_first = tangents.get(next(iter(call.arrays)))
    return [result], {0: _choose(call.first, result, of_first, tangents.get("b"))}


def _clamp(call: Call, tangents: Tangents) -> Derivative:
    """As `minimum(maximum(x, lo), hi)`."""
    (result,) = call.bind()
    raised, tangent = call["x"], tangents.get("x")
    if call["lo"] is not None:
        (raised,) = [result] if call["hi"] is None else call.but(hi=None).bind()
        if tangents.keys() & {"x", "lo"}:
            tangent = _choose(call["x"], raised, tangent, tangents.get("lo"))
    if call["hi"] is not None:
        tangent = _choose(raised, result, tangent, tangents.get("hi"))
    return [result], {0: tangent}


def _take(tangent: Array, indices: Array, axis: int) -> Array:
    """The index -1, of a winner that isn't there, gives zero."""
    if tangent.size == 0:
        return jnp.zeros(indices.shape, tangent.dtype)
    return jnp.take_along_axis(
        tangent, indices, axis, mode="fill", fill_value=0, wrap_negative_indices=False
    )


def _as_rows(x: Array, axis: Any) -> Array:
    """`x` with its reduced axes joined into one last axis, in row-major order."""
    whole = axis is None or x.ndim == 0
    listed = range(x.ndim) if whole else axis if isinstance(axis, tuple) else [axis]
    reduced = sorted(i % x.ndim for i in listed)
    kept = x.ndim - len(reduced)
    return jax.lax.collapse(jnp.moveaxis(x, reduced, range(kept, x.ndim))[..., None], kept)


def _search_for(call: Call, **changes: Any) -> Array:
    """The indices of the winners of a call that gives only their values."""
    search = "argmax" if "max" in call.operation else "argmin"
    search = search if call["offsets"] is None else f"segment_{search}"
    index_dtype = jax.dtypes.canonicalize_dtype(jnp.int64)
    changes["x"] = jax.lax.stop_gradient(changes.get("x", call["x"]))
    return call.but(search, index_dtype=index_dtype, **changes).bind()[-1]


def _reduction(call: Call, tangents: Tangents) -> Derivative:
    results, axis = call.bind(), call["axis"]
    if len(results) == 2:
        indices = results[1]
    elif type(axis) is tuple:
        indices = _search_for(call, x=_as_rows(call["x"], axis), axis=-1)
    else:
        indices = _search_for(call)
    rows = _as_rows(tangents["x"], axis)
    taken = _take(rows, indices.reshape(*rows.shape[:-1], 1), -1)
    return results, {0: taken.reshape(results[0].shape)}


def _topk(call: Call, tangents: Tangents) -> Derivative:
    values, indices = call.bind()
    return [values, indices], {0: _take(tangents["x"], indices, call["axis"])}


def _segments(call: Call, tangents: Tangents) -> Derivative:
    results = call.bind()
    indices = results[1] if len(results) == 2 else _search_for(call, absolute=True, check=False)
    positions = indices
    if len(results) == 2 and not call["absolute"]:
        positions += jnp.expand_dims(call["offsets"][:-1], range(1, indices.ndim))
    if call["rows"] is not None and call["rows"].size > 0:
        positions = jnp.take(call["rows"], positions, mode="clip")
    positions = jnp.where(indices < 0, -1, positions)
    tangent = tangents["x"]
    if call["rows"] is not None and tangent.dtype.itemsize < 4:  # the transpose sums in this type
        tangent = tangent.astype(jnp.float32)
    # Top-k has an axis for a segment's winners, which here joins that of the segments.
    positions = jax.lax.collapse(positions, 0, 1 + positions.ndim - tangent.ndim)
    taken = _take(tangent, positions, 0).reshape(indices.shape)
    return results, {0: taken.astype(results[0].dtype)}


_RULES: dict[str, Callable[[Call, Tangents], Derivative]] = {
    operation: rule
    for operations, rule in [
        ("cast fake_quantize fake_quantize_static", _straight_through),
        ("quantize quantize_static dequantize to_fnuz", _refusal),
        ("maximum minimum maximum_scalar minimum_scalar clamp", _pick),
        ("clamp_arrays", _clamp),
        ("argmax_with_values argmin_with_values amax amin amax_axes amin_axes", _reduction),
        ("topk", _topk),
        ("segment_argmax segment_argmin segment_max segment_min segment_topk", _segments),
    ]
    for operation in operations.split()
}


def differentiated(call: Call, tangents: Tangents) -> Derivative:
    """An operation without a rule gives only masks, indices or counts."""
    rule = _RULES.get(call.operation)
    tangents = {name: tangent for name, tangent in tangents.items() if name != "amax_out"}
    return rule(call, tangents) if rule and tangents else (call.bind(), {})
