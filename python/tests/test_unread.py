"""A 0-d array on a GPU, or under a tracer, isn't read. It still acts as the number in it."""

import nan8
import numpy as np
import pytest
from nan8._adopt import adopt
from samples import FP8, assert_same


@pytest.fixture
def tensor(monkeypatch):
    """Makes tensors whose values nan8 won't read, on a GPU if there is one."""
    torch = pytest.importorskip("torch")
    device = "cuda" if torch.cuda.is_available() else "cpu"

    def make(x):
        x = np.array(x)
        bits = torch.from_numpy(x.view(f"i{x.itemsize}"))
        return bits.view(getattr(torch, x.dtype.name)).to(device)

    if device == "cpu":
        kind = type(adopt(torch.ones(1), None)[0])
        monkeypatch.setattr(kind, "has_value", lambda self, x: False)
    monkeypatch.setattr(torch.Tensor, "item", None)
    return make


def back(x):
    import torch

    return x.cpu().view(torch.uint8).numpy().view(str(x.dtype).removeprefix("torch."))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", *FP8])
@pytest.mark.parametrize("given", ["float64", "float32", "float16", "bfloat16", "int32"])
def test_bounds_round_inward(tensor, dtype, given):
    x = np.float32([-200, -1, -0.0, 0, 1, 200]).astype(dtype)
    for lo, hi in [(0.1, 99.7), (-101.3, -0.3), (-1e-7, 1e-7), (1e-7, 6e4), (-6e4, -1e-7)]:
        lo, hi = np.array(lo).astype(given), np.array(hi).astype(given)
        expected = nan8.clamp(x, lo.item(), hi.item())
        assert_same(back(nan8.clamp(tensor(x), tensor(lo), tensor(hi))), expected)
        assert_same(back(nan8.clamp(tensor(x), tensor(lo), hi.item())), expected)


def test_bounds_beside_integers(tensor):
    x = tensor(np.int8([-100, 0, 100]))
    assert_same(back(nan8.clamp(x, tensor(-300), tensor(7))), np.int8([-100, 0, 7]))
    assert_same(back(nan8.clamp(x, tensor(np.float32(0.5)))), np.float32([0.5, 0.5, 100]))


def test_an_integer_saturates_and_never_wraps(tensor):
    x = tensor(np.int8([-100, 0, 100]))
    assert_same(back(nan8.minimum(x, tensor(300))), np.int8([-100, 0, 100]))
    assert_same(back(nan8.maximum(tensor(300), x)), np.int8([127] * 3))


@pytest.mark.parametrize("limit", [np.float32(3), 3.0, 3])
def test_amax_limit(tensor, limit):
    _, scale = nan8.quantize(tensor(np.float32([[9]])), FP8[0], (1, 1), amax_limit=tensor(limit))
    assert_same(back(scale), np.float32([[3]]) / 448)
