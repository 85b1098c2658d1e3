"""Times nan8 beside jax.numpy on JAX's default device, eagerly and under jit."""

import functools
import timeit
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import nan8
import numpy as np

FP8 = "float8_e4m3fn"
Function = Callable[[Any], Any]


def quantize(x: Any) -> tuple[Any, Any]:
    blocks = x.reshape(len(x), -1, 128)
    scale = jnp.abs(blocks).max(-1, keepdims=True) / 448
    return jnp.clip(blocks * (1 / scale), -448, 448).astype(FP8).reshape(x.shape), scale[..., 0]


CALLS: dict[str, tuple[Function, Function]] = {
    "`isnan`": (nan8.isnan, jnp.isnan),
    "`maximum(x, 0)`": (lambda x: nan8.maximum(x, 0), lambda x: jnp.maximum(x, 0)),
    "`cast` to fp8": (lambda x: nan8.cast(x, FP8), lambda x: jnp.clip(x, -448, 448).astype(FP8)),
    "`quantize`, (1, 128)": (lambda x: nan8.quantize(x, FP8, (1, 128)), quantize),
    "`argmax` of rows": (lambda x: nan8.argmax(x, 1), lambda x: jnp.argmax(x, 1)),
    "`topk`, k = 8": (lambda x: nan8.topk(x, 8), lambda x: jax.lax.top_k(x, 8)),
}


def finish(function: Function, x: Any) -> None:
    results = function(x)
    (results[0] if isinstance(results, (tuple, list)) else results).block_until_ready()


def microseconds(functions: list[Function], x: Any) -> list[float]:
    """The best of rounds in which the functions take turns, once their results have agreed."""
    first, *others = [jax.tree.leaves(function(x)) for function in functions]
    for results in others:
        for ours, theirs in zip(first, results, strict=True):
            np.testing.assert_allclose(ours.astype("float32"), theirs.astype("float32"), rtol=1e-6)
    calls = 100 if x.size < 1000 else 2
    timers = [timeit.Timer(functools.partial(finish, function, x)) for function in functions]
    rounds = [[timer.timeit(calls) for timer in timers] for _ in range(15)]
    return list(np.min(rounds, axis=0) / calls * 1e6)


def main() -> None:
    print("| Call | float32 | nan8, eager | JAX, eager | nan8, `jit` | JAX, `jit` |")
    print("|---|---|--:|--:|--:|--:|")
    for shape in ([1, 128], [512, 4096]):
        x = jnp.asarray(np.random.default_rng(0).standard_normal(shape, np.float32))
        for name, pair in CALLS.items():
            times = microseconds([*pair, *map(jax.jit, pair)], x)
            print(f"| {name} | {shape} |", *(f"{time:.0f} |" for time in times))


if __name__ == "__main__":
    main()
