"""vmap. Each example gets the bytes of a call of its own, from one call for all where that can be.

A rule takes a call whose `mapped` arrays have the examples along axis 0, and gives results that do.
They need only the right elements in the right order, since they are then reshaped.
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp

from nan8._jax.calls import MOST_AXES, Call
from nan8._types import Array


class Batch:
    def __init__(self, call: Call, mapped: set[str]) -> None:
        self.call = call
        self.mapped = mapped
        self.size: int = call[next(iter(mapped))].shape[0]
        self.example = call.but(
            **{
                name: jax.ShapeDtypeStruct(call[name].shape[1:], call[name].dtype)
                for name in mapped
            }
        )
        """The call of one example, with types in place of the mapped arrays."""

    def spread(self, name: str) -> Array:
        """An array with every example, whether it was mapped or not."""
        x = self.call[name]
        return x if name in self.mapped else jnp.broadcast_to(x, (self.size, *x.shape))

    def reshaped(self, name: str, shape: tuple[int, ...]) -> Array:
        """An array with that shape for each example. One that wasn't mapped will broadcast."""
        return self.call[name].reshape(self.size if name in self.mapped else 1, *shape)

    def aligned(self, name: str, rank: int) -> Array:
        shape = self.example[name].shape
        return self.reshaped(name, (1,) * (rank - len(shape)) + shape)


def _one_by_one(batch: Batch) -> list[Array]:
    stacked = {name: batch.call[name] for name in sorted(batch.mapped)}
    return list(jax.lax.map(lambda example: batch.call.but(**example).bind(), stacked))


def _elementwise(batch: Batch) -> list[Array]:
    rank = max(x.ndim for x in batch.example.arrays.values())
    return batch.call.but(**{name: batch.aligned(name, rank) for name in batch.call.arrays}).bind()


def _to_fnuz(batch: Batch) -> list[Array]:
    return batch.call.but(q=batch.spread("q"), scale=batch.spread("scale")).bind()


def _past_examples(axis: int) -> int:
    return axis + 1 if axis >= 0 else axis


def _reduction(batch: Batch) -> list[Array]:
    call, axis, x = batch.call, batch.call["axis"], batch.example["x"]
    if x.ndim == 0 or axis is None:
        rows = batch.reshaped("x", (x.size,))
        return call.but(x=rows, axis=(1,) if type(axis) is tuple else 1).bind()
    shifted = tuple(map(_past_examples, axis)) if type(axis) is tuple else _past_examples(axis)
    return call.but(axis=shifted).bind()


def _topk(batch: Batch) -> list[Array]:
    rank = batch.example["x"].ndim
    bounds = {
        name: batch.aligned(name, max(rank - 1, bound.ndim))
        for name, bound in batch.example.arrays.items()
        if name != "x"
    }
    if rank == 0 or batch.call["axis"] is None:
        return _one_by_one(batch)
    axis = _past_examples(batch.call["axis"])
    return batch.call.but(x=batch.spread("x"), axis=axis, **bounds).bind()


def _segments(batch: Batch) -> list[Array]:
    """Examples with the same segments are features."""
    if batch.mapped != {"x"}:
        return _one_by_one(batch)
    results = batch.call.but(x=jnp.moveaxis(batch.call["x"], 0, -1)).bind()
    return [jnp.moveaxis(result, -1, 0) for result in results]


def _shape_of_scales(example: Call) -> tuple[int, ...]:
    """The shape of the given scales, with the axes of length 1 that they may have left out."""
    scale, rank = example["scale"], example.first.ndim
    if scale.size == 1 or scale.ndim == rank:
        return (1,) * rank if scale.size == 1 else tuple(scale.shape)
    # Counted in elements, of which a byte of fp4 has two.
    elements = example.describe().results[0] if example["q"] is not None else example.first
    rows, columns = example["block"]
    sides = ((1,) * rank + (rows, columns))[-rank:]
    return tuple(
        1 if side == -1 else math.ceil(extent / side)
        for extent, side in zip(elements.shape, sides, strict=True)
    )


def _scaled(batch: Batch) -> list[Array]:
    """Blocks lie in the last two axes, so examples are a leading one. Without a block, each
    example becomes a row with one scale."""
    call, example = batch.call, batch.example
    name, shape = next(iter(call.arrays)), example.first.shape
    is_tiled = call["scale_layout"] not in (None, "plain")
    if is_tiled or example.first.size == 0 or batch.mapped - {name, "scale"}:
        return _one_by_one(batch)

    is_whole = call["block"] is None
    padding = (1,) if is_whole or len(shape) == 1 else ()
    each = (example.first.size,) if is_whole else shape
    changes = {name: batch.spread(name).reshape(batch.size, *padding, *each)}
    if call["scale"] is not None:
        scales = (1,) if is_whole else _shape_of_scales(example)
        changes["scale"] = batch.reshaped("scale", padding + scales)
    return call.but(block=call["block"] or (1, -1), **changes).bind()


_RULES: dict[str, Callable[[Batch], list[Array]]] = {
    operation: rule
    for operations, rule in [
        ("cast isnan isinf isfinite clamp clamp_arrays", _elementwise),
        ("maximum minimum maximum_scalar minimum_scalar", _elementwise),
        ("quantize quantize_static fake_quantize fake_quantize_static dequantize", _scaled),
        ("to_fnuz", _to_fnuz),
        ("argmax argmin argmax_with_values argmin_with_values", _reduction),
        ("amax amin amax_axes amin_axes", _reduction),
        ("topk", _topk),
        ("segment_argmax segment_argmin segment_max segment_min segment_topk", _segments),
    ]
    for operation in operations.split()
}


def batched(call: Call, mapped: set[str]) -> list[Array]:
    batch = Batch(call, mapped)
    # Noise follows an element's position within its example, and each example has its own amax.
    stands_alone = call["seed_array"] is not None or call["amax_out"] is not None
    types = batch.example.describe().results
    has_room = all(x.ndim < MOST_AXES for x in (*batch.example.arrays.values(), *types))
    joins = has_room and not stands_alone and batch.size > 0
    results = (_RULES.get(call.operation, _one_by_one) if joins else _one_by_one)(batch)
    return [
        result.reshape(batch.size, *expected.shape)
        for result, expected in zip(results, types, strict=True)
    ]
