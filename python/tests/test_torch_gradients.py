"""Gradients, and the refusal of those that don't exist."""

import nan8
import pytest
from torch_samples import E4M3, FP4, everything, same, torch, values


def test_gradients_match_differences():
    inputs = [values(6, 8).double().requires_grad_(), values(8, seed=1).double().requires_grad_()]
    assert torch.autograd.gradcheck(lambda x, y: everything(x, y)[0][4:], inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", [torch.float32, E4M3])
def test_the_first_winner_takes_the_whole_gradient(dtype):
    def gradient(function, *numbers):
        x = torch.tensor(numbers).to(dtype).requires_grad_()
        result = function(x)
        return torch.autograd.grad(result, x, torch.ones_like(result))[0].float().tolist()

    nan, twos = torch.nan, torch.full((3,), 2.0).to(dtype)
    assert gradient(nan8.amax, 1.0, 3, 3) == [0, 1, 0]
    assert gradient(nan8.amin, 1.0, nan, nan) == [0, 1, 0]
    assert gradient(lambda x: nan8.maximum(x, twos), 2.0, 1, nan) == [1, 0, 1]
    assert gradient(lambda x: nan8.maximum(twos, x, nan="ignore"), 2.0, 3, nan) == [0, 1, 0]
    assert gradient(lambda x: nan8.clamp(x, 1, 2), 0.0, 2, 3) == [0, 1, 0]
    assert gradient(lambda x: nan8.clamp(x, twos, None), 2.0, 1, 3) == [1, 0, 1]
    assert gradient(lambda x: nan8.clamp(twos, x, 3.5), 2.0, 3, 4) == [0, 1, 0]
    assert gradient(lambda x: nan8.clamp(twos, 3, x), 2.0, 3, 4) == [1, 0, 0]
    assert gradient(lambda x: nan8.amax(x.view(2, 1, 2), (2, 0)), 1.0, 3, 3, 3) == [0, 1, 0, 0]
    assert gradient(lambda x: nan8.amax(x, ()), 1.0, 2) == [1, 1]
    assert gradient(lambda x: nan8.amax(x.view(()), -1), 1.0) == [1]
    assert gradient(lambda x: nan8.segment_max(x, [0, 0, 2, 2]), 5.0, 5, 9) == [1, 0, 0]
    assert gradient(lambda x: nan8.cast(x, "float8_e5m2"), 1.0, 400) == [1, 1]
    assert gradient(lambda x: nan8.maximum(x, 0, nan="ignore"), nan, -0.0, 0, 1) == [0, 0, 1, 1]
    assert gradient(lambda x: nan8.topk(x, 3)[0], 2.0, 2, nan, 2) == [1, 1, 1, 0]
    assert gradient(lambda x: nan8.topk(x, 3, begin=2)[0], 5.0, 5, 1, 2) == [0, 0, 1, 1]
    assert gradient(lambda x: nan8.segment_topk(x, [0, 1, 4], 2)[0], 1.0, 3, 3, 3) == [1, 1, 1, 0]
    assert gradient(lambda x: nan8.segment_max(x, [0, 2, 2, 3], rows=[0, 1, 1]), 1.0, 2) == [0, 2]


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_relus_fast_path_agrees_with_the_general_one(dtype):
    magnitudes = torch.tensor([0, 1e-40, 1e-5, 1, 448, 1e30, torch.inf, torch.nan]).to(dtype)
    x = torch.cat([magnitudes, -magnitudes]).requires_grad_()
    for zero in (0, -0.0):
        results = nan8.maximum(x, zero), nan8.maximum(x, torch.full_like(x, zero))
        same(*[torch.autograd.grad(y, x, torch.ones_like(y)) for y in results])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("features", [(), (0,), (3, 23)])
def test_gradients_add_up_in_gathered_rows(dtype, features):
    """A row wins more often than bfloat16 could count, and every other segment is empty."""
    x = values(5, *features, dtype=dtype).requires_grad_()
    rows = torch.tensor([0, 0, 4, 2, 2, 1]).repeat(1024)
    offsets = torch.arange(0, len(rows) + 1, 3).repeat_interleave(2)[:-1].contiguous()
    exact = x.detach().double().requires_grad_()
    nan8.segment_max(exact[rows], offsets).sum().backward()
    nan8.segment_max(x, offsets, rows=rows).sum().backward()
    same(x.grad, exact.grad.to(dtype))


def test_a_loser_gets_zero_even_of_a_nan():
    x = torch.tensor([-1.0, 1], requires_grad=True)
    for call in (lambda: nan8.maximum(x, 0), lambda: nan8.segment_max(x, [0, 0, 2])):
        (grad,) = torch.autograd.grad(call(), x, torch.full((2,), torch.nan))
        same(grad, torch.tensor([0, torch.nan]))


def test_inputs_and_results_may_change_before_the_backward_pass():
    x = torch.tensor([-1.0, 3, 2], requires_grad=True)
    h = x.clone()
    results = nan8.maximum(h, 0), nan8.amax(h), nan8.segment_max(h, [0, 3])
    h += 1
    sum(result.mul_(2).sum() for result in results).backward()
    assert x.grad.tolist() == [0, 6, 2]


def test_gradients_have_gradients():
    def calls(x):
        return nan8.maximum(x, 0) ** 2, nan8.amax(x) ** 2, nan8.segment_max(x, [0, 2, 5]) ** 2

    assert torch.autograd.gradgradcheck(calls, [values(5).double().requires_grad_()])


def test_an_operator_that_is_called_directly_has_its_gradient():
    x = torch.tensor([-1.0, 3], requires_grad=True)
    total = torch.ops.nan8.amax(x, None, "ignore", False)
    (total + torch.ops.nan8.clamp(x, 0, None, "ignore").sum()).backward()
    assert x.grad.tolist() == [0, 2]


@pytest.mark.parametrize("codes", [E4M3, FP4])
def test_fake_quantize_passes_its_gradient_straight_through(codes):
    x, grad = values(2, 32).mul(1e4).requires_grad_(), values(2, 32, seed=1)
    for how in ({}, {"rounding": "stochastic"}, {"amax_out": torch.zeros(())}):
        same(torch.autograd.grad(nan8.fake_quantize(x, codes, (1, 32), **how), x, grad)[0], grad)


def test_a_gradient_that_reaches_fp4_points_to_fake_quantize():
    q, scale = nan8.quantize(values(2, 32).requires_grad_(), FP4, (1, 32))
    with pytest.raises(RuntimeError, match="fake_quantize"):
        nan8.dequantize(q, scale, "float32", (1, 32)).sum().backward()


def test_no_gradient_is_dropped_silently():
    x = values(4).requires_grad_()
    for quantize in (
        nan8.quantize,
        torch.compile(nan8.quantize, fullgraph=True, backend="aot_eager"),
    ):
        q, _ = quantize(x, E4M3)
        with pytest.raises(RuntimeError, match="quantize has no gradient"):
            q.float().sum().backward()
    with pytest.raises(RuntimeError, match="dequantize has no gradient"):
        nan8.dequantize(q.detach(), x[0].abs(), "float32").sum().backward()
    with pytest.raises(TypeError, match="empty requires a gradient"):
        nan8.segment_max(x, [0, 4], empty=x[0])
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(nan8.amax, (x.detach(),), (x.detach(),))
    out = torch.empty(4)
    nan8.maximum(x, 0, out=out).sum().backward()
    same(x.grad, (x > 0).float())


@pytest.mark.parametrize("size", [4, 100, 10_000])
@pytest.mark.parametrize("scale", [None, 0.01])
def test_a_gradient_that_reaches_codes_raises_however_small(size, scale):
    q, scale = nan8.quantize(torch.ones(size, requires_grad=True), E4M3, scale=scale)
    with pytest.raises(RuntimeError, match=r"nan8\.quantize has no gradient.*fake_quantize"):
        (q.float() * scale).mean().backward()


def test_even_a_gradient_of_zero_raises():
    q, _ = nan8.quantize(torch.ones(4, requires_grad=True), E4M3)
    with pytest.raises(RuntimeError, match="has no gradient"):
        q.backward(torch.zeros(4).to(E4M3))
    fnuz, _ = nan8.to_fnuz(q.detach().requires_grad_(), 1.0)
    with pytest.raises(RuntimeError, match="to_fnuz has no gradient"):
        (fnuz.float() * 0).sum().backward()


def test_scales_indices_masks_and_counts_carry_no_gradient():
    x = values(4).requires_grad_()
    results = (
        nan8.quantize(x, E4M3)[1],
        nan8.argmax(x, return_values=True)[1],
        nan8.isnan(x),
        nan8.scan_nonfinite(x),
    )
    assert not any(result.requires_grad for result in results)
    (x / results[0]).sum().backward()
    same(x.grad, (1 / results[0]).expand(4))
