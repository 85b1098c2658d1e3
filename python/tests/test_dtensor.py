"""Calls on DTensors, on processes that talk through gloo, against the unsharded calls."""

import nan8
import pytest
from torch_samples import E4M3, FP4, Recorder, edge_values, everything, same_bytes, torch, values


def distribute(x, mesh, *axes):
    from torch.distributed.tensor import Replicate, Shard, distribute_tensor

    placements = [Replicate() if axis is None else Shard(axis) for axis in axes]
    return distribute_tensor(x, mesh, placements, src_data_rank=None)


def whole(results):
    if isinstance(results, (tuple, list)):
        return [whole(x) for x in results]
    if results.itemsize > 1:
        return results.full_tensor()
    local, mesh = results.detach().to_local().view(torch.uint8), results.device_mesh
    codes = type(results).from_local(
        local, mesh, results.placements, shape=results.shape, stride=results.stride()
    )
    return codes.full_tensor().view(results.dtype)


def sent(function, *inputs):
    """The number of elements that this process hands to collectives."""
    with Recorder() as recorder:
        function(*inputs)
    names = ("all_gather", "all_reduce", "all_to_all", "reduce_scatter")
    return sum(x[0].numel() for op, x in recorder.calls if any(n in op.name() for n in names))


def reductions(x):
    return [
        (
            nan8.argmax(x, axis, nan=nan, return_values=True),
            nan8.argmin(x, axis, nan=nan, keepdims=True, index_dtype="int32"),
            nan8.amax(x, axis, nan=nan),
            nan8.topk(x, 2, axis or 0, nan=nan, largest=axis is None),
        )
        for nan in ("propagate", "ignore")
        for axis in (None, 0, 1)
    ], nan8.scan_nonfinite(x)


def quantizations(x):
    results = []
    for block in (None, (1, -1), (-1, 2), (2, 2), (3, 100)):
        q, scale = nan8.quantize(x, E4M3, block, scale_rule="pow2_ceil" if block else None)
        back = nan8.dequantize(q, scale, "float32", block)
        results += [q, scale, back, nan8.fake_quantize(x, E4M3, block), nan8.to_fnuz(q, scale)]
    return results


def check_bytes(mesh):
    for axis in (0, 1):
        x, y = edge_values(6, 8), edge_values(8, seed=1)
        sharded = everything(distribute(x, mesh, axis), distribute(y, mesh, 0))
        same_bytes(whole(sharded), everything(x, y))
        odd = edge_values(7, 5)
        zeros = torch.tensor([-0.0, 0.0, -0.0, -0.0]).expand(4, 4).contiguous()
        for x in (odd, odd.t(), zeros, zeros.t(), torch.full((4, 4), torch.nan), odd[:3, :2]):
            for calls in (reductions, quantizations):
                same_bytes(whole(calls(distribute(x, mesh, axis))), calls(x))
        x, how = values(64, 128), {"scale_layout": "32x8"}
        tiled = nan8.quantize(distribute(x, mesh, axis), FP4, (1, 32), **how)
        same_bytes(whole(tiled), nan8.quantize(x, FP4, (1, 32), **how))
    one_row = distribute(odd[:1], mesh, 0)  # which leaves the second process nothing
    same_bytes(whole(nan8.argmax(one_row, 0)), nan8.argmax(odd[:1], 0))


def check_traffic(mesh):
    x = values(64, 256)
    rows, columns = distribute(x, mesh, 0), distribute(x, mesh, 1)
    assert sent(lambda: nan8.maximum(rows, x[0])) == 0
    assert sent(lambda: nan8.segment_max(columns, [0, 9, 64])) == 0
    assert sent(lambda: nan8.topk(rows, 4, end=torch.arange(64))) == 0
    for split in (rows, columns):
        assert (
            sent(lambda x: nan8.dequantize(*nan8.quantize(x, FP4, (1, 32)), "f2", (1, 32)), split)
            == 0
        )
        assert sent(nan8.quantize, split, E4M3) == 1
        assert nan8.quantize(split, E4M3)[0].placements == split.placements
    assert sent(nan8.scan_nonfinite, rows) == 3
    assert sent(nan8.argmax, columns, 1) == 2 * 64
    assert sent(nan8.topk, columns, 4) == 2 * 64 * 4


