"""The options that docs/quantization.md gives for other libraries' bytes."""

import nan8
import numpy as np
import pytest
from samples import FP8, assert_same, largest

random = np.random.default_rng(0)
X = (random.normal(size=(512, 1024)) * np.exp2(random.integers(-12, 12, (512, 1)))).astype(
    "bfloat16"
)
WIDE = X.astype("float32")


def assert_same_pair(ours, q, scale):
    assert_same(ours[0], q.reshape(X.shape))
    assert_same(ours[1], scale.reshape(ours[1].shape))


@pytest.mark.parametrize(("fp8", "bound"), [("float8_e4m3fn", 448), ("float8_e4m3fnuz", 224)])
def test_the_formulas_of_vllms_kernels(fp8, bound):
    scale = np.abs(WIDE).max() / bound
    assert_same_pair(
        nan8.quantize(X, fp8, bound=bound),
        (WIDE * (1 / scale)).clip(-bound, bound).astype(fp8),
        scale,
    )

    least = 1 / (bound * 512)
    scale = np.maximum(np.minimum(np.abs(WIDE).max(1, keepdims=True), 1200) / bound, least)
    ours = nan8.quantize(
        X, fp8, (1, -1), bound=bound, amax_limit=1200, min_scale=least, divide=True
    )
    assert_same_pair(ours, (WIDE / scale).clip(-bound, bound).astype(fp8), scale)


@pytest.mark.parametrize(("fp8", "emax"), [("float8_e4m3fn", 8), ("float8_e5m2", 15)])
def test_the_formula_of_ocp_mx(fp8, emax):
    blocks = X.astype("float64").reshape(512, -1, 32)
    scale = np.exp2(np.floor(np.log2(np.abs(blocks).max(2, keepdims=True))) - emax)
    ours = nan8.quantize(X, fp8, (1, 32), scale_dtype="float8_e8m0fnu", scale_rule="pow2_floor")
    assert_same_pair(
        ours,
        (blocks / scale).clip(-largest(fp8), largest(fp8)).astype(fp8),
        scale.astype("float8_e8m0fnu"),
    )


def to_numpy(x):
    import torch

    return x.reshape(-1).view(torch.uint8).numpy().view(str(x.dtype).removeprefix("torch."))


@pytest.mark.parametrize("block", [X.shape, (1, 1024), (1, 128), (128, 128)])
def test_torchao_float8(block):
    theirs = pytest.importorskip("torchao.quantization.quant_primitives")
    import torch

    x = torch.from_numpy(WIDE)
    scale = theirs._choose_scale_float8(x, block)
    assert_same_pair(
        nan8.quantize(WIDE, "float8_e4m3fn", block, divide=True),
        to_numpy(theirs._quantize_affine_float8(x, scale)),
        to_numpy(scale),
    )

    scale = theirs._choose_scale_float8(x.bfloat16(), block)
    ours = nan8.quantize(X, "float8_e4m3fn", block, scale=scale.numpy(), divide=True)
    assert_same_pair(
        ours, to_numpy(theirs._quantize_affine_float8(x.bfloat16(), scale)), to_numpy(scale)
    )


@pytest.mark.parametrize(("mode", "rule"), [("FLOOR", "pow2_floor"), ("RCEIL", "pow2_ceil")])
def test_torchao_mx(mode, rule):
    theirs = pytest.importorskip("torchao.prototype.mx_formats.mx_tensor")
    import torch

    scale, q = theirs.to_mx(
        torch.from_numpy(WIDE).bfloat16(),
        torch.float8_e4m3fn,
        32,
        theirs.ScaleCalculationMode[mode],
    )
    ours = nan8.quantize(X, "float8_e4m3fn", (1, 32), scale_dtype="float8_e8m0fnu", scale_rule=rule)
    assert_same_pair(ours, to_numpy(q), to_numpy(scale))


@pytest.mark.parametrize("fp8", FP8)
@pytest.mark.parametrize("saturate", [0, 1])
def test_onnx_quantize_linear(fp8, saturate):
    reference = pytest.importorskip("onnx.reference")
    from onnx import helper

    scale = np.abs(WIDE).max(1) / np.float32(1.3 * largest(fp8))
    to = helper.np_dtype_to_tensor_dtype(np.dtype(fp8))
    node = helper.make_node(
        "QuantizeLinear", ["x", "scale"], ["q"], axis=0, saturate=saturate, output_dtype=to
    )
    (q,) = reference.ReferenceEvaluator(node).run(None, {"x": WIDE, "scale": scale})
    overflow = "saturate_inf" if saturate else "nan"
    assert_same(
        nan8.quantize(WIDE, fp8, (1, -1), scale=scale[:, None], divide=True, overflow=overflow)[0],
        q,
    )
