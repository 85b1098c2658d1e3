"""vmap and differentiation."""

import itertools

import nan8
import numpy as np
import pytest
from framework_calls import CALLS, FP4, FP8, MX, OFFSETS, ROWS, floats, listed
from jax_devices import assert_like_numpys, device, jax  # noqa: F401

jnp = jax.numpy

# Under vmap, these take a call for each example.
LOOPS = {"stochastic cast", "stochastic quantize", "tiled scales", "scan_nonfinite"}
LOOPS |= {"a limit in an array", "segment_argmin"}


def one_by_one(function, examples):
    results = [listed(function(*example)) for example in examples]
    return [np.stack(parts) for parts in zip(*results, strict=True)]


@pytest.mark.parametrize("name", CALLS)
def test_vmap_gives_each_example_its_own_calls_bytes(name):
    function, make = CALLS[name]
    count = len(make(0))
    for axes in list(itertools.product([-1, None], repeat=count))[:-1]:
        examples = [[make(seed if axes[i] else 0)[i] for i in range(count)] for seed in range(3)]
        stacked = [
            np.stack([example[i] for example in examples], -1) if axes[i] else examples[0][i]
            for i in range(count)
        ]
        mapped = jax.jit(jax.vmap(function, axes))
        assert_like_numpys(mapped(*stacked), one_by_one(function, examples))
        assert name in LOOPS or "while" not in mapped.lower(*stacked).as_text()


def test_vmap_nests_and_copes_with_extremes():
    def function(x):
        return *nan8.quantize(x, FP8), nan8.argmax(x)

    x = floats(2, 3, 5)
    nested = jax.jit(jax.vmap(jax.vmap(function)))
    assert_like_numpys(nested(x), one_by_one(lambda x: one_by_one(function, zip(x)), zip(x)))
    assert [result.shape for result in nested(x[:0])] == [(0, 3, 5), (0, 3), (0, 3)]
    deep = floats(2, *[1] * 7, 3)
    assert_like_numpys(jax.jit(jax.vmap(function))(deep), one_by_one(function, zip(deep)))
    assert jax.vmap(lambda x: nan8.segment_topk(x, [0, 1], 1)[1])(deep[:, 0]).ndim == 9


def test_vmap_over_seeds_and_references():
    def function(x, seed, amax=None):
        return nan8.fake_quantize(x, FP8, rounding="stochastic", seed=seed, amax_out=amax)

    x, seeds = floats(2, 64), np.int32([[1, 0], [1, 1]])
    amax = jax.new_ref(jnp.zeros(2))
    expected = one_by_one(function, zip(x, seeds.tolist(), strict=True))
    assert_like_numpys(jax.jit(jax.vmap(function))(x, seeds, amax), expected)
    assert amax[...].tolist() == np.where(np.isfinite(x), abs(x), 0).max(1).tolist()


def gradient(function, *arrays):
    """Of each array, when result i gets the gradient i + 1."""

    def pulled_back(*arrays):
        result, backward = jax.vjp(lambda *arrays: listed(function(*arrays))[0], *arrays)
        return backward(jnp.arange(1, result.size + 1).reshape(result.shape).astype(result.dtype))

    return [np.asarray(x).astype(float).tolist() for x in jax.jit(pulled_back)(*arrays)]


