"""PyTorch's tensors, in eager mode."""

import nan8
import numpy as np
import pytest
from samples import FP8, output_of
from torch_samples import E4M3, OFFSETS, Recorder, same, same_bytes, torch, values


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


@pytest.mark.parametrize("pick", [nan8.maximum, nan8.minimum])
@pytest.mark.parametrize("make", [np.array, np.int64, torch.tensor])
def test_a_0d_operand_never_wraps(pick, make):
    x = torch.tensor([1, 200], dtype=torch.uint8)
    same(pick(x, make(7)), pick(x, 7))
    for bad in (-1, 256):
        with pytest.raises(ValueError, match=f"b is {bad}, which uint8 can't hold"):
            pick(x, make(bad))
        with pytest.raises(ValueError, match=f"a is {bad}, which uint8 can't hold"):
            pick(make(bad), x)


@pytest.mark.parametrize("make", [int, np.int64, torch.tensor])
def test_clamp_never_wraps_a_0d_input(make):
    bound = torch.tensor([1, 200], dtype=torch.uint8)
    assert nan8.clamp(make(7), bound).tolist() == [7, 200]
    assert nan8.clamp(make(7), None, bound).tolist() == [1, 7]
    assert nan8.clamp(make(7), bound, 100).tolist() == [7, 100]
    assert nan8.clamp(make(7), 9, bound).tolist() == [1, 9]
    for bad, bounds in [(300, (bound,)), (-1, (None, bound)), (256, (bound, bound))]:
        with pytest.raises(ValueError, match=f"x is {bad}, which uint8 can't hold"):
            nan8.clamp(make(bad), *bounds)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
@pytest.mark.parametrize("bad", [torch.tensor(1 + 2j), np.array(1j), np.ma.masked])
def test_a_0d_operand_is_never_stripped_of_a_part(dtype, bad):
    x = torch.ones(2, dtype=dtype)
    for call in (nan8.maximum, nan8.clamp, lambda x, bad: nan8.segment_max(x, [0], empty=bad)):
        with pytest.raises(TypeError, match=r"complex|masked"):
            call(x, bad)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_meta_operand_beside_real_data_is_refused(requires_grad):
    x = torch.nn.Parameter(torch.ones(4), requires_grad)
    q, meta = torch.ones(4).to(E4M3), torch.empty(4, device="meta")
    for call in [
        lambda: nan8.maximum(x, meta),
        lambda: nan8.minimum(meta, x),
        lambda: nan8.maximum(x, meta[0].long()),
        lambda: nan8.clamp(x, None, meta),
        lambda: nan8.clamp(x, meta[0]),
        lambda: nan8.segment_max(x, meta.long()),
        lambda: nan8.quantize(x, E4M3, scale=meta[0]),
        lambda: nan8.dequantize(q, meta[0], "float32"),
        lambda: nan8.to_fnuz(q, meta[0]),
        lambda: nan8.maximum(x, 0, out=meta),
        lambda: torch.ops.nan8.maximum(x, meta, "ignore"),
        lambda: torch.ops.nan8.clamp(x, None, None, "ignore", meta[0]),
    ]:
        with pytest.raises(ValueError, match="meta"):
            call()


def test_meta_tensors_get_the_calls_own_refusals():
    x = torch.empty(4, 0, device="meta")
    with pytest.raises(ValueError, match="nothing to reduce"):
        nan8.amax(x, 1)
    with pytest.raises(TypeError, match="index_dtype is float32"):
        nan8.argmax(x, 0, index_dtype="float32")
    assert nan8.quantize(x, E4M3, (3, 1), scale_dtype="uint8")[1].dtype == torch.uint8


def test_an_old_pytorch_is_refused():
    program = """
import torch
torch.__version__ = type(torch.__version__)('2.9.1')
try: nan8.isnan(torch.ones(1))
except RuntimeError as error: print('needs PyTorch 2.10' in str(error))
"""
    assert output_of(program) == ["True"]


def test_integers_keep_all_their_digits():
    x = torch.zeros(1, dtype=torch.int64)
    assert nan8.maximum(x, 2**62 + 1).item() == 2**62 + 1
    assert nan8.maximum(x.to(torch.uint64), 2**64 - 1).item() == 2**64 - 1
    with pytest.raises(ValueError, match="b is 100000, which int8"):
        nan8.maximum(x.char(), 100_000)


def test_results_keep_the_order_of_their_input():
    x = values(2, 3, 4, 5).to(memory_format=torch.channels_last)
    for like in (x, x[:, :, ::2], x[:1].expand_as(x)):
        assert nan8.cast(like, E4M3).stride() == torch.empty_like(like).stride()


def test_out_is_written_without_a_copy_unless_it_overlaps():
    x, q = values(4, 8), torch.empty(4, 8, dtype=E4M3)
    with Recorder() as recorder:
        results = nan8.quantize(x, E4M3, (1, -1), out=q)
    assert [str(operator) for operator, _ in recorder.calls] == ["nan8_kernels.quantize.out"]
    assert results[0] is q
    same_bytes(results, nan8.quantize(x, E4M3, (1, -1)))
    y = torch.arange(5.0)
    nan8.maximum(y[:-1], 1, out=y[1:])
    assert y.tolist() == [0, 1, 1, 2, 3]
    with pytest.raises(ValueError, match="overlaps itself"):
        nan8.maximum(y, 1, out=y[:1].expand(5))


def test_a_result_that_does_not_fit_in_memory():
    with pytest.raises(torch.OutOfMemoryError, match="out of memory"):
        nan8.isnan(torch.ones(1).expand(2**50))
