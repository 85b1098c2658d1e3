"""Quantizes a language model to block-scaled fp8, converts it to FNUZ, and decodes greedily.

Needs torch, transformers and tqdm.
"""

import argparse
from typing import Any

import nan8
import torch
from tqdm import tqdm
from transformers import AutoModelForCausalLM, AutoTokenizer

BLOCK = (128, 128)


def pass_through_fp8(weight: torch.Tensor) -> float:
    """Overwrites `weight` with what an MI300 would see, and returns the relative error."""
    q, scale = nan8.quantize(weight, "float8_e4m3fn", BLOCK)
    q, scale = nan8.to_fnuz(q, scale, out=q)
    restored = nan8.dequantize(q, scale, weight.dtype, BLOCK)
    error = (restored.float() - weight.float()).norm() / weight.float().norm()
    weight.copy_(restored)
    return float(error)


def decode(model: Any, tokens: torch.Tensor, count: int) -> torch.Tensor:
    for _ in range(count):
        logits = model(tokens).logits[:, -1]
        tokens = torch.cat([tokens, nan8.argmax(logits, -1, keepdims=True)], 1)
    return tokens[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model",
        nargs="?",
        default="distilbert/distilgpt2",
        help="a name on the Hugging Face hub, or a folder, with safetensors weights",
    )
    parser.add_argument("--prompt", default="The capital of France is")
    parser.add_argument("--tokens", type=int, default=16)
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    tokenizer: Any = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, use_safetensors=True)
    prompt = tokenizer(arguments.prompt, return_tensors="pt").input_ids
    before = decode(model, prompt, arguments.tokens)

    # Embeddings stay wide, as in published fp8 checkpoints.
    embeddings = {id(m.weight) for m in model.modules() if isinstance(m, torch.nn.Embedding)}
    matrices = [
        (n, w) for n, w in model.named_parameters() if w.ndim == 2 and id(w) not in embeddings
    ]
    for name, weight in tqdm(matrices, unit="tensor"):
        tqdm.write(f"{name:45} {list(weight.shape)!s:14} error {pass_through_fp8(weight):.2%}")

    print("original:", repr(tokenizer.decode(before)))
    print("fp8:     ", repr(tokenizer.decode(decode(model, prompt, arguments.tokens))))


if __name__ == "__main__":
    main()
