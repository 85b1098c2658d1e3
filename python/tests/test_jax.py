"""JAX's arrays, eagerly and under jit."""

import shutil
import subprocess
from pathlib import Path

import nan8
import numpy as np
import pytest
from framework_calls import CALLS, FP8, MX, OFFSETS, floats
from jax_devices import assert_like_numpys, device, jax, platform  # noqa: F401
from samples import INTEGERS, assert_same

jnp = jax.numpy


@pytest.mark.parametrize("name", CALLS)
def test_a_call_gives_numpys_bytes(name):
    function, make = CALLS[name]
    arrays = jax.device_put(make(0))
    expected = function(*make(0))
    assert_like_numpys(function(*arrays), expected)
    assert_like_numpys(jax.jit(function)(*arrays), expected)


def test_a_call_is_one_custom_call_and_only_a_check_waits():
    def program(function):
        return jax.jit(function).lower(floats(6, 64)).as_text()

    text = program(lambda x: nan8.argmax(x, 1))
    assert text.count("stablehlo.") == text.count("custom_call @nan8(") == 1
    assert ("ui8" in text) == (platform() == "gpu")  # the workspace
    assert "@nan8_waiting(" in program(lambda x: nan8.segment_max(x, OFFSETS))
    assert "@nan8(" in program(lambda x: nan8.segment_max(x, OFFSETS, check=False))


def test_calls_are_ordered_with_xlas_own_work():
    def step(x, _):
        q, scale = nan8.quantize(x * 1.5 + 1, FP8, MX)
        x = nan8.dequantize(q, scale, "float32", MX)
        return x, nan8.argmax(-x, 1)

    x = np.arange(128, dtype="float32").reshape(2, 64) % 17
    last, winners = jax.jit(lambda x: jax.lax.scan(step, x, length=3))(x)
    first, _ = step(x, None)
    x, expected = step(step(first, None)[0], None)
    np.testing.assert_allclose(last, x, rtol=1e-6)  # XLA may fuse the product and the sum
    assert winners[-1].tolist() == expected.tolist()


def test_calls_replay_in_xlas_graphs():
    def function(x):
        q, scale = nan8.quantize(x, FP8, MX)
        return scale, nan8.argmax(q), nan8.segment_max(x, OFFSETS)

    options = {"xla_gpu_enable_command_buffer": "CUSTOM_CALL", "xla_gpu_graph_min_graph_size": 1}
    compiled = jax.jit(function, compiler_options=options)
    for seed in range(3):
        x = floats(6, 64, seed=seed)
        assert_like_numpys(compiled(x), function(x))


def test_subnormals_survive_xlas_flush_to_zero():
    x = np.float32([0, 1e-45, 3e-42, -1e-40])
    function = jax.jit(lambda x: (nan8.amax(x), nan8.argmin(x), nan8.cast(x, "bfloat16")))
    assert_like_numpys(function(x), function.__wrapped__(x))


@pytest.mark.parametrize("shape", [(0, 4), (3, 0)])
def test_empty_arrays(shape):
    def function(x):
        return nan8.isnan(x), *nan8.quantize(x, FP8), nan8.scan_nonfinite(x)

    x = np.ones(shape, "float32")
    assert_like_numpys(jax.jit(function)(x), function(x))


@pytest.mark.parametrize("x64", [False, True])
def test_types_follow_x64(x64):
    def function(x):
        return nan8.argmax(x), nan8.scan_nonfinite(x), nan8.cast(x, "float64"), *nan8.topk(x, 1)

    x = np.float16([1, 2])
    with jax.enable_x64(x64):
        assert_like_numpys(jax.jit(function)(x), function(x))