NAN = np.nan
X = np.float32([[3, NAN, 3], [-0.0, 0.0, -1], [5, 5, 2]])


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: nan8.cast(x, "bfloat16"), [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (lambda x: nan8.fake_quantize(x, FP8), [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (lambda x: nan8.fake_quantize(x, FP8, scale=x[0, 0]), [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (lambda x: nan8.maximum(x, 0), [[1, 2, 3], [0, 5, 0], [7, 8, 9]]),
        (lambda x: nan8.clamp(x, -0.5, 3, nan="ignore"), [[1, 0, 3], [4, 5, 0], [0, 0, 9]]),
        (nan8.amax, [[0, 1, 0], [0, 0, 0], [0, 0, 0]]),
        (lambda x: nan8.amax(x, 1, nan="ignore"), [[1, 0, 0], [2, 0, 0], [3, 0, 0]]),
        (lambda x: nan8.amin(x, (1, 0), nan="ignore"), [[0, 0, 0], [0, 0, 1], [0, 0, 0]]),
        (lambda x: nan8.amin(x, ()), [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (lambda x: nan8.argmin(x, 0, return_values=True), [[0, 2, 0], [1, 0, 3], [0, 0, 0]]),
        (lambda x: nan8.topk(x, 2), [[2, 1, 0], [3, 4, 0], [5, 6, 0]]),
        (lambda x: nan8.topk(x, 2, end=[1, 0, 3]), [[1, 0, 0], [0, 0, 0], [5, 6, 0]]),
        (lambda x: nan8.segment_max(x, [0, 1, 1, 3]), [[1, 2, 3], [0, 0, 0], [7, 8, 9]]),
        (lambda x: nan8.segment_argmin(x, [0, 1, 1, 3]), [[1, 2, 3], [7, 8, 9], [0, 0, 0]]),
        (
            lambda x: nan8.segment_max(x, [0, 2, 2, 3], rows=[1, 2, 2]),
            [[0, 0, 0], [0, 0, 0], [8, 10, 12]],
        ),
        (lambda x: nan8.segment_topk(x, [0, 1, 3], 2), [[1, 2, 3], [10, 11, 12], [7, 8, 9]]),
        (lambda x: nan8.segment_max(x[:0], [0, 0]), [[0, 0, 0]] * 3),
        (lambda x: x * nan8.isnan(x), [[0, 2, 0], [0, 0, 0], [0, 0, 0]]),
    ],
)
def test_the_first_winner_takes_the_gradient(function, expected):
    assert gradient(function, X) == [expected]


def test_gradients_of_further_operands():
    row = np.float32([3, 1, 2.5])
    assert gradient(nan8.maximum, X, row) == [[[1, 2, 3], [0, 0, 0], [7, 8, 0]], [4, 5, 15]]
    assert gradient(nan8.clamp, X, np.float32([0]), row) == [
        [[1, 2, 0], [0, 5, 0], [0, 0, 9]],
        [10],
        [7, 8, 3],
    ]
    # This bound is rounded inward, by its bits.
    narrow = np.array([1, 4, 5], "bfloat16")
    assert gradient(lambda x, hi: nan8.clamp(x, None, hi), narrow, 2.31) == [[1, 0, 0], 5]


def test_transformations_compose():
    def loss(x):
        pooled = nan8.segment_max(nan8.maximum(x, 0), OFFSETS, rows=ROWS, empty=0)
        return (nan8.topk(pooled, 2)[0] ** 2).sum()

    def plain(x):
        gathered = jnp.maximum(x, 0)[np.array(ROWS)]
        pooled = [gathered[i:j].max(0, initial=0) for i, j in itertools.pairwise(OFFSETS)]
        return (jnp.sort(jnp.stack(pooled))[:, -2:] ** 2).sum()

    x = np.random.default_rng(0).uniform(0.5, 2, (2, 6, 3)).astype("float32")
    with jax.default_device(jax.local_devices(backend="cpu")[0]):
        first, second = jax.jit(jax.vmap(jax.grad(plain)))(x), jax.jit(jax.hessian(plain))(x[0])
    for function, expected in [
        (jax.vmap(jax.grad(loss)), first),
        (jax.grad(lambda x: jax.vmap(jax.checkpoint(loss))(x).sum()), first),
        (lambda x: jax.jacfwd(loss)(x[0]), first[0]),
        (lambda x: jax.hessian(loss)(x[0]), second),
    ]:
        np.testing.assert_allclose(jax.jit(function)(x), expected, rtol=1e-6)
    np.testing.assert_allclose(jax.grad(loss)(x[0]), first[0], rtol=1e-6)


def round_trip(x, dtype, **options):
    return nan8.dequantize(
        *nan8.quantize(x, dtype, MX, **options), "float32", MX, format=dtype
    ).sum()


@pytest.mark.parametrize(
    "loss",
    [
        lambda x: nan8.quantize(x, FP8)[0].astype("float32").sum() * 0,
        lambda x: round_trip(x, FP8),
        lambda x: round_trip(x, FP4),
        lambda x: round_trip(x, FP4, scale_dtype="uint8"),
        lambda x: nan8.to_fnuz(nan8.cast(x, FP8), 1.0)[0].astype("float32").sum(),
    ],
)
def test_a_gradient_that_reaches_codes_raises(loss):
    for derivative in (jax.grad(loss), jax.jit(jax.grad(loss)), jax.jit(jax.jacfwd(loss))):
        with pytest.raises(TypeError, match=r"has no gradient; train through nan8\.fake_quantize"):
            derivative(jnp.ones(32))


def test_codes_that_the_loss_doesnt_use_are_no_obstacle():
    amax = jax.new_ref(jnp.float32(0))

    def loss(x):
        q, scale = nan8.quantize(x, FP8, bound=1)
        return (nan8.fake_quantize(x, FP8, amax_out=amax) * scale).sum(), q

    for function in (loss, jax.jit(loss)):
        assert jax.grad(function, has_aux=True)(jnp.float32([1, 4]))[0].tolist() == [4, 4]
    assert amax[...] == 4


def test_a_hubs_gradient_is_summed_in_float32():
    def loss(x):
        picked = nan8.segment_max(x, np.arange(1001), rows=np.zeros(1000, "int32"))
        return picked.astype("float32").sum()

    assert jax.grad(loss)(jnp.ones(1, "bfloat16")).tolist() == [1000]
