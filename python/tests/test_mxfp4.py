"""MXFP4, and the layout of its scales."""

import ast
from pathlib import Path

import nan8
import numpy as np
import pytest
from samples import assert_same

FP4, MX = "float4_e2m1fn_x2", (1, 32)
random = np.random.default_rng(0)
X = np.float32(random.normal(size=(70, 352)) * np.exp2(random.integers(-30, 30, (70, 1))))


def test_ties_go_to_even():
    x = np.float32([0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 6] + [0] * 24)
    q, scale = nan8.quantize(x, FP4, MX)
    assert (q.dtype, q.shape, scale.dtype) == ("uint8", (16,), "float8_e8m0fnu")
    assert (q[:4].tobytes().hex(), scale.tobytes().hex()) == ("20426476", "7f")


def test_a_nan_stays_visible_in_its_block():
    x = np.ones(64, "bfloat16")
    x[40] = np.nan
    values = nan8.dequantize(*nan8.quantize(x, FP4, MX), "float32", MX, format=FP4)
    assert_same(values, np.repeat(np.float32([1, np.nan]), 32))


@pytest.mark.parametrize("layout", ["plain", "32x8"])
def test_the_round_trip_is_fake_quantize(library, layout):
    q, scale = nan8.quantize(library.to(X), FP4, MX, scale_layout=layout)
    values = nan8.dequantize(q, scale, "float32", MX, format=FP4, scale_layout=layout)
    assert_same(library.back(values), nan8.fake_quantize(X, FP4, MX))


def test_dequantize_decodes_as_ml_dtypes_does():
    q = np.arange(256, dtype="uint8").reshape(2, 128)
    scale = np.float32(random.integers(1, 9, (2, 16))).astype("float8_e4m3fn")  # as in NVFP4
    codes = np.stack([q & 15, q >> 4], -1).view("float4_e2m1fn").reshape(2, 16, 16)
    expected = codes.astype("float32") * scale.astype("float32")[..., None]
    ours = nan8.dequantize(q, scale, "float32", (1, 16), format=FP4)
    assert_same(ours, expected.reshape(2, 256))


def test_format_names_fp8_too():
    values = nan8.dequantize(np.uint8([0x38, 0xC0]), 3, "float32", format="float8_e4m3fn")
    assert values.tolist() == [3, -6]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("codes", [FP4, "float8_e4m3fn"])
@pytest.mark.parametrize(
    ("rule", "mode"), [("pow2_floor", "FLOOR"), ("pow2_ceil", "RCEIL"), ("pow2_even", "EVEN")]
)
def test_torchaos_bytes(rule, mode, codes, dtype):
    mx = pytest.importorskip("torchao.prototype.mx_formats.mx_tensor")
    import torch

    x = torch.from_numpy(X).to(getattr(torch, dtype))
    scale, q = mx.to_mx(x, getattr(torch, codes), 32, mx.ScaleCalculationMode[mode])
    ours = nan8.quantize(X.astype(dtype), codes, MX, scale_rule=rule, scale_dtype="uint8")
    assert_same(ours[1], scale.view(torch.uint8).numpy())
    assert_same(ours[0].view("uint8"), q.view(torch.uint8).numpy())


def pytorchs_to_blocked():
    """Taken from its file, whose imports need the tools of PyTorch's own test suite."""
    torch = pytest.importorskip("torch")
    path = Path(torch.__file__).parent / "testing/_internal/common_quantized.py"
    wanted = [
        node
        for node in ast.parse(path.read_text()).body
        if getattr(node, "name", "") in ("ceil_div", "to_blocked")
    ]
    if "swizzle_32_8" not in path.read_text():
        pytest.skip("this PyTorch has no 32x8 layout")
    names = {"torch": torch}
    exec(compile(ast.Module(wanted, []), path, "exec"), names)
    return lambda x: names["to_blocked"](torch.from_numpy(x), swizzle_32_8=True).numpy()


def test_pytorchs_layout():
    q, plain = nan8.quantize(X, FP4, MX, scale_dtype="uint8")
    ours = nan8.quantize(X, FP4, MX, scale_dtype="uint8", scale_layout="32x8")
    assert_same(ours[0], q)
    assert_same(ours[1], pytorchs_to_blocked()(plain).reshape(96, 16))


def test_an_out_with_more_rows_is_padded():
    _, least = nan8.quantize(X, FP4, MX, scale_dtype="uint8", scale_layout="32x8")
    q, scale = np.empty((70, 176), "uint8"), np.ones((256, 16), "uint8")
    nan8.quantize(X, FP4, MX, scale_dtype="uint8", scale_layout="32x8", out=(q, scale))
    assert_same(scale, np.pad(least, [(0, 160), (0, 0)]))
