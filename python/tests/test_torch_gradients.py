"""Gradients, and the refusal of those that don't exist."""

import nan8
import pytest
from torch_samples import E4M3, everything, same, torch, values


def test_gradients_match_differences():
    inputs = [values(6, 8).double().requires_grad_(), values(8, seed=1).double().requires_grad_()]
    assert torch.autograd.gradcheck(lambda x, y: everything(x, y)[0][1:], inputs)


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
    with pytest.raises(RuntimeError, match=r"nan8\.quantize has no gradient"):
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
