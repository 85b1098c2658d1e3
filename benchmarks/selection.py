"""Times top-k and gathered segments on the CPU, beside their peers. Prints Markdown.

    python benchmarks/selection.py [topk | orders | graphs]...

Every library uses the cores that the process may run on, so `taskset -c 0` gives one thread.
"""

import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import nan8
import numpy as np
import torch

Calls = dict[str, Callable[[], Any]]
Table = Iterator[tuple[str, Calls]]

ROUNDS = 5
TOP_K = (  # rows, length, k
    (4096, 64, 6),
    (4096, 256, 8),
    (1024, 1024, 8),
    (1, 128256, 50),
    (32, 128256, 50),
    (256, 8192, 512),
    (32, 65536, 2048),
    (2, 1 << 20, 4096),
)
NODES, EDGES = 50_000, 500_000


def milliseconds(calls: Calls) -> list[float]:
    """Each contender's median, taken in turns. A turn's first call only warms the cache."""

    def turn(call: Callable[[], Any]) -> float:
        call()
        start = time.perf_counter()
        call()
        return (time.perf_counter() - start) * 1e3

    rounds = [[turn(call) for call in calls.values()] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def partition_and_sort(x: Any, k: int) -> tuple[Any, Any]:
    """What NumPy needs for the same result as the others."""
    indices = np.argpartition(x, -k)[:, -k:]
    order = np.argsort(np.take_along_axis(x, indices, 1))[:, ::-1]
    indices = np.take_along_axis(indices, order, 1)
    return np.take_along_axis(x, indices, 1), indices


def topk() -> Table:
    import jax

    top_k = jax.jit(jax.lax.top_k, static_argnums=1)
    for rows, length, k in TOP_K:
        x = torch.randn(rows, length)
        on_jax = jax.numpy.asarray(x.numpy())
        values, indices = nan8.topk(x, k)
        assert torch.equal(values, torch.topk(x, k).values)
        assert np.array_equal(values, partition_and_sort(x.numpy(), k)[0])
        assert np.array_equal(indices, top_k(on_jax, k)[1])  # its ties go the same way
        calls: Calls = {
            "nan8": partial(nan8.topk, x, k),
            "`torch.topk`": partial(torch.topk, x, k),
            "`argpartition`": partial(np.argpartition, x.numpy(), -k),  # not even sorted
            "`lax.top_k`": partial(lambda x, k: top_k(x, k)[1].block_until_ready(), on_jax, k),
        }
        yield f"top {k} of [{rows}, {length}]", calls


def orders() -> Table:
    """Here the other columns are nan8 too."""
    for rows, length, k in (TOP_K[1], TOP_K[4], TOP_K[6]):
        x = torch.randn(rows, length)
        inputs = {
            "random": x,
            "rising": x.sort().values,
            "falling": x.sort(descending=True).values,
            "constant": torch.ones_like(x),
            "all NaN": torch.full_like(x, torch.nan),
        }
        calls: Calls = {name: partial(nan8.topk, data, k) for name, data in inputs.items()}
        yield f"top {k} of [{rows}, {length}]", calls


def with_backward(forward: Callable[[torch.Tensor], Any], x: torch.Tensor) -> torch.Tensor:
    x = x.detach().requires_grad_()
    result = forward(x)
    return torch.autograd.grad(result, x, result.detach())[0]


def graphs() -> Table:
    """A few nodes have thousands of edges. None is repeated, since that would make ties."""
    targets = (torch.rand(EDGES) ** 3 * NODES).long()
    edges = (targets * NODES + torch.randint(NODES, (EDGES,))).unique()
    rows = edges % NODES
    offsets = torch.searchsorted(edges, torch.arange(NODES + 1) * NODES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that sparse tensors are in beta
        matrix = torch.sparse_csr_tensor(offsets, rows, torch.ones(len(rows)), (NODES, NODES))
    ours = partial(nan8.segment_max, offsets=offsets, rows=rows, empty=0)
    theirs = partial(torch.sparse.mm, matrix, reduce="amax")
    for features in (16, 64, 256):
        x = torch.randn(NODES, features)
        assert torch.equal(ours(x), theirs(x))
        calls: Calls = {"nan8": partial(ours, x), "`sparse.mm`": partial(theirs, x)}
        yield f"{features} features", calls
        calls = {
            "nan8": partial(with_backward, ours, x),
            "`sparse.mm`": partial(with_backward, theirs, x),
        }
        agree = torch.isclose(with_backward(ours, x), with_backward(theirs, x), atol=1e-4)
        assert agree.float().mean() > 0.9999  # float32 noise has a few ties
        yield f"{features} features, and backward", calls


def print_table(table: Table, has_peers: bool) -> None:
    ratios = []
    for number, (name, calls) in enumerate(table):
        if number == 0:
            heads = [f"{call}, ms" for call in calls] + ["Times the best peer"] * has_peers
            print("| Workload | " + " | ".join(heads) + " |\n|---|" + "--:|" * len(heads))
        times = milliseconds(calls)
        ratios.append(min(times[1:]) / times[0])
        cells = [f"{time:.3g}" for time in times] + [f"{ratios[-1]:.1f}"] * has_peers
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}\n" if has_peers else "")


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    tables = {table.__name__: table for table in (topk, orders, graphs)}
    for name in sys.argv[1:] or tables:
        print_table(tables[name](), has_peers=name != "orders")


if __name__ == "__main__":
    main()
