"""Small checkpoints, written and read without nan8's own code for that."""

import json

import ml_dtypes
import nan8
import numpy as np
import pytest

safetensors = pytest.importorskip("safetensors")
from safetensors.numpy import save_file  # noqa: E402

BF16, E4M3, FP4 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, "float4_e2m1fn_x2"
FORMATS = ["fp8-block", "fp8-channel", "mxfp8", "mxfp4"]
INDEX = "model.safetensors.index.json"
UP, DOWN = "model.layers.0.mlp.up_proj.weight", "model.layers.0.mlp.down_proj.weight"
_DTYPES = {"BF16": BF16, "F16": "f2", "F32": "f4", "F8_E4M3": E4M3, "U8": "u1", "I64": "i8"}


def matrix(*shape, seed=0, dtype=BF16):
    """Its rows differ in size, so that a scale in the wrong place shows."""
    random = np.random.default_rng(seed)
    sizes = 2.0 ** random.integers(-8, -2, (*shape[:-1], 1))
    return (random.standard_normal(shape) * sizes).astype(dtype)


def a_model(dtype=BF16):
    return {
        "model.embed_tokens.weight": matrix(50, 128, dtype=dtype),
        UP: matrix(256, 128, seed=1, dtype=dtype),
        DOWN: matrix(128, 256, seed=2, dtype=dtype),
        "model.norm.weight": matrix(128, seed=3, dtype=dtype),
    }


def write(folder, tensors, **config):
    """Neighbouring tensors, such as a weight and its scale, go to different shards."""
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", **config}))
    (folder / "tokenizer.json").write_text("{}")
    shard_of = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(tensors)}
    for shard in set(shard_of.values()):
        save_file({k: v for k, v in tensors.items() if shard_of[k] == shard}, folder / shard)
    (folder / INDEX).write_text(json.dumps({"metadata": {}, "weight_map": shard_of}))
    return folder


def read(folder):
    return {
        name: np.frombuffer(tensor["data"], _DTYPES[tensor["dtype"]]).reshape(tensor["shape"])
        for shard in folder.glob("*.safetensors")
        for name, tensor in safetensors.deserialize(shard.read_bytes())
    }


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


def dequantized(folder, to, dtype="bfloat16"):
    """The model's tensors, as `nan8.dequantize` gives them from what `convert` wrote."""
    tensors = read(folder)
    block = {"fp8-channel": (1, -1), "mxfp8": (1, 32), "mxfp4": (1, 32)}.get(to)
    block = block or tuple(config_of(folder)["quantization_config"]["weight_block_size"])
    suffix = "_scale_inv" if to == "fp8-block" else "_scale"
    for name in [key.removesuffix(suffix) for key in tensors if key.endswith(suffix)]:
        codes = tensors.pop(f"{name}_packed" if to == "mxfp4" else name)
        format = FP4 if to == "mxfp4" else None
        scale = tensors.pop(name + suffix)
        tensors[name] = nan8.dequantize(codes, scale, dtype, block, format=format)
    return tensors


def assert_same(got, expected):
    assert got.keys() == expected.keys()
    for name, array in expected.items():
        assert (got[name].dtype, got[name].shape) == (array.dtype, array.shape), name
        assert got[name].tobytes() == array.tobytes(), name
