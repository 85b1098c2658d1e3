"""Gives each primitive its rules: for types, for XLA, for vmap and for differentiation."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.interpreters import ad, batching, mlir

from nan8._backends import cpu, gpu
from nan8._jax.batching import batched
from nan8._jax.calls import PRIMITIVES, Call
from nan8._jax.gradients import differentiated
from nan8._types import Array


def _result_types(operation: str, /, *operands: Any, **parameters: Any) -> list[Any]:
    """XLA gathers a custom call's operands, so its results are replicated. Within shard_map they
    vary wherever an operand does."""
    first = operands[0]
    varying = frozenset().union(*(x.manual_axis_type.varying for x in operands))
    return [
        first.update(
            shape=result.shape,
            dtype=result.dtype,
            weak_type=False,
            sharding=first.sharding.update(spec=jax.sharding.PartitionSpec()),
            manual_axis_type=first.manual_axis_type.update(varying=varying),
        )
        for result in Call.of(operation, operands, parameters).describe().results
    ]


@functools.cache
def _module_for(platform: str) -> Any:
    """By the time a program is lowered for a GPU, JAX has loaded the runtime that nan8 shares."""
    module, xla_platform = (cpu, "cpu") if platform == "cpu" else (gpu(), platform.upper())
    jax.ffi.register_ffi_target("nan8", module.xla.queue, xla_platform)
    jax.ffi.register_ffi_target("nan8_waiting", module.xla.queue_and_wait, xla_platform)
    return module


def _lower(
    operation: str, platform: str, context: Any, /, *operands: Any, **parameters: Any
) -> Any:
    """The workspace is one more result, so that XLA plans it with the program's other memory."""
    call = Call.of(operation, context.avals_in, parameters)
    results, workspace_bytes, words = call.describe(_module_for(platform))
    if workspace_bytes > 0:
        workspace = jax.core.ShapedArray((workspace_bytes,), np.uint8)
        context = context.replace(avals_out=[*context.avals_out, workspace])
    in_place = {} if call["amax_out"] is None else {len(operands) - 1: len(results) - 1}
    target = "nan8_waiting" if call["check"] else "nan8"
    lower = jax.ffi.ffi_lowering(target, operand_output_aliases=in_place)
    made = lower(context, *operands, operation=operation, arguments=np.array(words, np.int64))
    return list(made)[: len(results)]


@functools.lru_cache(maxsize=1024)
def _compiled(operation: str, **parameters: Any) -> Any:
    return jax.jit(functools.partial(PRIMITIVES[operation].bind, **parameters))


def _run(operation: str, /, *operands: Array, **parameters: Any) -> Any:
    with jax.disable_jit(False):
        return _compiled(operation, **parameters)(*operands)


def _batch(operation: str, operands: Sequence[Array], axes: Any, /, **parameters: Any) -> Any:
    mapped = {
        name for name, axis in zip(parameters["given"], axes, strict=True) if axis is not None
    }
    leading = [
        x if axis is None else jax.numpy.moveaxis(x, axis, 0)
        for x, axis in zip(operands, axes, strict=True)
    ]
    results = batched(Call.of(operation, leading, parameters), mapped)
    return results, [0] * len(results)


def _differentiate(operation: str, operands: Any, tangents: Any, /, **parameters: Any) -> Any:
    named = zip(parameters["given"], tangents, strict=True)
    results, found = differentiated(
        Call.of(operation, operands, parameters),
        {name: tangent for name, tangent in named if type(tangent) is not ad.Zero},
    )
    return results, [
        found[i] if i in found else ad.Zero(jax.typeof(result).to_tangent_aval())
        for i, result in enumerate(results)
    ]


def register_rules() -> None:
    for operation, primitive in PRIMITIVES.items():
        primitive.multiple_results = True
        primitive.def_abstract_eval(functools.partial(_result_types, operation))
        primitive.def_impl(functools.partial(_run, operation))
        batching.primitive_batchers[primitive] = functools.partial(_batch, operation)
        ad.primitive_jvps[primitive] = functools.partial(_differentiate, operation)
        for platform in ("cpu", "rocm", "cuda"):
            rule = functools.partial(_lower, operation, platform)
            mlir.register_lowering(primitive, rule, platform)
