"""Times nan8's PyTorch operators beside PyTorch's own, on the CPU: small calls, compiled graphs and
backward passes. Prints Markdown."""

import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import nan8
import torch
from torch import Tensor

Call = Callable[[], Any]
Layer = Callable[[Tensor], Tensor]
Row = tuple[str, str, float, float]
"""What is timed, its peer, and the seconds of each."""

CHAIN = 32


def race(calls: list[Call], number: int) -> list[float]:
    """The best time of each, from rounds that take them in turn."""
    rounds = [[timeit.timeit(call, number=number) / number for call in calls] for _ in range(7)]
    return [min(times) for times in zip(*rounds, strict=True)]


def compare(name: str, peer: str, ours: Call, theirs: Call, number: int) -> Row:
    torch.testing.assert_close(ours(), theirs())
    our_time, their_time = race([ours, theirs], number)
    return name, peer, our_time, their_time


def small_calls() -> Iterator[Row]:
    x = torch.linspace(-8, 8, 16).requires_grad_()
    for name in ("isnan", "argmax", "amax"):
        ours, theirs = getattr(nan8, name), getattr(torch, name)
        label = f"`{name}` of 16 elements that require grad"
        yield compare(label, f"`torch.{name}`", partial(ours, x), partial(theirs, x), 2000)


def compiled_operator() -> Row:
    """The cost of a long chain over a short one. Inductor can't fuse `mm`, so it stays a call."""
    x, identity = torch.rand(4, 4), torch.eye(4)

    def chain(step: Layer, length: int) -> Call:
        def run(x: Tensor) -> Tensor:
            for _ in range(length):
                x = step(x)
            return x

        return partial(torch.compile(run, fullgraph=True, dynamic=False), x)

    steps: list[Layer] = [lambda x: nan8.maximum(x, identity), lambda x: x @ identity]
    times = race([chain(step, length) for step in steps for length in (1, 1 + CHAIN)], 200)
    ours, theirs = (times[1] - times[0]) / CHAIN, (times[3] - times[2]) / CHAIN
    return "Each further `maximum` in a compiled graph", "a tiny `mm`", ours, theirs


def with_backward(layer: Layer, x: Tensor) -> Call:
    grad = torch.ones_like(layer(x.requires_grad_()))
    return lambda: torch.autograd.grad(layer(x), x, grad)


def backward_passes() -> Iterator[Row]:
    def row(name: str, peer: str, ours: Layer, theirs: Layer, x: Tensor) -> Row:
        calls = with_backward(ours, x), with_backward(theirs, x)
        return compare(f"{name}, and backward", peer, *calls, 1)

    x = torch.randperm(2**22) + 0.5 - 2**21  # without a zero, where the two gradients differ
    yield row("`maximum(x, 0)` of 4Mi", "`relu`", lambda x: nan8.maximum(x, 0), torch.relu, x)

    # A power-law graph with no edge repeated. No column has a tie, which peers would share out.
    nodes, edges = 20_000, 200_000
    pairs = torch.stack([(torch.rand(edges) ** 4 * nodes).long(), torch.randint(nodes, (edges,))])
    targets, rows = pairs.unique(dim=1).contiguous()
    offsets = torch.searchsorted(targets, torch.arange(nodes + 1))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that sparse tensors are in beta
        matrix = torch.sparse_csr_tensor(offsets, rows, torch.ones(len(rows)), (nodes, nodes))
    for features in (16, 64, 256):
        table = torch.randperm(nodes * features).view(nodes, features).float()
        yield row(
            f"`segment_max` with `rows`, {features} features",
            '`sparse.mm(reduce="amax")`',
            lambda x: nan8.segment_max(x, offsets, rows=rows, empty=0),
            lambda x: torch.sparse.mm(matrix, x, reduce="amax"),
            table,
        )
    yield row(
        "`segment_max` of 200k messages, 16 features",
        "`segment_reduce`",
        lambda x: nan8.segment_max(x, offsets),
        lambda x: torch.segment_reduce(x, "max", offsets=offsets),
        torch.randperm(len(rows) * 16).view(-1, 16).float(),
    )


def main() -> None:
    torch.manual_seed(0)
    print("| Call | nan8, µs | Peer | Its µs | nan8 ÷ peer |\n|---|--:|---|--:|--:|")
    for name, peer, ours, theirs in [*small_calls(), compiled_operator(), *backward_passes()]:
        print(f"| {name} | {ours * 1e6:.1f} | {peer} | {theirs * 1e6:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
