"""Measures `nan8 convert`: its time beside its peers, its memory, and each format's perplexity."""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from pydoc_data.topics import topics

import ml_dtypes
import numpy as np
from nan8.__main__ import main as nan8
from safetensors.numpy import save_file

FORMATS = ["fp8-block", "fp8-channel", "mxfp8", "mxfp4"]
# A layer of Llama 3 8B, which takes 436 MB.
LAYER = {
    **dict.fromkeys(["self_attn.q_proj", "self_attn.o_proj"], (4096, 4096)),
    **dict.fromkeys(["self_attn.k_proj", "self_attn.v_proj"], (1024, 4096)),
    **dict.fromkeys(["mlp.gate_proj", "mlp.up_proj"], (14336, 4096)),
    "mlp.down_proj": (4096, 14336),
}


def generate(folder: Path, layers: int) -> Path:
    folder.mkdir()
    numbers = np.random.default_rng(0).normal(0, 0.02, 1_000_003).astype(ml_dtypes.bfloat16)
    weights = {name: np.resize(numbers, shape) for name, shape in LAYER.items()}
    shard_of: dict[str, str] = {}
    for layer in range(layers):
        tensors = {f"model.layers.{layer}.{name}.weight": each for name, each in weights.items()}
        shard = f"model-{layer + 1:05}-of-{layers:05}.safetensors"
        save_file(tensors, folder / shard, {"format": "pt"})
        shard_of |= dict.fromkeys(tensors, shard)
    index = {"metadata": {}, "weight_map": shard_of}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    (folder / "config.json").write_text('{"model_type": "llama", "dtype": "bfloat16"}')
    return folder


def convert(source: Path | str, target: Path, to: str) -> Path:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
        status = nan8(["convert", str(source), str(target), "--to", to])
    if status != 0:
        sys.exit(errors.getvalue())
    return target


def gigabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.glob("*.safetensors")) / 1e9


def speed(work: Path, layers: int) -> None:
    """The files stay in the page cache, and no contender's imports are timed."""
    from compressed_tensors.entrypoints.convert import FP8BlockDequantizer, convert_checkpoint

    wide = generate(work / "wide", layers)
    narrow = convert(wide, work / "narrow", "fp8-block")
    dequantizer = FP8BlockDequantizer(targets=["re:.*_proj$"])
    contenders: dict[str, Callable[[Path], object]] = {
        "copying the bfloat16 files": partial(shutil.copytree, wide),
        **{f"nan8, to {to}": partial(convert, wide, to=to) for to in FORMATS},
        "nan8, back to bfloat16": partial(convert, narrow, to="bfloat16"),
        "compressed-tensors, back": partial(convert_checkpoint, narrow, converter=dequantizer),
    }
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(3):
        for name, run in contenders.items():
            start = time.perf_counter()
            run(work / "target")
            best[name] = min(best[name], time.perf_counter() - start)
            shutil.rmtree(work / "target")
    print(f"{gigabytes(wide):.2f} GB of bfloat16")
    for name, seconds in best.items():
        print(f"{name:28} {seconds:6.2f} s")


def memory(work: Path, layers: int) -> None:
    source = generate(work / "wide", layers)
    for to in ("fp8-block", "bfloat16"):
        command = [sys.executable, "-m", "nan8", "convert", str(source), str(work / to), "--to", to]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"converting to {to} failed")
        shard = max(path.stat().st_size for path in (work / to).iterdir()) >> 20
        sizes = f"{gigabytes(source):.1f} GB to {to}"
        print(f"{sizes}: at most {usage.ru_maxrss >> 10} MiB, with shards of up to {shard} MiB")
        shutil.rmtree(source)
        source = work / to


def perplexity(work: Path, model: str) -> None:
    """Of the weights alone, with float32 activations, on 4 x 512 tokens of Python's reference."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    for to in ["bfloat16", *FORMATS]:
        target = convert(model, work / to, to)
        wide = convert(target, work / "wide", "bfloat16")
        tokenizer = AutoTokenizer.from_pretrained(wide)
        names = ("assignment", "execmodel", "import", "types")
        tokens = torch.tensor([tokenizer(topics[name]).input_ids[:512] for name in names])
        with torch.no_grad():
            loaded = AutoModelForCausalLM.from_pretrained(wide, dtype=torch.float32)
            loss = loaded(tokens, labels=tokens).loss
        print(f"{to:12} {1000 * gigabytes(target):5.0f} MB  perplexity {loss.exp():.2f}")
        shutil.rmtree(wide)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "memory", "perplexity"])
    parser.add_argument("--layers", type=int, default=2, help="of the generated model, 436 MB each")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        if arguments.what == "perplexity":
            perplexity(Path(work), arguments.model)
        else:
            {"speed": speed, "memory": memory}[arguments.what](Path(work), arguments.layers)


if __name__ == "__main__":
    main()
