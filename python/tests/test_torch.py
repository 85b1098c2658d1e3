"""PyTorch's results, operators, compiler and gradients."""

import nan8
import numpy as np
import pytest
from samples import FP8

torch = pytest.importorskip("torch")
E4M3 = torch.float8_e4m3fn
OFFSETS = torch.tensor([1, 1, 4, 6])


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def values(*shape, dtype=torch.float32, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_results_equal_pytorchs(dtype):
    a, b = values(6, 40, dtype=dtype) * 50, values(40, dtype=dtype, seed=1)
    for fp8 in FP8:
        same(nan8.cast(a, fp8).float(), a.to(getattr(torch, fp8)).float())
    a[2, 3], a[4, 1], b[7] = torch.nan, torch.inf, torch.nan
    for name in ["isnan", "isinf", "isfinite", "argmax", "argmin", "amax", "amin"]:
        same(getattr(nan8, name)(a), getattr(torch, name)(a))
    same(nan8.maximum(a, b), torch.maximum(a, b))
    same(nan8.minimum(a, b, nan="ignore"), torch.fmin(a, b))
    same(nan8.clamp(a, -1, 2), a.clamp(-1, 2))
    same(nan8.argmin(a, 0, return_values=True), tuple(a.min(0)))
    same(nan8.segment_max(a, OFFSETS), torch.segment_reduce(a, "max", offsets=OFFSETS))
    same(nan8.segment_min(a, OFFSETS.numpy()), torch.segment_reduce(a, "min", offsets=OFFSETS))


@pytest.mark.parametrize("a", [torch.uint8, torch.int32, torch.bfloat16, torch.float32])
@pytest.mark.parametrize(
    "b",
    [
        torch.tensor([3]),
        torch.tensor(3),
        torch.tensor(2.5).double(),
        torch.tensor([2.5]).half(),
        3,
        2.5,
    ],
)
def test_operands_are_promoted_as_in_pytorch(a, b):
    x = torch.arange(6).to(a)
    same(nan8.maximum(x, b), x.clamp(min=b))


def test_a_scale_is_float32_whatever_the_default_dtype():
    torch.set_default_dtype(torch.bfloat16)
    try:
        scale = nan8.quantize(torch.ones(2), E4M3, scale=0.1)[1]
    finally:
        torch.set_default_dtype(torch.float32)
    same(scale, torch.tensor(0.1))


def test_unusual_tensors():
    x = values(5)
    unaligned = torch.frombuffer(bytearray(b"." + x.numpy().tobytes()), dtype=x.dtype, offset=1)
    nan8.maximum(unaligned, 0, out=unaligned)
    assert unaligned.tolist() == x.relu().tolist()
    same(nan8.amax(torch.complex(x, x).conj().imag), (-x).max())
    same(nan8.argmax(x.expand(3, 5).t(), 0), x.argmax().expand(3))
    same(nan8.maximum(x.numpy()[::-1], x), torch.maximum(x.flip(0), x))
    assert nan8.quantize(torch.empty(4, 300, device="meta"), E4M3, (1, 128))[1].shape == (4, 3)
    assert nan8.cast(np.float32([1]), E4M3).dtype == "float8_e4m3fn"
    with torch.inference_mode():
        y = x.clone()
        same(nan8.maximum(y, 0, out=y), x.relu())
    for bad, message in [
        (x.to_sparse(), "sparse"),
        (x.cfloat(), "complex64"),
        (torch.nested.as_nested_tensor([x], layout=torch.jagged), "nested"),
    ]:
        with pytest.raises(TypeError, match=message):
            nan8.isnan(bad)
    with pytest.raises(TypeError, match="out should be a tensor"):
        nan8.isnan(x, out=np.empty(5, bool))


def everything(x, y):
    q, scale = nan8.quantize(x, "float8_e4m3fn", (1, 4), bound=224, divide=True)
    fnuz, doubled = nan8.to_fnuz(q, scale)
    return (
        nan8.cast(nan8.cast(x, E4M3), "float32"),
        nan8.maximum(x, y),
        nan8.minimum(x, y.double(), nan="ignore"),
        nan8.maximum(0, x),
        nan8.minimum(x, 0.5),
        nan8.clamp(x, None, 1),
        nan8.argmax(x, 1, return_values=True)[0],
        nan8.argmin(x, return_values=True, keepdims=True)[0],
        nan8.amax(x, -2),
        nan8.amin(x),
        nan8.segment_argmax(x, OFFSETS, empty=0)[0],
        nan8.segment_argmin(x, OFFSETS, empty=0, absolute=True)[0],
        nan8.segment_max(x, [0, 2, 6]),
        nan8.segment_min(x, OFFSETS, empty=-1.5),
    ), (
        nan8.dequantize(fnuz, doubled, torch.bfloat16, (1, 4)),
        nan8.quantize(x, E4M3, scale=0.25)[0].float(),
        nan8.isnan(x),
        nan8.isinf(x),
        nan8.isfinite(x),
        nan8.scan_nonfinite(x),
        nan8.argmax(x),
        nan8.argmin(x, 0, index_dtype="int32"),
    )


def test_every_operator_passes_opcheck(monkeypatch):
    from torch.utils._python_dispatch import TorchDispatchMode

    allclose = torch.allclose  # which opcheck applies to the inputs, and which lacks fp8
    monkeypatch.setattr(
        torch, "allclose", lambda a, b, **how: allclose(a.double(), b.double(), **how)
    )

    calls = {}

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            if operator.namespace == "nan8":
                calls.setdefault(operator, args)
            return operator(*args, **kwargs or {})

    with Recorder():
        everything(values(6, 8), values(8, seed=1))
    assert len(calls) == len(nan8._torch_operators.PARAMETERS)
    for operator, arguments in calls.items():
        has_gradient = (
            "quantize" not in operator.name()
            and "fnuz" not in operator.name()
            and "cast" not in operator.name()
        )
        first = arguments[0].detach().requires_grad_(has_gradient)
        torch.library.opcheck(operator, (first, *arguments[1:]))


def total(results):
    return sum((result * (i + 1)).sum() for i, result in enumerate(results))


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_results_and_gradients(dynamic):
    inputs = values(6, 8).requires_grad_(), values(8, seed=1).requires_grad_()
    torch.compiler.reset()
    compiled = torch.compile(everything, fullgraph=True, dynamic=dynamic)
    with torch.no_grad():
        same(compiled(*inputs), everything(*inputs))
    compiled = torch.compile(lambda x, y: everything(x, y)[0], fullgraph=True, dynamic=dynamic)
    torch.testing.assert_close(
        torch.autograd.grad(total(compiled(*inputs)), inputs),
        torch.autograd.grad(total(everything(*inputs)[0]), inputs),
    )


def test_a_first_call_may_be_compiled():
    from test_process import output_of

    program = """
import torch
def f(x, out): return nan8.argmax(nan8.clamp(x, None, 1, out=out))
out = torch.zeros(2)
compiled = torch.compile(f, fullgraph=True, backend='aot_eager')
print(compiled(torch.tensor([0.0, 5]), out).item(), out[1].item())
"""
    assert output_of(program) == ["1", "1.0"]


def test_gradients_match_differences():
    inputs = [values(6, 8).double().requires_grad_(), values(8, seed=1).double().requires_grad_()]
    assert torch.autograd.gradcheck(lambda x, y: everything(x, y)[0][1:], inputs)


@pytest.mark.parametrize("dtype", [torch.float32, E4M3])
def test_the_first_winner_takes_the_whole_gradient(dtype):
    def gradient(function, *numbers):
        x = torch.tensor(numbers).to(dtype).requires_grad_()
        result = function(x)
        return torch.autograd.grad(result, x, torch.ones_like(result))[0].float().tolist()

    nan, twos = torch.nan, torch.full((3,), 2.0).to(dtype)
    assert gradient(nan8.amax, 1.0, 3, 3) == [0, 1, 0]
    assert gradient(nan8.amin, 1.0, nan, nan) == [0, 1, 0]
    assert gradient(lambda x: nan8.maximum(x, twos), 2.0, 1, nan) == [1, 0, 1]
    assert gradient(lambda x: nan8.maximum(twos, x, nan="ignore"), 2.0, 3, nan) == [0, 1, 0]
    assert gradient(lambda x: nan8.clamp(x, 1, 2), 0.0, 2, 3) == [0, 1, 0]
    assert gradient(lambda x: nan8.segment_max(x, [0, 0, 2, 2]), 5.0, 5, 9) == [1, 0, 0]
    assert gradient(lambda x: nan8.cast(x, "float8_e5m2"), 1.0, 400) == [1, 1]


def test_no_gradient_is_dropped_silently():
    x = values(4).requires_grad_()
    for quantize in (
        nan8.quantize,
        torch.compile(nan8.quantize, fullgraph=True, backend="aot_eager"),
    ):
        q, _ = quantize(x, E4M3)
        with pytest.raises(RuntimeError, match="quantize has no gradient"):
            q.float().sum().backward()
    with pytest.raises(RuntimeError, match="dequantize has no gradient"):
        nan8.dequantize(q.detach(), x[0].abs(), "float32").sum().backward()
    with pytest.raises(TypeError, match="lo requires a gradient"):
        nan8.clamp(x, x[0], None)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(nan8.amax, (x.detach(),), (x.detach(),))
    out = torch.empty(4)
    nan8.maximum(x, 0, out=out).sum().backward()
    same(x.grad, (x > 0).float())


def test_writing_to_out_bumps_its_version():
    weight, x = values(4).requires_grad_(), values(4)
    product = (weight * x).sum()
    nan8.maximum(x, 0, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


@pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")
def test_errors():
    x = values(4).requires_grad_()
    for error, message, call in [
        (TypeError, "masked", lambda: nan8.isnan(torch.masked.masked_tensor(values(4), x > 0))),
        (TypeError, "list of tensors", lambda: nan8.maximum(x, [x[0]])),
        (TypeError, "nan is 3", lambda: nan8.amax(x, nan=3)),
        (ValueError, "200", lambda: nan8.minimum(torch.tensor([5]).char(), np.int64(200))),
        (TypeError, "no input is", lambda: nan8.isnan([1.0], out=torch.empty(1, dtype=bool))),
        (TypeError, "Float8", lambda: nan8.maximum(x, values(4, dtype=E4M3))),
        (TypeError, "out is int64", lambda: nan8.maximum(x, 0, out=torch.arange(4))),
        (ValueError, r"out has shape \(3,\)", lambda: nan8.maximum(x, 0, out=values(3))),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_an_operand_loses_neither_range_nor_digits():
    ones = torch.ones(1).to(torch.float8_e4m3fnuz)
    for large in (np.float32(1000), torch.tensor(1000.0), torch.tensor(1000)):
        assert nan8.maximum(ones, large).item() == 240
    assert nan8.maximum(torch.zeros(2).double(), [0.1, 1e300]).tolist() == [0.1, 1e300]
    assert nan8.maximum(torch.ones(1, requires_grad=True), 2**70).item() == 2**70


def test_a_refused_call_writes_neither_output():
    out = torch.zeros(()), torch.zeros((), dtype=torch.int32)
    with pytest.raises(TypeError, match="out is int32"):
        nan8.argmax(torch.ones(2, requires_grad=True), return_values=True, out=out)
    assert out[0] == 0


def test_a_compiled_function_may_log_a_scale_and_take_numpy_offsets():
    def step(x, offsets):
        return nan8.segment_max(x, offsets).sum(), nan8.quantize(x, E4M3)[1]

    x = torch.tensor([1.0, 2], requires_grad=True)
    torch.compile(step, fullgraph=True, backend="aot_eager")(x, np.array([0, 2]))[0].backward()
    assert x.grad.tolist() == [0, 1]


def test_export_with_symbolic_numbers(tmp_path):
    from test_process import output_of

    class Model(torch.nn.Module):
        def forward(self, x):
            return nan8.minimum(nan8.clamp(x, None, x.shape[0] - 1), x.shape[0] - 2)

    program = torch.export.export(Model(), (values(4),), dynamic_shapes=[[torch.export.Dim.AUTO]])
    torch.export.save(program, tmp_path / "model.pt2")
    loading = f"""
import torch
nan8.register_torch_operators()
print(torch.export.load('{tmp_path}/model.pt2').module()(torch.full((7,), 9.0))[0].item())
"""
    assert output_of(loading) == ["5.0"]
