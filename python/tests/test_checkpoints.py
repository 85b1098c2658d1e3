"""Weights that other libraries quantized, read as they come, beside their own dequantization."""

import nan8
import pytest
from torch_samples import E4M3, same, torch, values

pytestmark = pytest.mark.slow
every_dtype = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])


def a_layer(dtype, rows=256):
    """Its rows differ widely in size, and the last 8 are zeros, as padding is."""
    layer = torch.nn.Linear(384, rows, bias=False, dtype=dtype).requires_grad_(False)
    layer.weight.copy_(values(rows, 384) * torch.exp2(values(rows, 1, seed=1) * 2))
    layer.weight[-8:] = 0
    return layer


@pytest.mark.parametrize(
    ("preset", "block", "rows", "dtype"),
    [
        *[("FP8", None, 256, dtype) for dtype in (torch.bfloat16, torch.float32)],
        *[("FP8_DYNAMIC", (1, -1), 256, dtype) for dtype in (torch.bfloat16, torch.float16)],
        ("FP8_BLOCK", (128, 128), 256, torch.bfloat16),
        ("FP8_BLOCK", (128, 128), 192, torch.float32),
        ("MXFP8", (1, 32), 256, torch.bfloat16),
    ],
)
def test_compressed_tensors(preset, block, rows, dtype, tmp_path):
    theirs = pytest.importorskip("compressed_tensors.quantization")
    from compressed_tensors.compressors import compress_module, decompress_module
    from compressed_tensors.quantization.utils import calculate_qparams
    from safetensors.torch import load_file, save_file

    layer, scheme = a_layer(dtype, rows), theirs.preset_name_to_scheme(preset, ["Linear"])
    theirs.initialize_module_for_quantization(layer, scheme)
    # This stands in for llm-compressor's observer, which gives them each block's range.
    height, width = (rows, 384) if block is None else (block[0], 384 if block[1] < 0 else block[1])
    amax = torch.nn.functional.max_pool2d(layer.weight.abs()[None], (height, width), ceil_mode=True)
    amax = amax.view(layer.weight_scale.shape)
    layer.weight_scale.data.copy_(calculate_qparams(-amax, amax, scheme.weights)[0])
    original = layer.weight.clone()
    compress_module(layer)
    save_file(layer.state_dict(), tmp_path / "model.safetensors")
    decompress_module(layer)

    stored = load_file(tmp_path / "model.safetensors")
    assert stored["weight_scale"].dtype == (torch.uint8 if preset == "MXFP8" else dtype)
    ours = nan8.dequantize(stored["weight"], stored["weight_scale"], dtype, block)
    same(ours, layer.weight.data)
    assert (ours - original).float().norm() < 0.05 * original.float().norm()


@every_dtype
@pytest.mark.parametrize("block", [None, (1, -1), (128, 128)])
def test_torchao_float8(block, dtype):
    theirs = pytest.importorskip("torchao.quantization")
    granularity = {
        None: theirs.PerTensor(),
        (1, -1): theirs.PerRow(),
        (128, 128): theirs.PerBlock([128, 128]),
    }[block]
    weight = theirs.Float8Tensor.from_hp(a_layer(dtype).weight, granularity=granularity)
    same(nan8.dequantize(weight.qdata, weight.scale, dtype, block), weight.dequantize())


@pytest.mark.parametrize("fp8", [E4M3, torch.float8_e5m2])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_torchao_mx(fp8, dtype):
    theirs = pytest.importorskip("torchao.prototype.mx_formats.mx_tensor")
    wide = a_layer(dtype).weight
    wide[3, 40] = torch.nan
    weight = theirs.MXTensor.to_mx(wide, fp8, 32)
    assert weight.scale.view(torch.uint8)[3, 1] == 0xFF
    same(nan8.dequantize(weight.qdata, weight.scale, dtype, (1, 32)), weight.dequantize(dtype))