@pytest.mark.parametrize("function", [nan8.argmax, nan8.scan_nonfinite])
def test_a_position_that_int32_might_not_hold_is_refused(function):
    huge = jax.ShapeDtypeStruct((2**16, 2**15 + 1), "float16")
    with pytest.raises(ValueError, match="int32"):
        jax.eval_shape(function, huge)
    with jax.enable_x64():
        assert jax.eval_shape(function, huge).dtype == "int64"


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "bfloat16", FP8, "float8_e5m2fnuz"])
def test_numbers_mean_the_same_eagerly_and_under_jit(dtype):
    is_float = dtype not in ["bool", *INTEGERS]
    x = np.array([0, 1, -0.0, np.nan, -3, 7] if is_float else [0, 1, 0, 1, 3, 7]).astype(dtype)
    bounds = [0.0, -0.0, 0.3] if is_float else [True, 2]
    numbers = [*bounds, 1e9, -np.inf, np.nan] if is_float else bounds

    def function(x):
        return [
            *(nan8.maximum(x, n) for n in numbers),
            *(nan8.minimum(x, n, nan="ignore") for n in numbers),
            *(nan8.clamp(x, None, n, nan="ignore") for n in bounds),
            *(nan8.clamp(x, n, 5) for n in bounds),
        ]

    assert_like_numpys(function(jnp.asarray(x)), function(x))
    assert_like_numpys(jax.jit(function)(x), function(x))


def test_a_changing_number_or_seed_needs_no_new_program(caplog):
    def calls(x, i):
        nan8.clamp(x, -i / 3, i / 7), nan8.maximum(x, i / 3), nan8.quantize(x, FP8, scale=i / 5)
        nan8.cast(x, FP8, rounding="stochastic", seed=i), nan8.cast(x, FP8, rounding="stochastic")

    x = jnp.asarray(floats(11))
    with jax.log_compiles():
        calls(x, 1)
        assert "Compiling" in caplog.text
        caplog.clear()
        calls(x, 2)
    assert "Compiling" not in caplog.text


def test_a_traced_bound_rounds_inward_and_never_wraps():
    x = floats(64, dtype="bfloat16")
    assert_like_numpys(jax.jit(nan8.clamp)(x, -1.001, 2.31), nan8.clamp(x, -1.001, 2.31))
    assert jax.jit(nan8.minimum)(np.int8([-5, 100]), 300).tolist() == [-5, 100]
    with pytest.raises(TypeError, match="int32, which may not hold the values of uint32"):
        jax.jit(nan8.maximum)(np.int32([1]), np.uint32([2**31]))


def stochastic(x, seed=None):
    return nan8.cast(x, FP8, rounding="stochastic", seed=seed)


def test_seeds():
    x = np.full(256, 1.06, "float32")
    for given, meant in [
        (5, 5),
        (np.int32([-5, 9]), [-5, 9]),
        (np.uint32([2**31, 1]), [2**31, 1]),
        ((7, 3), [7, 3]),
    ]:
        assert_like_numpys(jax.jit(stochastic)(x, given), stochastic(x, meant))
    wide = np.int64([2**40 + 1, -(2**35)])
    assert_like_numpys(stochastic(jnp.asarray(x), wide), stochastic(x, wide))
    with jax.enable_x64():
        assert_like_numpys(jax.jit(stochastic)(x, wide), stochastic(x, wide))

    keys = [jax.random.key(0), jax.random.key(0), jax.random.key(1), None, None]
    drawn = [stochastic(jnp.asarray(x), key).tobytes() for key in keys]
    assert drawn[0] == drawn[1]
    assert len(set(drawn)) == 4


def test_jit_needs_a_seed():
    x = jnp.ones(3)
    for function in (stochastic, lambda _: stochastic(x)):
        with pytest.raises(ValueError, match="seed is needed under jit"):
            jax.jit(function)(x)
    with pytest.raises(TypeError, match=r"seed is float32 with the shape \(3,\), but should be"):
        stochastic(x, x)
    with pytest.raises(TypeError, match=r"with the shape \(2, 2\)"):
        stochastic(x, [[1, 2], [3, 4]])


