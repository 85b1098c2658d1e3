"""Trains a small network whose products are in fp8, and keeps its weights in few bits too.

An update is usually far smaller than the distance from a weight to its next value. Rounding to
nearest then gives the old weight back, and training stalls. Stochastic rounding moves the weight
now and then, by a whole step, and so keeps the update on average.
"""

from typing import Literal

import nan8
import torch

FP8 = torch.float8_e4m3fn
INPUTS, HIDDEN, OUTPUTS = 32, 64, 8
BATCH, STEPS, LEARNING_RATE = 128, 400, 0.02


def linear(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Multiplies what an fp8 GEMM would see, with a scale for each row. Gradients pass through."""
    x, weight = (nan8.fake_quantize(matrix, FP8, (1, -1)) for matrix in (x, weight))
    return x @ weight.T


def train(
    dtype: torch.dtype, rounding: Literal["nearest", "stochastic"], device: str
) -> tuple[float, float]:
    """Gives the final loss, and how much of the updates reached the stored weights."""
    torch.manual_seed(0)
    generator = torch.Generator().manual_seed(0)  # so that every run sees the same data

    def normal(rows: int, columns: int) -> torch.Tensor:
        return torch.randn(rows, columns, generator=generator).to(device)

    def layer(outputs: int, inputs: int) -> torch.Tensor:
        return torch.mul(normal(outputs, inputs), inputs**-0.5)

    teacher = layer(OUTPUTS, INPUTS)
    stored = [nan8.cast(layer(*shape), dtype) for shape in ((HIDDEN, INPUTS), (OUTPUTS, HIDDEN))]
    kept = wanted = 0.0
    losses = []
    for _ in range(STEPS):
        weights = [nan8.cast(weight, torch.float32).requires_grad_() for weight in stored]
        x = normal(BATCH, INPUTS)
        prediction = linear(linear(x, weights[0]).tanh(), weights[1])
        loss = (prediction - x @ teacher.T).square().mean()
        losses.append(loss.item())

        for i, gradient in enumerate(torch.autograd.grad(loss, weights)):
            old, update = weights[i].detach(), -LEARNING_RATE * gradient
            # With no seed given, each call draws a fresh one from PyTorch's generator.
            stored[i] = nan8.cast(old + update, dtype, rounding=rounding)
            moved = nan8.cast(stored[i], torch.float32) - old
            kept += (moved * update).sum().item()
            wanted += update.square().sum().item()
    return sum(losses[-20:]) / 20, kept / wanted


def main() -> None:
    device = "cuda" if torch.cuda.is_available() and "hip" in nan8.backends() else "cpu"
    print(f"{'weights':15}{'rounding':12}{'loss':>7}{'updates kept':>14}")

    def report(dtype: torch.dtype, rounding: Literal["nearest", "stochastic"]) -> None:
        loss, kept = train(dtype, rounding, device)
        print(f"{str(dtype).removeprefix('torch.'):15}{rounding:12}{loss:7.3f}{kept:14.0%}")

    report(torch.float32, "nearest")
    for dtype in (torch.bfloat16, FP8):
        report(dtype, "nearest")
        report(dtype, "stochastic")


if __name__ == "__main__":
    main()
