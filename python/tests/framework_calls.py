"""One call of each operation, for the frameworks' tests to compare with the same call on NumPy."""

import nan8
import numpy as np
from samples import sample

FP8, FP4, MX = "float8_e4m3fn", "float4_e2m1fn_x2", (1, 32)
OFFSETS = [0, 2, 2, 5, 6]
ROWS = [5, 0, 0, 3, 1, 2]
NOISE = {"rounding": "stochastic", "seed": 2**63 + 7}


def floats(*shape, seed=0, dtype="float32"):
    return sample(dtype, *shape, seed=seed)


def matrix(seed):
    return [floats(6, 64, seed=seed)]


def pair(seed):
    return [floats(6, 64, seed=seed), floats(64, seed=seed + 100)]


def triple(seed):
    return [*pair(seed), floats(6, 1, seed=seed + 200)]


def scales(*shape, seed):
    return np.random.default_rng(seed).uniform(0.01, 2, shape).astype("float32")


def scaled(dtype, *shape):
    return lambda seed: [floats(6, 64, seed=seed, dtype=dtype), scales(*shape, seed=seed)]


def in_fp4(seed):
    return list(nan8.quantize(floats(6, 64, seed=seed), FP4, MX))


def bounded(seed):
    return [*matrix(seed), np.int32([0, 60, 9, 70, 3, 62]) + seed, np.array(64 - seed, "int32")]


def ragged(seed):
    return [*matrix(seed), np.int32([0, seed, 2, 5, 6]), np.int32(np.roll(ROWS, seed))]


# A name, and then a function of arrays and a function that makes those from a seed of 0, 1 or 2.
CALLS = {
    "cast": (lambda x: nan8.cast(x, FP8), matrix),
    "cast from bfloat16": (
        lambda x: nan8.cast(x, "float8_e5m2fnuz", overflow="nan"),
        lambda seed: [floats(70, seed=seed, dtype="bfloat16")],
    ),
    "stochastic cast": (lambda x: nan8.cast(x, FP8, **NOISE), matrix),
    "maximum": (nan8.maximum, pair),
    "minimum": (lambda a, b: nan8.minimum(b, a, nan="ignore"), pair),
    "maximum with a number": (lambda x: nan8.maximum(x, -0.0), matrix),
    "minimum with a number": (lambda x: nan8.minimum(2, x, nan="ignore"), matrix),
    "clamp": (lambda x: nan8.clamp(x, -1.1, 3), matrix),
    "clamp by arrays": (nan8.clamp, triple),
    "clamp by both": (
        lambda x, lo: nan8.clamp(x, lo, 2.3),
        lambda seed: [x.astype("bfloat16") for x in pair(seed)],
    ),
    "isnan": (nan8.isnan, matrix),
    "isinf": (nan8.isinf, matrix),
    "isfinite": (nan8.isfinite, matrix),
    "scan_nonfinite": (nan8.scan_nonfinite, matrix),
    "quantize a tensor": (lambda x: nan8.quantize(x, FP8, bound=224), matrix),
    "quantize rows": (lambda x: nan8.quantize(x, FP8, (1, -1), scale_dtype="bfloat16"), matrix),
    "quantize tiles": (lambda x: nan8.quantize(x, FP8, (4, 16), min_scale=0.021), matrix),
    "quantize a vector": (
        lambda x: nan8.quantize(x, FP8, MX, scale_dtype="uint8"),
        lambda seed: [floats(70, seed=seed)],
    ),
    "quantize to fp4": (lambda x: nan8.quantize(x, FP4, MX), matrix),
    "tiled scales": (lambda x: nan8.quantize(x, FP4, MX, scale_layout="32x8"), matrix),
    "stochastic quantize": (lambda x: nan8.quantize(x, FP8, MX, **NOISE), matrix),
    "a limit in an array": (
        lambda x, limit: nan8.quantize(x, FP8, MX, amax_limit=limit),
        scaled("float32"),
    ),
    "given scale": (lambda x, s: nan8.quantize(x, FP8, scale=s)[0], scaled("float32")),
    "given scales": (lambda x, s: nan8.quantize(x, FP8, (1, -1), scale=s)[0], scaled("float32", 6)),
    "a number as scale": (lambda x: nan8.quantize(x, FP8, scale=0.03), matrix),
    "fake_quantize": (lambda x: nan8.fake_quantize(x, FP4, MX), matrix),
    "fake_quantize with scales": (
        lambda x, s: nan8.fake_quantize(x, FP8, MX, scale=s),
        scaled("float32", 1, 2),
    ),
    "dequantize": (lambda q, s: nan8.dequantize(q, s, "bfloat16", (4, 16)), scaled(FP8, 2, 4)),
    "dequantize columns": (lambda q, s: nan8.dequantize(q, s, "float32", (-1, 1)), scaled(FP8, 64)),
    "dequantize fp4": (lambda q, s: nan8.dequantize(q, s, "float32", MX, format=FP4), in_fp4),
    "to_fnuz": (nan8.to_fnuz, scaled(FP8, 6, 1)),
    "argmax": (nan8.argmax, matrix),
    "argmin": (lambda x: nan8.argmin(x, 0, nan="ignore", keepdims=True), matrix),
    "argmax with values": (lambda x: nan8.argmax(x, -1, return_values=True), matrix),
    "argmin with values": (lambda x: nan8.argmin(x, return_values=True, keepdims=True), matrix),
    "amax": (lambda x: nan8.amax(x, 1, nan="ignore"), matrix),
    "amin of one value": (lambda x: nan8.amin(x, 0), lambda seed: [scales(seed=seed)]),
    "amax of axes": (lambda x: nan8.amax(x, (0, -1)), lambda seed: [floats(3, 4, 5, seed=seed)]),
    "amin of no axes": (lambda x: nan8.amin(x, ()), matrix),
    "topk": (lambda x: nan8.topk(x, 3, 0, largest=False, order="index"), matrix),
    "topk within bounds": (lambda x, i, j: nan8.topk(x, 4, begin=i, end=j), bounded),
    "segment_argmax": (lambda x: nan8.segment_argmax(x, OFFSETS, empty=0), matrix),
    "segment_argmin": (lambda x, o, r: nan8.segment_argmin(x, o, rows=r, absolute=True), ragged),
    "segment_max": (lambda x: nan8.segment_max(x, OFFSETS, rows=ROWS, nan="ignore"), matrix),
    "segment_min": (lambda x: nan8.segment_min(x, OFFSETS, check=False), matrix),
    "segment_topk": (lambda x: nan8.segment_topk(x, OFFSETS, 2), matrix),
}


def listed(results):
    return list(results) if isinstance(results, (tuple, list)) else [results]
