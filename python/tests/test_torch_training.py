"""Seeds, `amax_out` and fp4, and calls on a GPU that mustn't wait."""

import nan8
import numpy as np
import pytest
from torch_samples import E4M3, FP4, Recorder, same, same_bytes, torch, values

each_mode = pytest.mark.parametrize(
    "mode", [None, "aot_eager", pytest.param("inductor", marks=pytest.mark.slow)]
)


def prepared(function, mode):
    if mode is None:
        return function
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True, backend=mode)


def round_randomly(x, seed=None):
    return nan8.cast(x, "bfloat16", rounding="stochastic", seed=seed)


@each_mode
def test_a_missing_seed_comes_from_pytorchs_generator(mode):
    x, twice = values(256), prepared(lambda x: (round_randomly(x), round_randomly(x)), mode)
    torch.manual_seed(3)
    first, second = twice(x), twice(x)
    assert not torch.equal(*first)
    assert not torch.equal(first[0], second[0])
    torch.manual_seed(3)
    same(twice(x), first)


@each_mode
def test_a_seed_may_keep_changing(mode):
    """There are more seeds here than the compiler would compile a graph for each of."""
    x, function = values(64), prepared(round_randomly, mode)
    for seed in range(2, 14):
        expected = round_randomly(x.numpy(), seed).astype("float32")
        same(function(x, seed).float(), torch.from_numpy(expected))


def test_every_spelling_of_a_seed():
    x = values(64)
    for seed in (torch.tensor(7), torch.tensor([7, 0]), (7, 0), np.array([7, 0]), np.int8(7)):
        same(round_randomly(x, seed), round_randomly(x, 7))
    same(round_randomly(x, 2**63 + 1), round_randomly(x, torch.tensor([1 - 2**63, 0])))


@each_mode
@pytest.mark.parametrize("requires_grad", [False, True])
def test_amax_out_is_raised_in_place(mode, requires_grad):
    def step(x, history):
        nan8.quantize(x * 2, E4M3, scale=0.5, amax_out=history[0])  # whose results go unused
        return nan8.fake_quantize(x, E4M3, amax_out=history[1]), history[1] + 1

    x, history = torch.tensor([1.0, -3, torch.inf]), torch.tensor([0.0, 0, 9])
    step = prepared(step, mode)
    assert step(x.requires_grad_(requires_grad), history)[1] == 4
    step(x / 2, history)
    assert history.tolist() == [6, 3, 9]


@each_mode
def test_amax_out_beside_e8m0_scales(mode):
    def step(x, amax):
        q, scale = nan8.quantize(x, FP4, (1, 32), amax_out=amax[0])
        return q, scale, nan8.quantize(x, E4M3, (1, 32), scale=scale, amax_out=amax[1])[0]

    x, amax = values(2, 32), torch.zeros(2)
    q, scale = nan8.quantize(x, FP4, (1, 32))
    expected = q, scale, nan8.quantize(x, E4M3, (1, 32), scale=scale)[0]
    same_bytes(prepared(step, mode)(x, amax), expected)
    same(amax, x.abs().max().expand(2))


def test_the_pure_kernel_never_writes_to_amax_out():
    nan8.register_torch_operators()
    amax, how = torch.zeros(()), (None, None, False, "saturate", "plain", "nearest", 0, None)
    with pytest.raises(RuntimeError, match="amax_out needs the overload `updating`"):
        torch.ops.nan8_kernels.quantize_scalar.default(values(4), 1.0, "float8_e5m2", *how, amax)


def test_amax_out_bumps_its_version():
    weight, amax = values(1).requires_grad_(), torch.zeros(1)
    product = (weight * amax).sum()
    nan8.quantize(values(4), E4M3, amax_out=amax)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


@each_mode
def test_fp4_has_pytorchs_own_types(mode):
    x = torch.tensor([[0.25, 0.75, 1.25, 1.75, 2.5, 3.5, 5, 6] + [0] * 24])
    q, scale = prepared(lambda x: nan8.quantize(x, FP4, (1, 32)), mode)(x)
    assert (q.dtype, scale.dtype) == (FP4, torch.float8_e8m0fnu)
    assert q.view(torch.uint8).tolist() == [[0x20, 0x42, 0x64, 0x76] + [0] * 12]
    assert nan8.dequantize(q, scale, "float32", (1, 32))[0, :8].tolist() == [0, 1, 1, 2, 2, 4, 4, 6]


@pytest.mark.parametrize("requires_grad", [False, True])
def test_tiled_scales_may_go_to_a_taller_out(requires_grad):
    x, out = values(5, 64).requires_grad_(requires_grad), torch.ones(64, 8, dtype=torch.uint8)
    how = {"scale_layout": "32x8", "scale_dtype": "uint8"}
    nan8.quantize(x, FP4, (1, 32), out=(None, out), **how)
    same_bytes(out[:32], nan8.quantize(x, FP4, (1, 32), **how)[1])
    assert not out[32:].any()


def test_numbers_and_device_tensors_are_neither_read_nor_copied(monkeypatch):
    """Meta tensors stand for a GPU's here. They have no values, so reading one would raise."""
    x, one = torch.empty(4, 32, device="meta"), torch.empty((), device="meta")
    monkeypatch.setattr(type(nan8._adopt.adopt(x, None)[0]), "has_value", lambda _, x: x.is_cpu)
    with Recorder() as recorder:
        for scale in (0.5, np.float32(0.5), one):
            q, _ = nan8.quantize(x, E4M3, scale=scale, amax_out=one)
            nan8.dequantize(q, scale, "float32")
            nan8.to_fnuz(q, scale)
        nan8.quantize(x, E4M3, amax_limit=one)
        nan8.clamp(x, one, 6)
        nan8.maximum(x.char(), one.long())
        nan8.topk(x, 2, end=5)
        for seed in (None, 7, (7, 1), one.long()):
            round_randomly(x, seed)
    copies = [given[0] for op, given in recorder.calls if "copy" in op.name()]
    assert all(source.is_meta for source in copies)
    literals = [given[0] for op, given in recorder.calls if "lift_fresh" in op.name()]
    assert all(literal.is_cpu for literal in literals)
    assert nan8.segment_max(x, np.array([0, 1, 4]), rows=np.arange(4)).is_meta


def test_a_tangent_is_refused_before_amax_out_is_raised():
    x, amax, dual = values(4).requires_grad_(), torch.zeros(()), torch.autograd.forward_ad
    with dual.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        nan8.fake_quantize(dual.make_dual(x, x.detach()), "float8_e5m2", amax_out=amax)
    assert amax == 0
    with dual.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        nan8.amax(dual.make_dual(x, x.detach()))
