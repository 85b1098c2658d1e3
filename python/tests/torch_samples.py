"""What the tests of PyTorch share. Importing it skips a test file where there is no PyTorch."""

import nan8
import pytest

torch = pytest.importorskip("torch")
E4M3 = torch.float8_e4m3fn
OFFSETS = torch.tensor([1, 1, 4, 6])


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def values(*shape, dtype=torch.float32, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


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
        nan8.amax(x.view(3, -1, 4), (2, 0)),
        nan8.amin(x, (1,), keepdims=True),
        nan8.clamp(x, y - 1, y.flip(0)),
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
