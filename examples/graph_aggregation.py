"""Takes the maximum of each node's incoming messages in a power-law graph, beside PyTorch."""

import timeit

import nan8
import torch

NODES, FEATURES = 50_000, 64


def main() -> None:
    device = "cuda" if torch.cuda.is_available() and "hip" in nan8.backends() else "cpu"
    torch.manual_seed(0)
    degrees = ((1 - torch.rand(NODES, device=device)) ** (-1 / 1.1) - 1).clamp(max=1e5).long()
    offsets = torch.cat([degrees.new_zeros(1), degrees.cumsum(0)])
    targets = torch.repeat_interleave(degrees)[:, None].expand(-1, FEATURES)
    messages = torch.randn(targets.shape, device=device)
    print(f"{NODES} nodes, {len(messages)} edges, the largest degree {degrees.max()}, on {device}")

    def ours() -> torch.Tensor:
        values: torch.Tensor = nan8.segment_max(messages, offsets, empty=0)
        return values.cpu()

    def theirs() -> torch.Tensor:
        zeros = messages.new_zeros(NODES, FEATURES)
        return zeros.scatter_reduce_(0, targets, messages, "amax", include_self=False).cpu()

    print("The results are equal:", torch.equal(ours(), theirs()))
    for name, aggregate in (("nan8.segment_max", ours), ("Tensor.scatter_reduce_", theirs)):
        print(f"{name:24}{min(timeit.repeat(aggregate, number=1)) * 1e3:6.1f} ms")


if __name__ == "__main__":
    main()
