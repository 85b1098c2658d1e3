import nan8
import pytest

torch = pytest.importorskip("torch")


def check_on_rank(rank, folder):
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    torch.manual_seed(0)
    edges = torch.tensor([torch.nan, -torch.nan, -torch.inf, torch.inf, -0.0, 0.0, 1e-40, -1, 2])
    floats = edges[torch.randint(9, (2000, 4))]
    integers = torch.tensor([-(2**31), -1, 0, 2**31 - 1], dtype=torch.int32)[
        torch.randint(4, (500, 4))
    ]
    wholes = [
        floats.to(dtype)
        for dtype in (torch.float64, torch.float32, torch.bfloat16, torch.float8_e4m3fnuz)
    ]
    for whole in (
        *wholes,
        integers,
        integers.view(torch.uint32),
        integers.to(torch.uint8),
        integers > 0,
    ):
        for nan in ("propagate", "ignore"):
            for cut in (0, 1, 2):
                is_first = rank == cut % 2  # the shards needn't be in the order of the processes
                shard, start = (whole[:, :cut], 0) if is_first else (whole[:, cut:], cut)
                assert torch.equal(
                    nan8.sharded_argmax(shard, start, nan=nan), nan8.argmax(whole, 1, nan=nan)
                )
    assert nan8.sharded_argmax(torch.tensor([0.0, rank]), rank * 2**40) == 2**40 + 1
    assert nan8.sharded_argmax(torch.empty(2, 0), 0).tolist() == [-1, -1]
    torch.distributed.destroy_process_group()


def test_two_processes_agree_with_the_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(check_on_rank, (tmp_path,), nprocs=2)


def test_limits():
    with pytest.raises(TypeError, match="a PyTorch tensor"):
        nan8.sharded_argmax([1], 0)
    with pytest.raises(ValueError, match="axis is 1"):
        nan8.sharded_argmax(torch.ones(2), 0, 1)
    with pytest.raises(ValueError, match="a shard of 2"):
        nan8.sharded_argmax(torch.ones(2), -1)