def check_gradients(mesh):
    def gradients(x, y, gather):
        inputs = x.requires_grad_(), y.requires_grad_()
        results = gather(everything(*inputs)[0])
        return torch.autograd.grad(sum((r * i).sum() for i, r in enumerate(results)), inputs)

    x, y = values(6, 8).round(), values(8, seed=1).round()
    for axis in (0, 1):
        sharded = gradients(distribute(x, mesh, axis), distribute(y, mesh, None), whole)
        torch.testing.assert_close(whole(sharded), gradients(x.clone(), y.clone(), list))


def check_state(mesh):
    from torch.distributed.tensor import DTensor, Partial

    x = values(6, 8)
    rows, amax = distribute(x, mesh, 0), torch.zeros(())
    nan8.quantize(rows, E4M3, (1, -1), amax_out=amax)
    assert amax == x.abs().max()

    torch.manual_seed(mesh.get_rank())
    rounded = nan8.cast(rows, "bfloat16", rounding="stochastic").to_local().float()
    torch.manual_seed(0)
    assert torch.equal(rounded, nan8.cast(x, "bfloat16", rounding="stochastic").float())

    same_bytes(whole(nan8.maximum(DTensor.from_local(x, mesh, [Partial()]), 1)), (2 * x).clamp(1))
    with torch.inference_mode():
        copy = distribute(x, mesh, 0)
        nan8.minimum(copy, 0, out=copy)
        same_bytes(whole(copy), x.clamp(max=0))
    with pytest.raises(ValueError, match="k is 9"):
        nan8.topk(rows, 9)


def check_compiled(mesh):
    def step(x):
        return nan8.amax(nan8.fake_quantize(x, E4M3), 0), nan8.argmax(x, 0)

    x = values(6, 8).requires_grad_()
    rows = distribute(x.detach(), mesh, 0).requires_grad_()
    results = torch.compile(step, fullgraph=True, backend="aot_eager")(rows)
    same_bytes(whole(results), step(x))
    results[0].sum().backward()
    same_bytes(whole(rows.grad), torch.autograd.grad(step(x)[0].sum(), x)[0])


def check_two_dimensions(mesh):
    from torch.distributed.fsdp import fully_shard

    x = edge_values(9, 6)
    for axes in [(0, 0), (0, 1), (1, None)]:
        for calls in (reductions, quantizations):
            same_bytes(whole(calls(distribute(x, mesh, *axes))), calls(x))

    # FSDP over tensor parallelism interleaves the shards of one axis.
    layer, weight = torch.nn.Linear(4, 8, bias=False), values(8, 4)
    layer.weight = torch.nn.Parameter(distribute(weight, mesh["tensor"], 0))
    fully_shard(layer, mesh=mesh["data"])
    for calls in (reductions, quantizations):
        same_bytes(whole(calls(layer.weight.detach())), calls(weight))
    assert sent(nan8.quantize, layer.weight, E4M3, (2, 2)) == 0


def run_on_rank(rank, folder, shape, checks):
    from torch.distributed.device_mesh import init_device_mesh

    size = torch.Size(shape).numel()
    torch.set_num_threads(1)
    torch.distributed.init_process_group(
        "gloo", f"file://{folder}/store", rank=rank, world_size=size
    )
    mesh = init_device_mesh("cpu", shape, mesh_dim_names=("data", "tensor")[: len(shape)])
    for check in checks:
        check(mesh)
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize(
    ("shape", "checks"),
    [
        pytest.param((2,), [check_bytes, check_traffic, check_gradients, check_state], id="eager"),
        pytest.param((2,), [check_compiled], id="compiled", marks=pytest.mark.slow),
        pytest.param((2, 2), [check_two_dimensions], id="2x2", marks=pytest.mark.slow),
    ],
)
def test_shards_give_the_bytes_of_the_whole(shape, checks, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(run_on_rank, (tmp_path, shape, checks), torch.Size(shape).numel())
