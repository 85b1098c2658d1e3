import os
from types import SimpleNamespace

import gpu_library
import nan8
import numpy as np
import pytest


@pytest.fixture
def gpu():
    if not gpu_library.is_available():
        assert "NAN8_REQUIRE_GPU" not in os.environ or "cuda" in nan8.backends()
        pytest.skip("there is no GPU, and no simulator")
    yield gpu_library
    gpu_library.allocated.clear()


@pytest.fixture(params=["numpy", "torch", "gpu", "torch_on_gpu"])
def library(request):
    """Moves NumPy's arrays `to` a library, and checks that results come `back` in it."""
    if request.param == "numpy":
        return SimpleNamespace(to=np.array, back=lambda x: np.asarray(x[()]))
    if request.param == "gpu":
        return SimpleNamespace(
            to=request.getfixturevalue("gpu").Array.of, back=gpu_library.Array.numpy
        )

    torch = pytest.importorskip("torch")
    device = "cpu" if request.param == "torch" else "cuda"
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")

    def to(x):
        return (
            torch.from_numpy(np.array(x).view(f"i{x.itemsize}"))
            .view(getattr(torch, x.dtype.name))
            .to(device)
        )

    def back(x):
        assert x.device.type == device
        bits = x.cpu().view(getattr(torch, f"int{8 * x.itemsize}"))
        return bits.numpy().view(str(x.dtype).removeprefix("torch."))

    return SimpleNamespace(to=to, back=back)
