"""Writes a checkpoint's folder, which appears whole or not at all."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import save_file

from nan8._checkpoints.errors import CheckpointError
from nan8._checkpoints.source import CONFIG, INDEX, LONE_SHARD


def check_unused(target: Path) -> None:
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise CheckpointError(f"{target} exists, and nan8 never overwrites")
    if target.resolve().is_mount() or target.resolve() == Path.cwd():
        raise CheckpointError(f"{target} is in use as a folder. Name a new one inside it")


@contextmanager
def staging(target: Path, nbytes: int) -> Iterator[Path]:
    """Gives a folder beside `target`, which takes its name if all goes well, and else goes."""
    place = target.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(place.parent).free) < nbytes:
        raise CheckpointError(f"{target} needs {nbytes:,} bytes, and its disk has {free:,} free")
    with tempfile.TemporaryDirectory(".partial", f".{place.name}.", place.parent) as private:
        folder = Path(private, place.name)  # unlike its parent, it has the usual permissions
        folder.mkdir()
        try:
            yield folder
            folder.rename(place)  # which fails if something has been put there meanwhile
        except (OSError, SafetensorError) as error:
            raise CheckpointError(f"{target} couldn't be written: {error}") from error


def _write_json(path: Path, contents: dict[str, Any]) -> None:
    path.write_text(json.dumps(contents, indent=2) + "\n")


class Shards:
    """A folder's config.json, and then `count` shards in turn."""

    def __init__(self, folder: Path, config: dict[str, Any], count: int) -> None:
        self._folder, self._count, self._written = folder, count, 0
        self._shard_of: dict[str, str] = {}
        self._nbytes = 0
        _write_json(folder / CONFIG, config)

    def write(self, tensors: dict[str, NDArray[Any]]) -> None:
        self._written += 1
        name = f"model-{self._written:05}-of-{self._count:05}.safetensors"
        name = name if self._count > 1 else LONE_SHARD
        save_file(tensors, self._folder / name, {"format": "pt"})
        shutil.copymode(self._folder / CONFIG, self._folder / name)  # or only its owner can read it
        self._shard_of |= dict.fromkeys(tensors, name)
        self._nbytes += sum(tensor.nbytes for tensor in tensors.values())
        if self._written == self._count > 1:
            index = {"metadata": {"total_size": self._nbytes}, "weight_map": self._shard_of}
            _write_json(self._folder / INDEX, index)
