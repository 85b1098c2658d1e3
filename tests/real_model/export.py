"""Downloads a small language model, runs it once, and saves some of its tensors for check.py."""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "A float with 8 bits can hold 448 at most. What should happen to 500, and to NaN?"
LAYER = 11  # its output has outliers thousands of times the median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="an .npz file, which gets bfloat16 codes")
    output = parser.parse_args().output

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16)
    prompt = AutoTokenizer.from_pretrained(MODEL).apply_chat_template(
        [{"role": "user", "content": QUESTION}],
        add_generation_prompt=True,
        return_dict=True,
        return_tensors="pt",
    )
    with torch.no_grad():
        result = model(**prompt, output_hidden_states=True)
    tensors = {
        "weights": model.model.layers[LAYER].mlp.down_proj.weight.detach(),
        "activations": result.hidden_states[LAYER + 1][0],
        "logits": result.logits[0, -32:].to(torch.bfloat16),
    }
    np.savez(output, **{name: x.view(torch.uint16).numpy() for name, x in tensors.items()})


if __name__ == "__main__":
    main()
