"""Gives each node of a graph the maximum of its neighbours' features, forward and backward, beside
the two ways that PyTorch has. A few nodes have thousands of neighbours, and many have none."""

import timeit
import warnings
from collections.abc import Callable
from functools import partial

import nan8
import torch

NODES, EDGES, FEATURES = 20_000, 200_000, 64

Layer = Callable[[torch.Tensor], torch.Tensor]


def random_edge_index(device: str) -> torch.Tensor:
    """Sources above targets, as PyG has them: in no order, and with no edge repeated."""
    targets = (torch.rand(EDGES) ** 4 * NODES).long()
    edges = torch.stack([torch.randint(NODES, (EDGES,)), targets]).unique(dim=1)
    shuffled: torch.Tensor = edges[:, torch.randperm(edges.shape[1])]
    return shuffled.to(device)


def group_by_target(edge_index: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Node i's neighbours are rows[offsets[i]:offsets[i + 1]]. A graph needs this only once."""
    sources, targets = edge_index
    sorted_targets, order = targets.sort(stable=True)
    nodes = torch.arange(NODES + 1, device=targets.device)
    return torch.searchsorted(sorted_targets, nodes), sources[order]


def scatter_reduce(edge_index: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    sources, targets = edge_index
    index = targets[:, None].expand(-1, FEATURES)
    return torch.zeros_like(x).scatter_reduce(0, index, x[sources], "amax", include_self=False)


def layers_for(edge_index: torch.Tensor) -> dict[str, Layer]:
    offsets, rows = group_by_target(edge_index)
    layers: dict[str, Layer] = {
        "nan8.segment_max": lambda x: nan8.segment_max(x, offsets, rows=rows, empty=0),
        "Tensor.scatter_reduce": partial(scatter_reduce, edge_index),
    }
    if edge_index.is_cpu:  # PyTorch has this reduction on no other device
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that sparse tensors are in beta
            matrix = torch.sparse_csr_tensor(offsets, rows, torch.ones(len(rows)), (NODES, NODES))
        layers["torch.sparse.mm"] = partial(torch.sparse.mm, matrix, reduce="amax")
    return layers


def gradient(layer: Layer, x: torch.Tensor) -> torch.Tensor:
    x = x.detach().requires_grad_()
    return torch.autograd.grad(layer(x), x, torch.ones_like(x))[0]


def milliseconds(run: Layer, x: torch.Tensor) -> float:
    return min(timeit.repeat(lambda: run(x)[0, 0].item(), number=1, repeat=3)) * 1e3


def main() -> None:
    device = "cuda" if torch.cuda.is_available() and "hip" in nan8.backends() else "cpu"
    torch.manual_seed(0)
    edge_index = random_edge_index(device)
    largest = edge_index[1].bincount().max()
    print(f"{NODES} nodes, {edge_index.shape[1]} edges, the largest degree {largest}, on {device}")
    # A column has no ties and no zero, where the three would share out the gradient differently.
    x = torch.rand(NODES, FEATURES, device=device).argsort(0) + 0.5 - NODES / 2

    layers = layers_for(edge_index)
    results = [torch.stack([layer(x), gradient(layer, x)]) for layer in layers.values()]
    print("The results are equal:", all(torch.equal(results[0], other) for other in results))
    print(f"{'':24}{'forward':>10}{'and backward':>15}")
    for name, layer in layers.items():
        forward, both = milliseconds(layer, x), milliseconds(partial(gradient, layer), x)
        print(f"{name:24}{forward:7.1f} ms{both:12.1f} ms")


if __name__ == "__main__":
    main()
