"""A checkpoint's folder: its configuration, its tensors, and the files that go with them."""

import json
import math
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from nan8._checkpoints.errors import CheckpointError

CONFIG = "config.json"
INDEX = "model.safetensors.index.json"
LONE_SHARD = "model.safetensors"

# None of these is downloaded or copied, but for the shards.
_ENDINGS = "safetensors bin pt pth ckpt pkl h5 msgpack ot onnx onnx_data gguf tflite mlmodel"
_WEIGHTS = [f"*.{ending}" for ending in _ENDINGS.split()]
_HIDDEN = [".*", "*/.*"]

_DTYPES = {
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    "BOOL": "bool",
    "BF16": ml_dtypes.bfloat16,
    "F8_E4M3": ml_dtypes.float8_e4m3fn,
    "F8_E5M2": ml_dtypes.float8_e5m2,
    "F8_E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "F8_E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "F8_E8M0": ml_dtypes.float8_e8m0fnu,
}

# A tensor is worked on in pieces of about this many elements, which stay in the cache.
PIECE = 1 << 21


@dataclass(frozen=True)
class Tensor:
    """Where a tensor lies. It is mapped from there, since safetensors can't give NumPy fp8."""

    name: str
    path: Path
    start: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def elements(self, first: int, count: int) -> NDArray[Any]:
        """They take up memory only as long as the array lives."""
        if count == 0:
            return np.empty(0, self.dtype)
        start = self.start + first * self.dtype.itemsize
        lead = start % mmap.ALLOCATIONGRANULARITY
        with self.path.open("rb") as file:
            pages = mmap.mmap(
                file.fileno(),
                lead + count * self.dtype.itemsize,
                mmap.MAP_SHARED | mmap.MAP_POPULATE,
                mmap.PROT_READ,
                offset=start - lead,
            )
        return np.frombuffer(pages, self.dtype, count, lead)

    def read(self) -> NDArray[Any]:
        return self.elements(0, self.size).reshape(self.shape)

    def pieces(self) -> Iterator[tuple[int, NDArray[Any]]]:
        """Each comes with the row-major position of its first element."""
        for first in range(0, self.size, PIECE):
            yield first, self.elements(first, min(PIECE, self.size - first))


def _is_among(file: Path, patterns: list[str]) -> bool:
    return any(fnmatch(str(file), pattern) for pattern in patterns)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(path.read_bytes())
    except ValueError as error:
        raise CheckpointError(f"{path} isn't valid JSON: {error}") from error
    if not isinstance(contents, dict):
        raise CheckpointError(f"{path} should hold a JSON object")
    return contents


def _read_index(folder: Path) -> dict[str, str] | None:
    """The shard of each tensor, if there are several. Loaders prefer a lone one."""
    if (folder / LONE_SHARD).exists() or not (folder / INDEX).exists():
        return None
    shard_of = _read_json(folder / INDEX).get("weight_map")
    if not (isinstance(shard_of, dict) and shard_of):
        raise CheckpointError(f"{folder / INDEX} has no weight_map")
    for shard in shard_of.values():
        if not isinstance(shard, str) or Path(shard).is_absolute() or ".." in Path(shard).parts:
            raise CheckpointError(f"{INDEX} names the shard {shard!r}, which is outside its folder")
    return shard_of


def _read_shard(path: Path) -> list[Tensor]:
    """safetensors checks that the tensors fill the end of the file, with no gap between them."""
    if not path.is_file():
        raise CheckpointError(f"{path} is missing. Only safetensors are read, and never a pickle")
    try:
        with safe_open(path, "numpy") as shard:
            found = [(name, shard.get_slice(name)) for name in shard.offset_keys()]
            outlines = [(name, each.get_dtype(), tuple(each.get_shape())) for name, each in found]
    except SafetensorError as error:
        raise CheckpointError(f"{path} is truncated or damaged: {error}") from error
    tensors, end = [], path.stat().st_size
    for name, code, shape in reversed(outlines):
        if code not in _DTYPES:
            raise CheckpointError(f"{name} in {path} has the type {code}, which nan8 can't read")
        dtype = np.dtype(_DTYPES[code])
        end -= math.prod(shape) * dtype.itemsize
        tensors.append(Tensor(name, path, end, dtype, shape))
    return tensors[::-1]


def _download(name: str) -> Path:
    """The index comes first, since a repository may hold its weights more than once."""
    from huggingface_hub import snapshot_download  # slow to import, and most sources are folders

    try:
        folder = Path(snapshot_download(name, ignore_patterns=_WEIGHTS + _HIDDEN))
        shards = sorted({LONE_SHARD, *(_read_index(folder) or {}).values()})
        return Path(snapshot_download(name, revision=folder.name, allow_patterns=shards))
    except CheckpointError:
        raise
    except Exception as error:  # the client passes on those of its HTTP library too
        raise CheckpointError(
            f"{name} isn't a folder, and the Hugging Face hub didn't give it: {error}"
        ) from error


class Source:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or else a model on the Hugging Face hub."""
        if Path(name).is_file():
            raise CheckpointError(f"{name} is a file. Give the model's folder")
        self.folder = Path(name) if Path(name).is_dir() else _download(name)
        shard_of = _read_index(self.folder) or {}
        self.tensors: dict[str, Tensor] = {}
        for shard in sorted(set(shard_of.values())) or [LONE_SHARD]:
            for tensor in _read_shard(self.folder / shard):
                if tensor.name in self.tensors:
                    raise CheckpointError(f"{tensor.name} is in {shard} and in another shard")
                self.tensors[tensor.name] = tensor
        if missing := shard_of.keys() - self.tensors.keys():
            lost = min(missing)
            raise CheckpointError(f"{lost} is missing, though {INDEX} puts it in {shard_of[lost]}")

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors.values())

    def config(self) -> dict[str, Any]:
        config = _read_json(self.folder / CONFIG)
        if (weights := config.pop("transformers_weights", INDEX)) not in (INDEX, LONE_SHARD):
            raise CheckpointError(
                f"{CONFIG} puts the weights in {weights}, which nan8 doesn't read"
            )
        return config

    def other_files(self) -> tuple[list[Path], list[Path]]:
        """The tokenizer and the like, and then further weights, relative to the folder."""
        shards = {tensor.path for tensor in self.tensors.values()}
        paths = [path for path in self.folder.rglob("*") if path.is_file() and path not in shards]
        files = sorted(path.relative_to(self.folder) for path in paths)
        files = [file for file in files if not _is_among(file, [*_HIDDEN, "*.index.json", CONFIG])]
        weights = [file for file in files if _is_among(file, _WEIGHTS)]
        return [file for file in files if file not in weights], weights
