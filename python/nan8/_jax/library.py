"""Takes JAX's arrays and tracers, and promotes them by JAX's rules."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from nan8._arguments import name_of
from nan8._jax.functions import is_on_cpu, is_traced
from nan8._jax.numbers import with_eager_numbers
from nan8._library import Library, saturate_to_fp8
from nan8._numpy import as_array
from nan8._types import LITERALS, Array, DType

_OLDEST = (0, 10)


def _is_on_host(x: Array) -> bool:
    return not is_traced(x) and is_on_cpu(x.sharding)


def _check_fits(x: Array, dtype: DType) -> None:
    """Without x64, JAX narrows 64-bit integers, and promotes int32 and uint32 to int32."""
    if x.dtype.kind not in "iu" or dtype.kind not in "iu" or np.can_cast(x.dtype, dtype):
        return
    limits = np.iinfo(dtype)
    if is_traced(x):
        if x.ndim > 0:  # a 0-d one has been saturated
            raise TypeError(
                f"JAX promotes the operands to {dtype}, which may not hold the values of "
                f"{x.dtype}; convert them first, or enable its x64"
            )
    elif x.size > 0 and not limits.min <= int(x.min()) <= int(x.max()) <= limits.max:
        raise ValueError(
            f"JAX would make an operand {dtype}, which can't hold its values; enable its x64"
        )


def _in_halves(seed: Array) -> Array:
    """`[seed, step]` as `[[low, high], [low, high]]`, since JAX may have no int64."""
    if isinstance(seed, np.ndarray):
        return seed.astype(np.int64).view(np.uint32).reshape(2, 2)
    if seed.dtype.itemsize == 8:
        return jax.lax.bitcast_convert_type(seed, np.uint32)
    return jnp.stack([seed.astype(np.uint32), jnp.where(seed < 0, ~np.uint32(0), 0)], axis=1)


_replace = jax.custom_jvp(lambda x, corrected: corrected)
_replace.defjvp(lambda arrays, tangents: (_replace(*arrays), tangents[0]))


class Jax(Library):
    # XLA would compile again for each number.
    takes_number_scales = False

    def promote(self, operands: Sequence[Array]) -> DType:
        return jnp.result_type(*operands)

    def convert(self, x: Array, dtype: DType) -> Array:
        if x.dtype == dtype:
            return x
        if name_of(dtype).startswith("float8"):
            return saturate_to_fp8(self.functions, self.with_room_for(x, 0.0), dtype)
        if jnp.issubdtype(x.dtype, jnp.floating) and name_of(dtype) in ("float16", "bfloat16"):
            # On a GPU, XLA drops a narrowing of its own if the result is widened again.
            return self.functions.cast(None, x, dtype, "nan")
        _check_fits(x, dtype)
        return x.astype(dtype)

    def with_room_for(self, x: Array, number: Any) -> Array:
        if type(number) is float and x.dtype.kind in "biu":
            return x.astype(jnp.result_type(float))
        return x.astype(jnp.result_type(int)) if type(number) is int and x.dtype == bool else x

    def has_value(self, x: Array) -> bool:
        return not isinstance(x, jax.Array) or _is_on_host(x)

    def in_place_of(self, x: Array, corrected: Array) -> Array:
        return _replace(x, corrected)

    def fresh_seed(self, like: Array) -> Any:
        if is_traced(jnp.add(0, 0)):  # only staging makes a tracer of that; grad and vmap don't
            raise ValueError(
                "seed is needed under jit, where a drawn one would be the same in every run; "
                "pass a key from jax.random, or [seed, step]"
            )
        return self.read_seed(super().fresh_seed(like), like)

    def read_seed(self, seed: Any, like: Array) -> Any:
        """Always an array, so that a new seed needs no new program."""
        if isinstance(seed, jax.Array) and jnp.issubdtype(seed.dtype, jax.dtypes.prng_key):
            return jax.random.bits(seed, (2, 2), np.uint32)
        if isinstance(seed, (list, tuple)) and list(map(np.ndim, seed)) == [0, 0]:  # maybe traced
            return jnp.stack([self.read_seed(part, like)[0] for part in seed])
        seed = super().read_seed(seed, like)
        pair = seed if isinstance(seed, jax.Array) else np.asarray(seed)
        if pair.dtype.kind not in "iu" or pair.shape not in ((), (2,)):
            raise TypeError(
                f"seed is {pair.dtype} with the shape {pair.shape}, but should be an integer, "
                "two integers [seed, step], or a key from jax.random"
            )
        module = pair.__array_namespace__()
        return _in_halves(pair if pair.ndim == 1 else module.stack([pair, module.zeros_like(pair)]))


_JAX = Jax(with_eager_numbers())


def _as_jax(x: Any, literal: str | None) -> Array:
    if x is None or isinstance(x, jax.Array):
        return x
    x = as_array(x, literal)
    _check_fits(x, jax.dtypes.canonicalize_dtype(x.dtype))
    return jnp.asarray(x)


def adopt(
    operands: Sequence[Any], out: Any, literal: str | None
) -> tuple[Library, Sequence[Array]] | None:
    """None leaves a call to DLPack on the host, which can write to NumPy's arrays and give them."""
    if jax.__version_info__ < _OLDEST:
        return None
    if out is None and len(operands) == 1:
        return _JAX, operands
    first = next(x for x in operands if not isinstance(x, LITERALS))
    if out is not None or not isinstance(first, jax.Array):
        if all(_is_on_host(x) for x in operands if isinstance(x, jax.Array)):
            return None
        if out is not None:
            raise TypeError("out can't be given, since JAX's arrays are immutable")
    return _JAX, [_as_jax(x, literal if i > 0 else None) for i, x in enumerate(operands)]
