"""Seeded random calls, with operands of random types, layouts and libraries in one buffer.

Each call has to equal an oracle written in NumPy, and change no byte outside its output. It may be
refused only if that output overlaps itself, and then changes nothing.
"""

import contextlib

import nan8
import numpy as np
import pytest
from samples import FP8, INTEGERS, WIDE, assert_same, largest, sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TYPES = [*WIDE, *FP8, *INTEGERS, "bool"]
BUFFER_BYTES = 1 << 15
SEEDS = 150


class OnlyDLPack:
    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class Scene:
    """One call's buffer and random choices. Its views are close together, so many overlap."""

    def __init__(self, random, library):
        self.random, self.library = random, library
        self.buffer = np.zeros(BUFFER_BYTES // 8, "uint64").view("uint8")

    def choose(self, choices):
        return choices[self.random.integers(len(choices))]

    def shape(self, least_rank=0, least_extent=0):
        rank = self.random.integers(least_rank, 4)
        return tuple(max(self.choose([0, 1, 2, 3, 3, 4, 5, 5]), least_extent) for _ in range(rank))

    def broadcastable(self, shape):
        kept = shape[self.random.integers(len(shape) + 1) :]
        return tuple(self.choose([n, n, 1]) for n in kept)

    def view(self, shape, dtype):
        dtype, is_numpy = np.dtype(dtype), self.library == "numpy"
        strides, span = [0] * len(shape), 1
        for axis in self.random.permutation(len(shape)):
            span *= self.choose([1, 1, 2])
            strides[axis] = span if self.random.random() < 0.9 else self.choose([0, 1, 2])
            strides[axis] *= dtype.itemsize * (
                1 if "torch" in self.library else self.choose([1, -1])
            )
            span *= max(shape[axis], 1)
        start = BUFFER_BYTES // 2 + dtype.itemsize * self.random.integers(12)
        start += self.choose([0, 0, 0, 0, 1])  # unaligned
        if (
            is_numpy
            and dtype.kind in "iuf"
            and dtype.name not in FP8
            and self.random.random() < 0.1
        ):
            dtype = dtype.newbyteorder()
        return np.ndarray(shape, dtype, self.buffer, start, strides)

    def input(self, shape, dtype):
        """Later inputs may overwrite parts of it, which gives arbitrary bit patterns."""
        x, seed = self.view(shape, dtype), self.random.integers(1000)
        x[...] = (
            sample("int8", *shape, seed=seed) > 0
            if dtype == "bool"
            else sample(dtype, *shape, seed=seed)
        )
        return x

    def lend(self, x):
        if not isinstance(x, np.ndarray) or self.library == "numpy":
            return x
        if self.library == "dlpack":
            return x if x.dtype.name in (*FP8, "bfloat16") else OnlyDLPack(x)
        import torch

        dtype = getattr(torch, x.dtype.name)
        if x.size == 0:
            return torch.empty(x.shape, dtype=dtype)
        return torch.from_numpy(x.view(f"i{x.itemsize}")).view(dtype)

    def back(self, result):
        if "torch" not in self.library:
            return result
        import torch

        bits = result.view(getattr(torch, f"int{8 * result.itemsize}")).numpy()
        return bits.view(str(result.dtype).removeprefix("torch."))


def native(x):
    return x.astype(x.dtype.newbyteorder("=")) if not x.dtype.isnative else x.copy()


def order_of(x):
    """Small integers in the order of IEEE maximum, with -0 below +0; and where the NaNs are."""
    wide = x if x.dtype.name in (*INTEGERS, "bool") else x.astype("float64")
    _, order = np.unique(wide, return_inverse=True)
    return 2 * order.reshape(x.shape) - np.signbit(wide.astype("float64")), wide != wide


def fold(x, axes, sign, nan):
    """The largest element along `axes` if `sign` is 1, and the smallest if it is -1."""
    kept = [i for i in range(x.ndim) if i not in axes]
    shape = [x.shape[i] for i in kept]
    rows = x.transpose(*kept, *axes).reshape(*shape, int(np.prod([x.shape[i] for i in axes])))
    order, is_nan = order_of(rows)
    scores = np.where(is_nan, np.inf if nan == "propagate" else -np.inf, sign * order)
    return np.take_along_axis(rows, scores.argmax(-1)[..., None], -1)[..., 0]


def pick(a, b, sign, nan):
    return fold(np.stack(np.broadcast_arrays(native(a), native(b))), [0], sign, nan)


def a_pick(scene):
    shape, dtype = scene.shape(), scene.choose(TYPES)
    a, b = (scene.input(scene.broadcastable(shape), dtype) for _ in range(2))
    sign, nan = scene.choose([1, -1]), scene.choose(["propagate", "ignore"])
    function = nan8.maximum if sign == 1 else nan8.minimum
    return function, (a, b), {"nan": nan}, pick(a, b, sign, nan)


def a_clamp(scene):
    shape, dtype = scene.shape(1), scene.choose(TYPES)
    x = scene.input(shape, dtype)
    lo, hi = (scene.input(scene.broadcastable(shape) or (1,), dtype) for _ in range(2))
    nan = scene.choose(["propagate", "ignore"])
    return nan8.clamp, (x, lo, hi), {"nan": nan}, pick(pick(x, lo, 1, nan), hi, -1, nan)


def a_cast(scene):
    wide, fp8 = scene.choose(WIDE[1:]), scene.choose(FP8)
    source, target = scene.choose([(wide, fp8), (fp8, wide)])
    x = scene.input(scene.shape(), source)
    return nan8.cast, (x, target), {"overflow": "nan"}, x.astype("float32").astype(target)


def a_class(scene):
    x, name = scene.input(scene.shape(), scene.choose(TYPES)), scene.choose(["isnan", "isinf"])
    return getattr(nan8, name), (x,), {}, getattr(np, name)(x.astype("float64"))


def a_fold(scene):
    x = scene.input(scene.shape(least_extent=1), scene.choose(TYPES))
    axes = tuple(scene.random.permutation(x.ndim)[: scene.random.integers(x.ndim + 1)].tolist())
    sign, nan = scene.choose([1, -1]), scene.choose(["propagate", "ignore"])
    function = nan8.amax if sign == 1 else nan8.amin
    return function, (x, axes), {"nan": nan}, fold(native(x), axes, sign, nan)


def a_search(scene):
    x = scene.input(scene.shape(1, 1), scene.choose(TYPES))
    axis = scene.choose([None, *range(-x.ndim, x.ndim)])
    wide = x if x.dtype.name in INTEGERS else x.astype("float64")
    return nan8.argmin, (x, axis), {"index_dtype": "i4"}, wide.argmin(axis).astype("int32")


def a_dequantization(scene):
    shape = scene.shape(2, 1)
    scale = scene.input((*[scene.choose([n, 1]) for n in shape[:-1]], 1), scene.choose(WIDE[1:]))
    q = scene.input(shape, scene.choose(FP8))
    codes, scales = q.astype("float32"), scale.astype("float32")
    product = codes * scales
    saturated = product.clip(-largest("float32"), largest("float32"))
    expected = np.where(np.isfinite(codes) & np.isfinite(scales), saturated, product)
    return nan8.dequantize, (q, scale, "float32", (1, -1)), {}, expected


def overlaps_itself(x):
    starts = sum(np.ix_(*[np.arange(n) * s for n, s in zip(x.shape, x.strides, strict=True)]))
    return bool((np.diff(np.sort(np.ravel(starts))) < x.itemsize).any())


def check_one_call(scene, make):
    function, arguments, options, expected = make(scene)
    expected = native(np.asarray(expected))
    arguments = [scene.lend(x) for x in arguments]
    before = scene.buffer.copy()
    assert_same(scene.back(function(*arguments, **options)), expected)

    out = scene.view(expected.shape, expected.dtype)
    if overlaps_itself(out):
        with pytest.raises(ValueError, match="out overlaps itself"):
            function(*arguments, **options, out=scene.lend(out))
    else:
        function(*arguments, **options, out=scene.lend(out))
        assert_same(native(out), expected)
        start = out.ctypes.data - scene.buffer.ctypes.data
        out[...] = np.ndarray(out.shape, out.dtype, before, start, out.strides)
    np.testing.assert_array_equal(scene.buffer, before)


@pytest.mark.parametrize("library", ["numpy", "dlpack", "torch", "torch's dispatcher"])
@pytest.mark.parametrize(
    "make", [a_pick, a_clamp, a_cast, a_class, a_fold, a_search, a_dequantization]
)
def test_a_random_call_equals_the_oracle(make, library):
    context = contextlib.nullcontext()
    if "torch" in library:
        torch = pytest.importorskip("torch")
        if "dispatcher" in library:
            context = torch.autograd.forward_ad.dual_level()
    with context:
        for seed in range(SEEDS):
            print("seed", seed)  # shown only if the test fails
            check_one_call(Scene(np.random.default_rng(seed), library), make)