def test_amax_out_is_a_reference():
    x = np.float32([1, -7, np.inf])
    amax = jax.new_ref(jnp.float32(2))
    before = amax[...]
    nan8.quantize(jnp.asarray(x), FP8, scale=1, amax_out=amax)
    assert (before, amax[...]) == (2, 7)
    jax.jit(lambda x, amax: nan8.fake_quantize(x, FP8, amax_out=amax))(2 * x, amax)
    jax.jit(lambda x: nan8.quantize(x, FP8, amax_out=amax))(x)
    assert amax[...] == 14
    with pytest.raises(TypeError, match=r"amax_out is .* make one with jax\.new_ref"):
        nan8.quantize(jnp.asarray(x), FP8, amax_out=before)


def test_refusals_name_their_cause():
    x = jnp.asarray(floats(6, 64))
    for call, error, message in [
        (lambda x: nan8.argmax(x, 2), ValueError, "axis is 2"),
        (lambda x: nan8.amax(x, nan="skip"), ValueError, "nan is 'skip'"),
        (lambda x: nan8.cast(x, "int8"), TypeError, "dtype is int8"),
        (lambda x: nan8.isnan(x.astype("complex64")), TypeError, "x is complex64"),
        (lambda x: nan8.isnan(x, out=x), (TypeError, ValueError), "immutable|read-only"),
    ]:
        for function in (call, jax.jit(call)):
            with pytest.raises(error, match=message):
                function(x)
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 4"), "float32")
    with pytest.raises(TypeError, match="x has the symbolic shape"):
        jax.eval_shape(nan8.isnan, rows)


def test_a_refusal_at_run_time():
    x = jnp.asarray(floats(6, 64))
    for call, message in [
        (lambda x: nan8.segment_max(x, [0, 7]), "offsets"),
        (lambda x: nan8.quantize(x, FP8, bound=-1), "bound is -1"),
    ]:
        with pytest.raises(ValueError, match=f"^{message}"):
            call(x)
        with pytest.raises(Exception, match=f"ValueError in nan8's \\w+: {message}"):
            jax.block_until_ready(jax.jit(call)(x))


@pytest.mark.parametrize(("operation", "extra"), [("isnan", [1, 0]), ("is_yet_to_come", [])])
def test_a_program_from_a_newer_nan8_is_refused(operation, extra):
    x = jnp.ones(3)
    nan8.isnan(x)
    words = np.int64([*nan8._cpu.xla.describe("isnan", ((2, (3,)),))[2], *extra])
    call = jax.ffi.ffi_call("nan8", jax.ShapeDtypeStruct((3,), bool))
    with pytest.raises(Exception, match="needs a newer nan8"):
        call(x, operation=operation, arguments=words).block_until_ready()


def test_without_jit():
    with jax.disable_jit():
        assert nan8.argmax(jnp.asarray([1.0, 3, 2])) == 1


def test_sharded_arrays():
    devices = jax.local_devices(backend=platform())[:2]
    rows = jax.P("rows")
    x = floats(6, 64)
    for axis_type in (jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit):
        with jax.set_mesh(jax.sharding.Mesh(devices, "rows", axis_types=(axis_type,))):
            sharded = jax.device_put(x, rows)
            assert_same(nan8.amax(sharded, 0), nan8.amax(x, 0))
            # Here only the second operand differs between the devices.
            local = jax.shard_map(nan8.maximum, in_specs=(jax.P(), rows), out_specs=rows)
            assert_same(jax.jit(local)(x[0], sharded), nan8.maximum(x[0], x))
            with pytest.raises(ValueError, match="replicat"):
                jax.shard_map(nan8.maximum, in_specs=(jax.P(), rows), out_specs=jax.P())(
                    x[0], sharded
                )


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_the_declarations_of_xlas_abi_match_jaxlibs_header():
    source = Path(__file__).with_name("xla_layout.hpp")
    includes = [f"-I{source.parents[2]}", "-isystem", jax.ffi.include_dir()]
    compiler = shutil.which("c++") or "clang++"
    compiled = subprocess.run(
        [compiler, "-std=c++20", "-fsyntax-only", "-xc++", *includes, source],
        capture_output=True,
        text=True,
    )
    assert (compiled.returncode, compiled.stderr) == (0, "")
