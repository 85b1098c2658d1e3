"""The peers, each at its best. One that isn't installed, or lacks an operation, yields nothing."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch
from workloads import FP8, Problem

Contenders = Iterator[tuple[str, Callable[[], Any]]]


def to_numpy(x: torch.Tensor) -> Any:
    import ml_dtypes
    import numpy as np

    name = str(x.dtype).removeprefix("torch.")
    return x.view(torch.uint8).numpy().view(getattr(ml_dtypes, name, None) or np.dtype(name))


def pytorch(p: Problem) -> Contenders:
    out = torch.empty_like(p.out)
    eager: Callable[[], Any] = partial(p.formula, *p.inputs)
    if p.operation == "cast":
        eager = partial(out.copy_, *p.inputs)
    elif p.operation == "maximum" and out.dtype != FP8:
        eager = partial(torch.fmax if p.ignore_nan else torch.maximum, *p.inputs, out=out)
    yield "torch", eager
    if p.operation != "segments":
        torch.compiler.reset()
        compiled = torch.compile(lambda out, *xs: out.copy_(p.formula(*xs)), dynamic=False)
        yield "torch.compile", partial(compiled, out, *p.inputs)


def numpy(p: Problem) -> Contenders:
    import numpy as np

    xs, out = [to_numpy(x) for x in p.inputs], to_numpy(torch.empty_like(p.out))
    if p.operation == "cast":
        yield "NumPy", lambda: out.__setitem__(..., xs[0]) or out
    elif p.operation == "maximum":
        yield "NumPy", partial(np.fmax if p.ignore_nan else np.maximum, *xs, out=out)
    elif p.operation == "isnan":
        yield "NumPy", partial(np.isnan, *xs, out=out)
    elif p.operation == "argmax":
        yield "NumPy", partial(np.nanargmax if p.ignore_nan else np.ndarray.argmax, xs[0], p.axis)


def jax(p: Problem) -> Contenders:
    import jax as library
    import jax.numpy as jnp

    target = to_numpy(p.out).dtype
    formulas: dict[str, Callable[..., Any]] = {
        "cast": lambda x: x.astype(target),
        "saturate": lambda x: jnp.clip(x, -240, 240).astype(target),
        "maximum": jnp.fmax if p.ignore_nan else jnp.maximum,
        "isnan": jnp.isnan,
        "argmax": partial(jnp.nanargmax if p.ignore_nan else jnp.argmax, axis=p.axis),
    }
    formula = formulas.get(p.operation)
    if formula is None:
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

    operator = {"maximum": "Max", "isnan": "IsNaN", "argmax": "ArgMax"}.get(p.operation)
    if operator is None or p.ignore_nan or p.inputs[0].dtype != torch.float32:
        return
    arrays = {f"x{i}": to_numpy(x) for i, x in enumerate(p.inputs)}
    out = to_numpy(torch.empty_like(p.out))

    def declare(name: str, x: Any) -> Any:
        return helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
        )

    attributes: dict[str, Any] = {"axis": p.axis, "keepdims": 0} if operator == "ArgMax" else {}
    node = helper.make_node(operator, list(arrays), ["out"], **attributes)
    graph = helper.make_graph(
        [node], operator, [declare(*x) for x in arrays.items()], [declare("out", out)]
    )
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])
    options = ort.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = ort.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name, x in arrays.items():
        binding.bind_cpu_input(name, x)
    binding.bind_output("out", "cpu", 0, out.dtype, out.shape, out.ctypes.data)
    yield "ONNX Runtime", lambda: session.run_with_iobinding(binding) or out


def bottleneck(p: Problem) -> Contenders:
    import bottleneck as library

    if p.operation == "argmax" and p.ignore_nan:
        yield "bottleneck", partial(library.nanargmax, to_numpy(p.inputs[0]), p.axis)


def numkong(p: Problem) -> Contenders:
    import numkong as library

    if p.inputs[0].dtype != torch.float32:
        return
    x = to_numpy(p.inputs[0])
    if p.operation == "argmax":
        yield "NumKong", partial(library.argmax, x, p.axis)
    elif p.operation == "cast":
        out = library.astype(x, "e4m3")
        yield "NumKong", partial(library.astype, x, "e4m3", out=out)


def torch_scatter(p: Problem) -> Contenders:
    import torch_scatter as library

    if p.operation == "segments":
        yield "torch_scatter", lambda: library.segment_max_csr(*p.inputs[:2])[1]


def through_python(p: Problem) -> Contenders:
    """nan8's other interfaces, with `out` and without."""
    import nan8

    nan: Any = "ignore" if p.ignore_nan else "propagate"
    cast = partial(nan8.cast, dtype=p.out.dtype)
    functions: dict[str, Callable[..., Any]] = {
        "cast": cast,
        "saturate": cast,
        "quantize": partial(nan8.quantize, dtype=FP8, block=(1, p.group)),
        "maximum": partial(nan8.maximum, nan=nan),
        "isnan": nan8.isnan,
        "argmax": partial(nan8.argmax, axis=p.axis, nan=nan),
        "segments": nan8.segment_argmax,
    }
    for name, convert in (("NumPy", to_numpy), ("PyTorch", torch.detach)):
        call = partial(functions[p.operation], *map(convert, p.inputs[:2]))
        yield f"nan8 on {name}", partial(call, out=call())
        yield f"nan8 on {name}, no out", call


def peers(p: Problem, is_held_to_avx2: bool) -> Contenders:
    yield from pytorch(p)
    if p.out.device.type == "cpu":
        for peer in (numpy, jax, onnxruntime, bottleneck, numkong, torch_scatter):
            if find_spec(peer.__name__) is not None and not (
                is_held_to_avx2 and peer in (onnxruntime, numkong)
            ):
                yield from peer(p)
