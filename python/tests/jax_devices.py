"""Runs JAX's tests on the CPU, and on a GPU wherever JAX has one."""

import os

import nan8
import numpy as np
import pytest
from framework_calls import listed
from samples import assert_same

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the GPU is shared with PyTorch
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")
jax = pytest.importorskip("jax")


@pytest.fixture(params=["cpu", "gpu"], autouse=True)
def device(request):
    if request.param == "gpu" and (jax.default_backend() != "gpu" or len(nan8.backends()) < 2):
        pytest.skip("JAX or nan8 has no GPU")
    device = jax.local_devices(backend=request.param)[0]
    with jax.default_device(device):
        yield device


def platform():
    return jax.config.jax_default_device.platform


def assert_like_numpys(results, expected):
    """As they are, but for the 64-bit types that JAX narrows."""
    for result, wanted in zip(listed(results), listed(expected), strict=True):
        assert isinstance(result, jax.Array)
        assert result.devices() == {jax.config.jax_default_device}
        assert_same(result, np.asarray(wanted, jax.dtypes.canonicalize_dtype(wanted.dtype)))
