"""What people really pass."""

import ml_dtypes
import nan8
import numpy as np
import pytest
from samples import assert_same, sample

CALLS = {
    "cast": lambda x: nan8.cast(x, "float8_e5m2"),
    "quantize": lambda x: nan8.quantize(x, "float8_e4m3fn", (2, 4))[0],
    "maximum": lambda x: nan8.maximum(x, x[::-1]),
    "clamp": lambda x: nan8.clamp(x, -1, 1),
    "isnan": nan8.isnan,
    "scan_nonfinite": nan8.scan_nonfinite,
    "argmax": nan8.argmax,
    "amin": lambda x: nan8.amin(x, -1),
    "segment_max": lambda x: nan8.segment_max(x, (0, 2, 6)),
}


def in_a_record(x):
    records = np.zeros(x.shape, [("pad", "u1"), ("x", x.dtype)])
    records["x"] = x
    return records["x"]


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


class Subclass(np.ndarray):
    pass


class OnlyDLPack:
    def __init__(self, x):
        self._x, self.__dlpack__, self.__dlpack_device__ = x, x.__dlpack__, x.__dlpack_device__

    def __getitem__(self, key):
        return OnlyDLPack(self._x[key])


WRITABLE = {
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "sliced": lambda x: np.repeat(x, 2, 1)[:, ::2],
    "unaligned": in_a_record,
    "big-endian": lambda x: x.astype(">f8"),
    "subclass": lambda x: x.view(Subclass),
}
DISGUISES = {**WRITABLE, "read-only": read_only, "list": np.ndarray.tolist, "dlpack": OnlyDLPack}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("call", CALLS)
def test_a_disguised_input_gives_the_same(call, disguise):
    x = sample("float64", 6, 10)
    assert_same(CALLS[call](DISGUISES[disguise](x)), CALLS[call](x))


@pytest.mark.parametrize("disguise", WRITABLE)
def test_a_disguised_output_is_written_unless_the_call_fails(disguise):
    x = sample("float64", 6, 10)
    out = WRITABLE[disguise](np.ones_like(x))
    with pytest.raises(ValueError, match="lo"):
        nan8.clamp(x, 2, 1, out=out)
    assert (out == 1).all()
    assert nan8.clamp(x, 2, 3, out=out) is out
    np.testing.assert_array_equal(out, np.clip(x, 2, 3))


def test_numbers_and_0d_and_empty_arrays():
    assert nan8.isnan(float("nan")) is np.True_
    assert nan8.cast(466.0, ml_dtypes.float8_e4m3fn) == 448
    assert_same(nan8.maximum(2.5, 1), 2.5)
    assert_same(nan8.argmax(np.float32(3)), 0)
    assert_same(nan8.minimum(np.float32([1]), 10**400), np.float32([1]))
    assert_same(nan8.maximum(np.uint64([1]), 2**64 - 1), np.uint64([2**64 - 1]))
    assert_same(nan8.clamp([1, 5], np.int8(2), np.array(4)), [2, 4])
    assert nan8.cast(np.empty((0, 3)), np.dtype("float8_e5m2")).shape == (0, 3)
    assert nan8.argmax(np.empty((0, 3)), 1).shape == (0,)
    assert nan8.segment_argmax(np.empty(0), [0, 0])[1].tolist() == [-1]
    assert nan8.argmax(np.array([1, 3], np.longlong)) == 1


@pytest.mark.parametrize("a", ["int8", "uint8", "int64", "float16", "float32", "bfloat16"])
@pytest.mark.parametrize(
    "b", [np.int16([3]), np.float32([2.5]), np.float64(2.5), np.float16([3]), [3], 3]
)
def test_operands_are_promoted_as_in_numpy(a, b):
    x = sample(a, 20, special=0)
    assert_same(nan8.maximum(x, b), np.maximum(x, b))


def test_a_float_promotes_only_integers():
    assert_same(nan8.minimum(np.int8([1, 5]), 2.5), [1, 2.5])
    assert_same(nan8.clamp(np.int8([1, 5]), 1.5, 4), [1.5, 4])
    assert nan8.minimum(sample("float8_e4m3fn", 3), 2.5).dtype == "float8_e4m3fn"


def test_results_can_be_reused_as_out():
    results = nan8.quantize([1.0], "float8_e4m3fn")
    nan8.quantize([896.0], "float8_e4m3fn", out=results)
    assert results[1] == 2


def test_to_fnuz_in_place():
    q = np.uint8([0x00, 0x80, 0x38, 0x7F]).view("float8_e4m3fn")
    codes, scale = nan8.to_fnuz(q, 1.0, out=q)
    assert (codes.dtype, scale) == ("float8_e4m3fnuz", 2)
    assert q.view("uint8").tolist() == [0x00, 0x00, 0x38, 0x80]


@pytest.mark.parametrize("module", ["array_api_strict", "jax.numpy"])
def test_other_libraries_get_their_own_arrays(module):
    xp = pytest.importorskip(module)
    x = xp.asarray([1, np.nan, 500], dtype=xp.float32)
    for result, expected in [
        (nan8.isnan(x), [False, True, False]),
        (nan8.maximum([9, 9, 9], x, nan="ignore"), [9, 9, 500]),
    ]:
        assert type(result) is type(x)
        assert np.from_dlpack(result).tolist() == expected
    if module == "jax.numpy":
        assert nan8.maximum(xp.int32([1]), xp.bfloat16([2])).dtype == xp.bfloat16
        assert type(nan8.segment_max(np.ones(3), xp.array([0, 3]))) is np.ndarray
        assert nan8.cast(nan8.cast(x, "float8_e4m3fn"), xp.bfloat16)[2] == 448
        with pytest.raises(ValueError, match="read-only"):
            nan8.maximum(x, 2, out=x)


@pytest.mark.parametrize("x64", [False, True])
def test_jax_never_wraps_a_result(x64):
    jax = pytest.importorskip("jax")
    with jax.enable_x64(x64):
        ones = jax.numpy.ones(2, "int32")
        assert nan8.argmax(ones).dtype == ("int64" if x64 else "int32")
        for call, expected in [
            (lambda: nan8.maximum(ones, [2**31 + 5, 0]), 2**31 + 5),
            (lambda: nan8.minimum(ones, [-(2**40), 0]), -(2**40)),
            (lambda: nan8.maximum(ones, jax.numpy.uint32([2**32 - 1])), 2**32 - 1),
        ]:
            if x64:
                assert int(call()[0]) == expected
            else:
                with pytest.raises(ValueError, match="int32"):
                    call()


def test_an_index_that_jax_would_narrow_is_refused():
    """The array is JAX's only in name, so that its untouched zeros take no memory."""
    jnp = pytest.importorskip("jax.numpy")
    x = np.zeros(2**31 + 6, "uint8")
    x[-1] = 1
    lent = OnlyDLPack(x)
    lent.__array_namespace__ = lambda: jnp
    with pytest.raises(ValueError, match=r"2147483653, but jax\.numpy would narrow it to int32"):
        nan8.argmax(lent)
