"""`torch.vmap` and `torch.func`, against a loop over the examples."""

import nan8
import pytest
from torch_samples import (
    E4M3,
    FP4,
    OFFSETS,
    Recorder,
    edge_values,
    everything,
    same,
    same_bytes,
    torch,
    values,
)


def flat(results):
    return [x for part in results for x in flat(part)] if isinstance(results, tuple) else [results]


def check(function, *inputs, dims=0):
    dims = dims if isinstance(dims, tuple) else (dims,) * len(inputs)
    size = next(x.shape[d] for x, d in zip(inputs, dims, strict=True) if d is not None)
    examples = [
        flat(
            function(
                *[x if d is None else x.select(d, i) for x, d in zip(inputs, dims, strict=True)]
            )
        )
        for i in range(size)
    ]
    batched = flat(torch.vmap(function, dims)(*inputs))
    for i, expected in enumerate(examples):
        same_bytes([x[i] for x in batched], expected)


@pytest.mark.parametrize("dims", [(0, 0), (2, None), (None, 1)])
def test_every_operator(dims):
    x, y = edge_values(3, 6, 8), edge_values(3, 8, seed=1)
    inputs = [v[0] if d is None else v.movedim(0, d) for v, d in zip((x, y), dims, strict=True)]
    check(everything, *inputs, dims=dims)


@pytest.mark.parametrize("shape", [(), (4,), (3, 4), (2, 3, 4)])
def test_every_rank(shape):
    def calls(x):
        blocks = [None, (1, -1), (2, 2), (-1, 1)] if x.ndim else [None]
        quantized = [nan8.quantize(x, E4M3, block) for block in blocks]
        return (
            *quantized,
            *[
                nan8.dequantize(q, s, "float32", b)
                for (q, s), b in zip(quantized, blocks, strict=True)
            ],
            *[
                nan8.dequantize(q, s.squeeze(), "float32", b)
                for (q, s), b in zip(quantized, blocks, strict=True)
            ],
            nan8.argmax(x, keepdims=True),
            nan8.argmin(x, -1),
            nan8.amax(x, ()),
        )

    check(calls, edge_values(3, *shape))


def test_what_differs_between_examples():
    x, offsets = edge_values(2, 6, 8), torch.tensor([[0, 2, 6], [1, 1, 3]])
    check(nan8.segment_argmax, x, offsets)
    check(lambda x, lo: nan8.clamp(x, lo, 5), x, torch.tensor([0.5, -1]))
    check(lambda x, end: nan8.topk(x, 2, 0, end=end), x, torch.arange(16).view(2, 8))
    check(lambda x, end: nan8.topk(x, 2, end=end), x, torch.arange(6)[:, None], dims=(0, None))
    check(lambda s: nan8.quantize(x[0], E4M3, scale=s)[0], torch.tensor([0.5, 0.25]))
    check(lambda x: nan8.quantize(x, FP4, (1, 32), scale_layout="32x8"), values(2, 3, 64))
    check(lambda x: nan8.maximum(x, 0, out=torch.empty_like(x)), x)


def test_a_batch_is_one_call():
    def calls(x):
        return nan8.isnan(x), nan8.quantize(x, E4M3), nan8.topk(x, 2), nan8.segment_max(x, OFFSETS)

    with Recorder() as recorder:
        torch.vmap(calls)(values(5, 6, 8))
    assert sum(operator.namespace == "nan8_kernels" for operator, _ in recorder.calls) == 4


def test_refusals_name_the_examples_shape():
    with pytest.raises(ValueError, match="axis is 1"):
        torch.vmap(lambda x: nan8.amax(x, 1))(values(2, 3))


def test_amax_out():
    x, each, one = torch.tensor([[1.0, -2], [5, 3]]), torch.zeros(2), torch.zeros(())
    torch.vmap(lambda x, amax: nan8.quantize(x, E4M3, amax_out=amax))(x, each)
    torch.vmap(lambda x: nan8.quantize(x, E4M3, amax_out=one))(x)
    assert (each.tolist(), one.item()) == ([2, 5], 5)


@pytest.mark.parametrize("randomness", ["same", "different"])
def test_a_missing_seed_follows_randomness(randomness):
    def call(x):
        return nan8.cast(x, "bfloat16", rounding="stochastic")

    rounded = torch.vmap(call, randomness=randomness)(values(256).expand(2, -1))
    assert torch.equal(*rounded) == (randomness == "same")


def loss(x, y):
    return sum((result * (i + 1)).sum().float() for i, result in enumerate(everything(x, y)[0]))


def test_gradients():
    x, y = values(2, 6, 8).requires_grad_(), values(8, seed=1).requires_grad_()
    expected = torch.autograd.grad(sum(loss(example, y) for example in x), (x, y))
    batched = torch.vmap(loss, (0, None))
    torch.testing.assert_close(torch.autograd.grad(batched(x, y).sum(), (x, y)), expected)
    x, y = x.detach(), y.detach()
    torch.testing.assert_close(torch.vmap(torch.func.grad(loss), (0, None))(x, y), expected[0])
    torch.testing.assert_close(torch.func.grad(lambda x: batched(x, y).sum())(x), expected[0])


def test_a_weight_that_is_not_batched_keeps_its_gradient():
    weight = values(4).requires_grad_()
    torch.vmap(lambda x: x * nan8.fake_quantize(weight, E4M3))(torch.ones(3, 4)).sum().backward()
    same(weight.grad, torch.full((4,), 3.0))


def test_empty_batches_and_examples():
    assert torch.vmap(lambda x: nan8.topk(x, 2)[0])(torch.ones(0, 3)).shape == (0, 2)
    assert torch.vmap(nan8.scan_nonfinite)(torch.ones(0, 3)).shape == (0, 3)
    restore = torch.vmap(lambda q, scale: nan8.dequantize(q, scale, "float32", (-1, 1)))
    assert restore(torch.ones(2, 0, 4).to(E4M3), torch.ones(2, 4)).shape == (2, 0, 4)


def test_batched_gradients_reach_a_segments_winners():
    jacobian = torch.autograd.functional.jacobian(
        lambda x: nan8.segment_topk(x, [0, 2], 1)[0], torch.tensor([1.0, 2]), vectorize=True
    )
    assert jacobian.tolist() == [[[0, 1]]]
