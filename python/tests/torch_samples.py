"""What the tests of PyTorch share. Importing it skips a test file where there is no PyTorch."""

import nan8
import pytest

torch = pytest.importorskip("torch")
E4M3 = torch.float8_e4m3fn
FP4 = torch.float4_e2m1fn_x2
OFFSETS = torch.tensor([1, 1, 4, 6])
ROWS = torch.tensor([0, 5, 5, 2, 5, 1])
ENDS = torch.tensor([8, 2, 0, 5, 1, 9])


class Recorder(pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode):
    """Keeps each operator that runs, with its arguments."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.calls.append((operator, args))
        return operator(*args, **kwargs or {})


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def same_bytes(actual, expected):
    if isinstance(expected, (tuple, list)):
        for pair in zip(actual, expected, strict=True):
            same_bytes(*pair)
        return
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    bits = getattr(torch, f"int{8 * expected.itemsize}")
    same(actual.detach().view(bits), expected.detach().view(bits))


def edge_values(*shape, seed=0):
    """Many ties, zeros of both signs, Infs and NaNs."""
    edges = torch.tensor([torch.nan, -torch.nan, -torch.inf, torch.inf, -0.0, 0, 2, 2, -1])
    picks = torch.randint(27, shape, generator=torch.Generator().manual_seed(seed))
    return edges[picks % 9].where(picks < 9, values(*shape, seed=seed).mul(4).round() / 2)


def values(*shape, dtype=torch.float32, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


def everything(x, y):
    """Every operator, for x of shape [6, 8] and y of [8]. The first tuple's results have a
    gradient, which is a true derivative in all but its first four."""
    q, scale = nan8.quantize(x, "float8_e4m3fn", (1, 4), bound=224, divide=True)
    fnuz, doubled = nan8.to_fnuz(q, scale)
    packed, exponents = nan8.quantize(x, FP4, (1, 4))
    return (
        nan8.cast(nan8.cast(x, E4M3), "float32"),
        nan8.fake_quantize(x, FP4, (1, 4)),
        nan8.fake_quantize(x, E4M3, scale=0.25),
        nan8.fake_quantize(x, E4M3, (1, 4), scale=scale),
        nan8.maximum(x, y),
        nan8.minimum(x, y.double(), nan="ignore"),
        nan8.maximum(0, x),
        nan8.minimum(x, 0.5),
        nan8.clamp(x, None, 1),
        nan8.argmax(x, 1, return_values=True)[0],
        nan8.argmin(x, return_values=True, keepdims=True)[0],
        nan8.amax(x, -2),
        nan8.amin(x),
        nan8.amax(x.unflatten(1, (2, 4)), (2, 0)),
        nan8.amin(x, (1,), keepdims=True),
        nan8.clamp(x, y - 1, 0.5 - y),
        nan8.segment_argmax(x, OFFSETS, empty=0)[0],
        nan8.segment_argmin(x, OFFSETS, empty=0, absolute=True)[0],
        nan8.segment_max(x, [0, 2, 6]),
        nan8.segment_min(x, OFFSETS, empty=-1.5),
        nan8.segment_max(x, OFFSETS, rows=ROWS, empty=0),
        nan8.segment_argmin(x, OFFSETS, rows=ROWS.int(), empty=0, index_dtype="int32")[0],
        nan8.segment_topk(x, OFFSETS, 3)[0].nan_to_num(neginf=0),
        nan8.topk(x, 2, 0, largest=False)[0],
        nan8.topk(x, 3, end=ENDS, order="index")[0].nan_to_num(neginf=0),
    ), (
        nan8.dequantize(fnuz, doubled, torch.bfloat16, (1, 4)),
        nan8.quantize(x, E4M3, scale=0.25)[0].float(),
        nan8.quantize(x, E4M3, (1, 4), scale=scale)[0].float(),
        nan8.dequantize(nan8.to_fnuz(q, 0.5)[0], 0.25, "float16"),
        nan8.dequantize(packed, exponents, "float32", (1, 4)),
        nan8.cast(x.float(), "bfloat16", rounding="stochastic", seed=2**63 + 5),
        nan8.isnan(x),
        nan8.isinf(x),
        nan8.isfinite(x),
        nan8.scan_nonfinite(x),
        nan8.argmax(x),
        nan8.argmin(x, 0, index_dtype="int32"),
    )
