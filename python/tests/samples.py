"""What the tests share."""

import subprocess
import sys

import ml_dtypes
import numpy as np

FP8 = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]
WIDE = ["float64", "float32", "float16", "bfloat16"]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]


def largest(dtype):
    return float(ml_dtypes.finfo(dtype).max)


def sample(dtype, *shape, seed=0, special=0.05):
    """Full of ties, with some NaN and Inf, and without zeros, whose order peers disagree on."""
    random = np.random.default_rng(seed)
    x = random.integers(1, 40, shape) * random.choice([-1, 1], shape)
    if dtype in INTEGERS:
        return x.astype(dtype)
    odd = random.choice([np.nan, np.inf, -np.inf], shape)
    return np.where(random.random(shape) < special, odd, x / 4).astype(dtype)


def assert_same(actual, expected):
    """The same type, shape and bits, but for those of a NaN."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    with np.errstate(invalid="ignore"):
        both_nan = np.isnan(actual) & np.isnan(expected)
    bits = f"u{actual.itemsize}"
    np.testing.assert_array_equal(actual.view(bits)[~both_nan], expected.view(bits)[~both_nan])


def output_of(program, imports_nan8=True):
    """The words that a new process prints. It has a large array `x`, and has to exit with 0."""
    prelude = "import nan8\n" if imports_nan8 else ""
    prelude += "import numpy as np, os, sys\nx = np.ones(1 << 22, 'float32')\n"
    return subprocess.check_output(
        [sys.executable, "-c", prelude + program], text=True, timeout=120
    ).split()
