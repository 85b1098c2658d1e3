"""The peers, each at its best. One that isn't installed, or lacks an operation, yields nothing."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from problems import FNUZ, FP8, Problem, is_fp8

Contenders = Iterator[tuple[str, Callable[[], Any]]]

INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def to_numpy(x: torch.Tensor) -> Any:
    import ml_dtypes
    import numpy as np

    name = str(x.dtype).removeprefix("torch.")
    return (
        x.view(INTEGERS[x.itemsize]).numpy().view(getattr(ml_dtypes, name, None) or np.dtype(name))
    )


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def _is_dense(p: Problem) -> bool:
    """JAX and ONNX Runtime would be handed a dense copy of any other input, outside the timing."""
    return all(x.is_contiguous() for x in p.inputs)


def pytorch(p: Problem) -> Contenders:
    out = torch.zeros_like(p.out)
    eager: Callable[[], Any] = partial(p.formula, *p.inputs)
    if p.function == "cast" and out.dtype != FNUZ:  # which has to be clamped
        eager = partial(out.copy_, *p.inputs)
    elif p.function == "maximum" and not is_fp8(out.dtype):
        eager = partial(torch.fmax if p.ignores_nan else torch.maximum, *p.inputs, out=out)
    elif p.function == "clamp" and not is_fp8(out.dtype):
        eager = partial(torch.clamp, *p.inputs, p.options["lo"], p.options["hi"], out=out)
    elif p.function in ("argmax", "amax") and not (is_fp8(p.inputs[0].dtype) or p.ignores_nan):
        eager = partial(getattr(torch, p.function), *p.inputs, p.options["axis"], out=out)
    yield "torch", eager
    if p.function != "segment_argmax":
        torch.compiler.reset()

        def write(outs: list[torch.Tensor], *xs: torch.Tensor) -> tuple[torch.Tensor, ...]:
            results = as_tuple(p.formula(*xs))
            return tuple(outs[i].copy_(result) for i, result in enumerate(results))

        outs = [torch.zeros_like(result) for result in p.results]
        yield "torch.compile", partial(torch.compile(write, dynamic=False), outs, *p.inputs)


def numpy(p: Problem) -> Contenders:
    import numpy as np

    xs, out = [to_numpy(x) for x in p.inputs], to_numpy(torch.zeros_like(p.out))
    axis = p.options.get("axis")
    calls: dict[str, Callable[[], Any]] = {
        "cast": lambda: out.__setitem__(..., xs[0]) or out,
        "maximum": partial(np.fmax if p.ignores_nan else np.maximum, *xs, out=out),
        "clamp": partial(xs[0].clip, *np.array([-1, 6]).astype(out.dtype), out=out),
        "isnan": partial(np.isnan, *xs, out=out),
        "argmax": partial(np.nanargmax if p.ignores_nan else np.ndarray.argmax, xs[0], axis, out),
        "amax": partial(np.maximum.reduce, xs[0], axis, out=out),
    }
    if p.function in calls and p.out.dtype != FNUZ:
        yield "NumPy", calls[p.function]


def jax(p: Problem) -> Contenders:
    import jax as library
    import jax.numpy as jnp

    library.config.update(
        "jax_enable_x64", p.inputs[0].itemsize == 8 or p.out.dtype == torch.float64
    )
    target, axis = to_numpy(p.out).dtype, p.options.get("axis")

    def saturate(x: Any) -> Any:
        return jnp.clip(x.astype("float32"), -240, 240).astype(target)

    formulas: dict[str, Callable[..., Any]] = {
        "cast": saturate if p.out.dtype == FNUZ else lambda x: x.astype(target),
        "maximum": jnp.fmax if p.ignores_nan else jnp.maximum,
        "clamp": lambda x: jnp.clip(x, p.options["lo"], p.options["hi"]),
        "isnan": jnp.isnan,
        "argmax": partial(jnp.nanargmax if p.ignores_nan else jnp.argmax, axis=axis),
        "amax": partial(jnp.max, axis=axis),
    }
    formula = formulas.get(p.function)
    if formula is None or not _is_dense(p):
        return
    xs = [jnp.asarray(to_numpy(x)) for x in p.inputs]
    # Donating the last result is how JAX reuses an output.
    compiled = library.jit(lambda _, *xs: formula(*xs), donate_argnums=0, keep_unused=True)
    result = [formula(*xs)]

    def call() -> Any:
        result[0] = compiled(result[0], *xs)
        return result[0].block_until_ready()

    yield "JAX", call


def onnxruntime(p: Problem) -> Contenders:
    import onnxruntime as ort
    from onnx import helper

    operators = {"maximum": "Max", "isnan": "IsNaN", "argmax": "ArgMax", "amax": "ReduceMax"}
    operator = operators.get(p.function)
    is_supported = p.inputs[0].dtype in (torch.float64, torch.float32, torch.int32)
    if operator is None or p.ignores_nan or not is_supported or not _is_dense(p):
        return
    arrays = {f"x{i}": to_numpy(x) for i, x in enumerate(p.inputs)}
    out = to_numpy(torch.zeros_like(p.out))

    def declare(name: str, x: Any) -> Any:
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
        )

    attributes: dict[str, dict[str, Any]] = {
        "ArgMax": {"axis": p.options.get("axis"), "keepdims": 0},
        "ReduceMax": {"axes": [p.options.get("axis")], "keepdims": 0},
    }
    node = helper.make_node(operator, list(arrays), ["out"], **attributes.get(operator, {}))
    graph = helper.make_graph(
        [node], operator, [declare(*x) for x in arrays.items()], [declare("out", out)]
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])
    options = ort.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or it slows the next
    session = ort.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name, x in arrays.items():
        binding.bind_cpu_input(name, x)
    binding.bind_output("out", "cpu", 0, out.dtype, out.shape, out.ctypes.data)
    yield "ONNX Runtime", lambda: session.run_with_iobinding(binding) or out


def bottleneck(p: Problem) -> Contenders:
    import bottleneck as library

    if p.function == "argmax" and p.ignores_nan:
        yield "bottleneck", partial(library.nanargmax, to_numpy(p.inputs[0]), p.options["axis"])


def numkong(p: Problem) -> Contenders:
    """Its reductions skip NaNs, so they do less than the others' where NaN is to propagate."""
    import numkong as library

    if torch.backends.cpu.get_cpu_capability() == "AVX2":
        for with_avx512 in ("skylake", "icelake", "genoa", "sapphire", "turin"):
            library.disable_capability(with_avx512)
    x = library.from_dlpack(p.inputs[0])
    if p.function in ("argmax", "amax"):
        reduce = library.argmax if p.function == "argmax" else library.max
        yield "NumKong", partial(reduce, x, p.options["axis"])
    elif p.function == "cast" and p.out.dtype != FNUZ:
        out = library.from_dlpack(torch.zeros_like(p.out))
        if (p.inputs[0].dtype, p.out.dtype) != (torch.float64, FP8):  # which it rounds twice
            yield "NumKong", partial(library.astype, x, out.dtype, out=out)


