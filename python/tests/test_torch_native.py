"""The native library by itself, and programs that the first release saved."""

import os
import subprocess
from pathlib import Path

import nan8
import pytest
from samples import output_of
from torch_samples import E4M3, FP4, OFFSETS, same_bytes, torch, values

SOURCES = Path(__file__).parents[2]
TORCH = Path(torch.__file__).parent
INCLUDES = ["-std=c++20", f"-I{TORCH}/include", f"-I{SOURCES}"]

SEARCH = "(Tensor x, int? axis, str nan, bool keepdims, ScalarType index_dtype)"
PAIR = "(Tensor, Tensor)"
RELEASED = {
    "cast": "(Tensor x, ScalarType dtype, str overflow) -> Tensor",
    "quantize": "(Tensor x, ScalarType dtype, int[]? block, ScalarType scale_dtype, "
    "str? scale_rule, Scalar? bound, Scalar? amax_limit, Scalar? min_scale, bool divide, "
    f"str overflow) -> {PAIR}",
    "quantize_static": "(Tensor x, Tensor scale, ScalarType dtype, int[]? block, Scalar? bound, "
    "bool divide, str overflow) -> Tensor",
    "dequantize": "(Tensor q, Tensor scale, ScalarType dtype, int[]? block) -> Tensor",
    "to_fnuz": f"(Tensor q, Tensor scale, ScalarType dtype) -> {PAIR}",
    "maximum minimum": "(Tensor a, Tensor b, str nan) -> Tensor",
    "maximum_scalar minimum_scalar": "(Tensor a, Scalar b, str nan) -> Tensor",
    "clamp": "(Tensor x, Scalar? lo, Scalar? hi, str nan) -> Tensor",
    "isnan isinf isfinite scan_nonfinite": "(Tensor x) -> Tensor",
    "argmax argmin": f"{SEARCH} -> Tensor",
    "argmax_with_values argmin_with_values": f"{SEARCH} -> {PAIR}",
    "amax amin": "(Tensor x, int? axis, str nan, bool keepdims) -> Tensor",
    "segment_argmax segment_argmin": "(Tensor x, Tensor offsets, str nan, bool absolute, "
    f"Scalar? empty, ScalarType index_dtype, bool check) -> {PAIR}",
    "segment_max segment_min": "(Tensor x, Tensor offsets, str nan, Scalar? empty, bool check) "
    "-> Tensor",
}


def test_the_operators_still_take_the_released_arguments():
    nan8.register_torch_operators()
    for names, released in RELEASED.items():
        for name in names.split():
            schema = getattr(torch.ops.nan8, name).default._schema
            assert schema.is_backward_compatible_with(
                torch._C.parse_schema(f"nan8::{name}{released}")
            )


@pytest.mark.slow
def test_a_program_that_was_saved_with_the_released_schemas_runs(tmp_path):
    saving = f"""
import torch
fakes = {{'clamp': lambda x, *_: x + 0, 'quantize': lambda x, dtype, *_: (x.to(dtype), x.sum())}}
for name, fake in fakes.items():
    torch.library.define('nan8::' + name, {RELEASED}[name])
    torch.library.register_fake('nan8::' + name, fake)
class Model(torch.nn.Module):
    def forward(self, x):
        x = torch.ops.nan8.clamp(x, -1, 0.5, 'ignore')
        how = torch.float32, None, 224, None, None, False, 'saturate'
        return torch.ops.nan8.quantize(x, torch.float8_e4m3fn, None, *how)
torch.export.save(torch.export.export(Model(), (torch.ones(9),)), '{tmp_path}/model.pt2')
"""
    output_of(saving)
    nan8.register_torch_operators()
    x, model = values(9), torch.export.load(tmp_path / "model.pt2").module()
    same_bytes(model(x), nan8.quantize(nan8.clamp(x, -1, 0.5), E4M3, bound=224))


@pytest.mark.slow
def test_the_prototypes_are_pytorchs():
    """A C function that is declared twice, with different types, doesn't compile."""
    headers = ["torch/csrc/stable/c/shim.h", "python/src/torch/stable_abi.hpp"]
    source = "".join(f"#include <{header}>\n" for header in headers)
    command = ["c++", *INCLUDES, "-DUSE_CUDA", "-fsyntax-only", "-xc++", "-"]
    subprocess.run(command, input=source, text=True, check=True)


RUNNER = """
#include <dlfcn.h>
#include <fstream>
#include <iostream>
#include <ATen/ops/empty.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

int main(int, char** argv) {
  if (dlopen(argv[1], RTLD_NOW) == nullptr) return std::cerr << dlerror(), 1;
  if (dlsym(RTLD_DEFAULT, "Py_Initialize") != nullptr) return 2;
  const at::Tensor x = at::empty({6, 32});
  std::cin.read(static_cast<char*>(x.data_ptr()), x.nbytes());
  std::ofstream out(argv[3]);
  for (const at::Tensor& y : torch::inductor::AOTIModelPackageLoader(argv[2]).run({x}))
    out.write(static_cast<const char*>(y.data_ptr()), y.nbytes());
}
"""


class Model(torch.nn.Module):
    def forward(self, x):
        amax = x.new_zeros(())
        q, scale = nan8.quantize(nan8.clamp(x, -1, 1.5), E4M3, (1, 8), bound=224, amax_out=amax)
        y = nan8.dequantize(q, scale, "float32", (1, 8))
        return (
            amax,
            nan8.fake_quantize(y, FP4, (1, 32), rounding="stochastic", seed=7),
            *nan8.topk(y, 3),
            nan8.argmax(y),
            nan8.segment_max(y, OFFSETS, empty=0),
        )


@pytest.mark.slow
def test_an_aotinductor_package_runs_without_python(tmp_path):
    x, package, runner = values(6, 32), tmp_path / "model.pt2", tmp_path / "runner"
    program = torch.export.export(Model(), (x,))
    torch._inductor.aoti_compile_and_package(program, package_path=str(package))
    libraries = [f"-L{TORCH}/lib", "-ltorch_cpu", "-lc10"]
    command = ["c++", *INCLUDES, "-xc++", "-", "-o", runner, *libraries]
    subprocess.run(command, input=RUNNER, text=True, check=True)

    kernels = Path(nan8.__file__).with_name("libnan8_torch.so")
    environment = os.environ | {"LD_LIBRARY_PATH": f"{TORCH}/lib"}
    command = [runner, kernels, package, tmp_path / "results"]
    subprocess.run(command, input=x.numpy().tobytes(), env=environment, check=True)
    expected = b"".join(y.numpy().tobytes() for y in Model()(x))
    assert (tmp_path / "results").read_bytes() == expected


def test_a_program_that_trains_in_fp4_can_be_saved(tmp_path):
    class Layer(torch.nn.Module):
        def forward(self, x):
            return nan8.fake_quantize(x, FP4, (1, 32), scale_dtype="uint8")

    x = values(2, 32)
    torch.export.save(torch.export.export(Layer(), (x,)), tmp_path / "layer.pt2")
    assert torch.equal(torch.export.load(tmp_path / "layer.pt2").module()(x), Layer()(x))


def test_an_integer_past_64_bits_is_named():
    with pytest.raises(ValueError, match=f"k is {2**70}"):
        nan8.topk(torch.ones(3), 2**70)
