"""Stochastic rounding, fake_quantize and amax_out."""

import nan8
import numpy as np
import pytest
from samples import FP8, assert_same

E4M3 = "float8_e4m3fn"
random = np.random.default_rng(0)
X = np.float32(random.normal(size=(33, 96)) * np.exp2(random.integers(-20, 4, (33, 96))))


def random_pieces(shape, seed, step=0):
    """Each element's 16 bits, from Philox4x32-10 as its paper defines it."""
    size, low = int(np.prod(shape)), 2**32 - 1
    counter = np.arange(-(-size // 8), dtype="uint64")
    a, b, c, d = (counter, 0 * counter, 0 * counter + (step & low), 0 * counter + (step >> 32))
    for i in range(10):
        keys = (seed + i * 0x9E3779B9) & low, ((seed >> 32) + i * 0xBB67AE85) & low
        p, q = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (q >> 32) ^ b ^ keys[0], q & low, (p >> 32) ^ d ^ keys[1], p & low
    return np.stack([a, b, c, d], 1).astype("<u4").view("<u2").ravel()[:size].reshape(shape)


def test_the_reference_gives_philoxs_known_answer():
    assert random_pieces((8,), 0).view("<u4").tolist() == [
        0x6627E8D5,
        0xE169C58D,
        0xBC57AC4C,
        0x9B00DBD8,
    ]


def gfloats(name, x, seed, step=0):
    gfloat = pytest.importorskip("gfloat")
    from gfloat import formats

    bits = random_pieces(x.shape, seed, step).astype("int64")
    mode = gfloat.RoundMode.StochasticFastest
    info = getattr(formats, f"format_info_{name}")
    return gfloat.round_ndarray(info, x.astype("float64"), mode, True, bits, 16)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [
        (E4M3, "ocp_e4m3"),
        ("float8_e5m2", "ocp_e5m2"),
        ("bfloat16", "bfloat16"),
        ("float16", "binary16"),
    ],
)
def test_a_cast_equals_gfloat_on_the_same_bits(library, dtype, name):
    seed = 2**64 - 12345
    ours = nan8.cast(library.to(X), dtype, rounding="stochastic", seed=seed)
    assert_same(library.back(ours), gfloats(name, X, seed).astype(dtype))


@pytest.mark.parametrize(("dtype", "name"), [(E4M3, "ocp_e4m3"), ("float4_e2m1fn_x2", "ocp_e2m1")])
def test_quantize_equals_gfloat_on_the_same_bits(library, dtype, name):
    seed = library.to(np.int64([7, 2**40 + 3]))
    options = {"scale_dtype": "uint8", "rounding": "stochastic", "seed": seed}
    q, scale = nan8.quantize(library.to(X), dtype, (1, 32), **options)
    scales = np.exp2(library.back(scale).repeat(32, 1) - 127.0)
    expected = np.float32(gfloats(name, X / scales, 7, 2**40 + 3) * scales)
    assert_same(library.back(nan8.dequantize(q, scale, "float32", (1, 32), format=dtype)), expected)
    fake = nan8.fake_quantize(library.to(X), dtype, (1, 32), **options)
    assert_same(library.back(fake), expected)


def test_the_spellings_of_a_seed():
    x = np.full(8, 1.0625, "float32")
    for seed in (1234, np.uint16(1234), [1234, 0], np.int64([1234, 9, 0])[::2]):
        codes = nan8.cast(x, E4M3, rounding="stochastic", seed=seed)
        assert codes.tobytes().hex() == "3938393939383839"


def test_the_noise_follows_positions_and_not_memory():
    ours = nan8.cast(np.asfortranarray(X), E4M3, rounding="stochastic", seed=1)
    assert_same(ours, nan8.cast(X, E4M3, rounding="stochastic", seed=1))


def test_no_seed_draws_from_numpys_generator():
    def draw():
        return nan8.cast(X, E4M3, rounding="stochastic").tobytes()

    np.random.seed(0)
    first, second = draw(), draw()
    np.random.seed(0)
    assert draw() == first != second


@pytest.mark.parametrize("dtype", FP8)
@pytest.mark.parametrize(
    ("block", "options"),
    [
        (None, {}),
        ((1, -1), {"divide": True, "amax_limit": 3}),
        ((16, 32), {"scale_dtype": "bfloat16"}),
        (None, {"scale": 0.01}),
        ((1, -1), {"scale": [0.5] * 33}),
    ],
)
def test_fake_quantize_is_the_round_trip(library, dtype, block, options):
    x = X.astype("bfloat16")
    expected = nan8.dequantize(*nan8.quantize(x, dtype, block, **options), x.dtype, block)
    assert_same(library.back(nan8.fake_quantize(library.to(x), dtype, block, **options)), expected)


def test_fake_quantize_in_place():
    x = X.copy()
    assert nan8.fake_quantize(x, E4M3, (1, 32), out=x) is x
    assert_same(x, nan8.fake_quantize(X, E4M3, (1, 32)))


@pytest.mark.parametrize("function", [nan8.quantize, nan8.fake_quantize])
@pytest.mark.parametrize("scale", [None, 0.5, [0.5]])
def test_amax_out_is_raised(library, function, scale):
    amax = library.to(np.zeros((), "float32"))
    for x, expected in [([1, -5, np.inf, np.nan], 5), ([2], 5), ([6], 6)]:
        function(library.to(np.float32(x)), E4M3, scale=scale, amax_out=amax)
        assert library.back(amax) == expected


@pytest.mark.parametrize("limit", [np.array(3, "float32"), np.float32([3]), np.float16([3])])
def test_amax_limit_may_be_an_array(library, limit):
    _, scale = nan8.quantize(library.to(X), E4M3, (1, -1), amax_limit=library.to(limit))
    assert_same(library.back(scale), nan8.quantize(X, E4M3, (1, -1), amax_limit=3)[1])