def torch_scatter(p: Problem) -> Contenders:
    import torch_scatter as library

    if p.function == "segment_argmax" and not is_fp8(p.inputs[0].dtype):
        values = torch.zeros_like(p.out)
        yield "torch_scatter", partial(library.segment_max_csr, *p.inputs, values)


def through_python(p: Problem) -> Contenders:
    """nan8's other interfaces, with `out` and without."""
    import nan8

    for name, convert in (("NumPy", to_numpy), ("PyTorch", torch.detach)):
        call = partial(getattr(nan8, p.function), *map(convert, p.inputs), **p.options)
        out = call()
        for result in as_tuple(out):
            # fp4 can't be assigned to.
            is_byte_tensor = isinstance(result, torch.Tensor) and result.itemsize == 1
            (result.view(torch.uint8) if is_byte_tensor else result)[...] = 0
        has_out = p.function != "scan_nonfinite"
        yield f"nan8 on {name}", partial(call, out=out) if has_out else call
        yield f"nan8 on {name}, no out", call


def peers(device: str) -> list[Callable[[Problem], Contenders]]:
    others = (
        (numpy, jax, onnxruntime, bottleneck, numkong, torch_scatter) if device == "cpu" else ()
    )
    return [pytorch, *(peer for peer in others if find_spec(peer.__name__) is not None)]
