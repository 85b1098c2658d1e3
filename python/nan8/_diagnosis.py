"""What a bug report needs: the versions, the chips, and whether each GPU gives the CPU's bytes."""

import os
import platform
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module, metadata, resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import nan8

_PACKAGES = re.compile(r"numpy|ml.dtypes|torch|triton|jax(lib|.*plugin)?|cupy.*|rocm")
_SETTINGS = re.compile(r"\w+_VISIBLE_DEVICES|HSA_OVERRIDE_GFX_VERSION|HSA_XNACK|ROCM_PATH")
_TOPOLOGY = Path("/sys/class/kfd/kfd/topology/nodes")

# Indices are int32, which every library has. `offsets` is on the same device as `x`.
_CALLS: dict[str, Callable[[Any, Any], Any]] = {
    "cast": lambda x, offsets: nan8.cast(x, "float8_e4m3fn"),
    "maximum": lambda x, offsets: nan8.maximum(x, 0.5),
    "isnan": lambda x, offsets: nan8.isnan(x),
    "quantize": lambda x, offsets: nan8.quantize(x, "float8_e4m3fnuz", (1, 128)),
    "argmax": lambda x, offsets: nan8.argmax(x, 1, index_dtype="int32"),
    "segment_argmax": lambda x, offsets: nan8.segment_argmax(x, offsets, index_dtype="int32"),
}


@dataclass
class Gpu:
    """One device, as one array library sees it."""

    name: str
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    """Gives a NumPy array with the same bytes."""


def _gpus_of_torch(torch: Any) -> Iterator[Gpu]:
    for index in range(torch.cuda.device_count()):
        card = torch.cuda.get_device_properties(index)
        chip = card.gcnArchName if torch.version.hip else f"sm_{card.major}{card.minor}"
        yield Gpu(
            f"{card.name}, {chip}",
            partial(torch.asarray, device=f"cuda:{index}"),
            lambda x: x.cpu().view(torch.uint8).numpy(),
        )


def _gpus_of_cupy(cupy: Any) -> Iterator[Gpu]:
    def upload(index: int, x: Any) -> Any:
        cupy.cuda.Device(index).use()
        return cupy.asarray(x)

    for index in range(cupy.cuda.runtime.getDeviceCount()):
        name = cupy.cuda.runtime.getDeviceProperties(index)["name"].decode()
        yield Gpu(name, partial(upload, index), cupy.asnumpy)


def _gpus_of_jax(jax: Any) -> Iterator[Gpu]:
    for device in jax.local_devices():
        if device.platform == "gpu":
            yield Gpu(device.device_kind, partial(jax.device_put, device=device), np.asarray)


_LIBRARIES = {"torch": _gpus_of_torch, "cupy": _gpus_of_cupy, "jax": _gpus_of_jax}


def _chips_of_the_driver() -> str:
    """These are there even where no library can use them."""
    chips = []
    for properties in sorted(_TOPOLOGY.glob("*/properties")):
        with suppress(OSError):  # a container can't read those that it wasn't given
            for version in re.findall(r"gfx_target_version ([1-9]\d*)", properties.read_text()):
                chips.append(f"gfx{version[:-4]}{int(version[-4:-2]):x}{int(version[-2:]):x}")
    if chips and not os.access("/dev/kfd", os.R_OK | os.W_OK):
        return f"{', '.join(chips)}, but this user can't open /dev/kfd"
    return ", ".join(chips) or "none"


def _facts() -> Iterator[str]:
    yield f"nan8: {nan8.__version__} in {Path(nan8.__file__).parent}"
    yield f"Back ends: {', '.join(nan8.backends())}"
    yield from resources.files(nan8).joinpath("build_facts.txt").read_text().splitlines()
    yield f"Python: {platform.python_version()} on {platform.platform()}"
    installed = {package.name: package for package in metadata.distributions()}
    names = sorted(name for name in installed if _PACKAGES.fullmatch(name or ""))
    yield f"Packages: {', '.join(f'{name} {installed[name].version}' for name in names)}"
    yield from (f"{name}: {os.environ[name]}" for name in os.environ if _SETTINGS.fullmatch(name))
    yield f"AMD GPUs: {_chips_of_the_driver()}"


def _bytes_of(results: Any, download: Callable[[Any], Any]) -> list[bytes]:
    return [download(x).tobytes() for x in (results if isinstance(results, tuple) else [results])]


def faults_of(gpu: Gpu) -> Iterator[str]:
    """Makes a small call of each family, on values that reach the corners."""
    x = np.random.default_rng(0).normal(scale=200, size=(24, 256)).astype(np.float32)
    x[::3, 5:11] = np.nan, np.inf, -np.inf, -0.0, 464, 1e-40
    offsets = np.array([0, 2, 2, 3, 24], np.int32)
    for name, call in _CALLS.items():
        try:
            actual = _bytes_of(call(gpu.upload(x), gpu.upload(offsets)), gpu.download)
            if actual != _bytes_of(call(x, offsets), np.asarray):
                yield f"{name} differs from the CPU's"
        except Exception as error:  # whatever it is, it belongs in the report
            yield f"{name} raised {type(error).__name__}: {error}"


def _first_librarys_gpus() -> list[Gpu]:
    """One library is enough, and two in a process might bring different runtimes."""
    for name in filter(find_spec, _LIBRARIES):
        try:
            gpus = list(_LIBRARIES[name](import_module(name)))
        except Exception as error:
            print(f"{name} can't list its GPUs: {type(error).__name__}: {error}")
            continue
        print(f"GPUs that {name} sees: {len(gpus)}", flush=True)
        if gpus:
            return gpus
    return []


def diagnose() -> int:
    """Prints each line at once, since a broken GPU may end the process. Gives the exit status."""
    print(*_facts(), sep="\n", flush=True)
    gpus, status = _first_librarys_gpus(), 0
    if not gpus:
        print("Nothing was compared: that needs a PyTorch, CuPy or JAX that sees a GPU.")
    for index, gpu in enumerate(gpus):
        print(f"GPU {index}: {gpu.name}", flush=True)
        faults = list(faults_of(gpu))
        for line in faults or [f"{', '.join(_CALLS)} give the CPU's bytes"]:
            print(f"  {line}", flush=True)
        status |= bool(faults)
    return status
