"""Each place that ROCm is installed in, and each way for it to be incomplete."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def succeeds(result):
    assert result.returncode == 0, result.stdout


def check_built(machine, root, chips):
    backend, built, *parts = machine.choices()
    assert (backend, built) == ("HIP", chips)
    assert [part for part in parts if not Path(part).is_relative_to(root)] == []


def check_builds(machine, root, chips, *options):
    succeeds(machine.configure(*options))
    succeeds(machine.run("cmake", "--build", "build"))
    check_built(machine, root, chips)


def check_refused(machine, reason, *options):
    result = machine.configure(*options)
    assert result.returncode != 0
    assert reason in result.stdout
    assert "rocm[devel]" in result.stdout and "NAN8_GPU=OFF" in result.stdout


def test_pips_rocm_under_build_isolation(machine, tmp_path):
    root = machine.add_rocm_from_pip(devel=True)
    machine.add_pytorch("7.2.53211")
    machine.add_rocm(tmp_path / "opt/rocm")
    machine.environment["PYTORCH_ROCM_ARCH"] = "gfx942"
    # The tree has neither pip nor the host's settings for it, and Debian 12's pip is too old for
    # the tree's Python.
    download = ["download", "--quiet", "--dest", tmp_path / "wheels", "scikit-build-core"]
    subprocess.check_call([sys.executable, "-m", "pip", *download])
    get_pip = ["install", "--quiet", "--no-compile", "--target", tmp_path / "tools", "pip>=24"]
    subprocess.check_call([sys.executable, "-m", "pip", *get_pip])
    pip = tmp_path / "tools/pip"
    install = ["install", "--no-index", "--find-links", "wheels", "--no-compile", "./project"]
    succeeds(machine.run(machine.python, pip, *install))
    check_built(machine, root, "gfx942")


def test_rocm_path_goes_before_all_others_and_is_remembered(machine, tmp_path):
    machine.has_debians_rocm = True
    machine.add_rocm_from_pip(devel=True)
    bitcode = "lib/llvm/amdgcn/bitcode"
    root = machine.environment["ROCM_PATH"] = machine.add_rocm(tmp_path / "elsewhere", bitcode)
    check_builds(machine, root, "gfx11-generic", "-DCMAKE_HIP_ARCHITECTURES=gfx11-generic")
    del machine.environment["ROCM_PATH"]
    succeeds(machine.configure())
    check_built(machine, root, "gfx11-generic")
    commands = machine.run("ninja", "-C", "build", "-t", "commands").stdout
    assert f'--rocm-path="{root}" --rocm-device-lib-path="{root}/{bitcode}"' in commands


def test_opt_rocm_for_the_cards_present(machine, tmp_path):
    machine.add_rocm(tmp_path / "opt/rocm")
    machine.add_gpus(90402, 90402)
    check_builds(machine, "/opt/rocm", "gfx942")


def test_debians_rocm(machine):
    machine.has_debians_rocm = True
    machine.add_gpus(120001)
    check_builds(machine, "/usr", "gfx1201", "-DCMAKE_HIP_ARCHITECTURES=native")


def test_the_cpu_alone_where_nothing_speaks_of_a_gpu(machine):
    machine.add_pytorch(None)
    machine.add_gpus(90402, accessible=False)
    succeeds(machine.configure())
    assert machine.choices()[0] == "OFF"
    check_refused(machine, "NAN8_GPU is HIP, but there is no ROCm", "-DNAN8_GPU=HIP")


def test_a_gpu_without_rocm(machine):
    machine.add_gpus(90500)
    check_refused(machine, "has an AMD GPU (gfx950), but there is no ROCm")
    succeeds(machine.configure("-DNAN8_GPU=OFF"))


def test_a_rocm_pytorch_without_a_toolchain_of_its_version(machine, tmp_path):
    machine.add_pytorch("6.4.43482")
    check_refused(machine, "has a PyTorch for ROCm, but there is no ROCm")
    machine.add_rocm(tmp_path / "opt/rocm")
    check_refused(machine, "and PyTorch needs a 6.x")


def test_pips_rocm_without_devel(machine, tmp_path):
    machine.add_rocm_from_pip(devel=False)
    machine.add_rocm(tmp_path / "opt/rocm")
    check_refused(machine, "has ROCm from pip, but pip's ROCm lacks its devel package")


def test_a_root_that_falls_short(machine, tmp_path):
    root = machine.environment["ROCM_PATH"] = machine.add_rocm(tmp_path / "elsewhere")
    (root / "include/rocprim").unlink()
    check_refused(machine, f"{root} has no rocPRIM")
    shutil.rmtree(root / "lib/llvm")
    check_refused(machine, f"{root} has no Clang")
    (root / "include/hip").unlink()
    check_refused(machine, f"ROCM_PATH is set, but {root} has no include/hip/hip_version.h")
    (root / "include/hip").mkdir()
    version = "#define HIP_VERSION_MAJOR 6\n#define HIP_VERSION_MINOR 3\n"
    (root / "include/hip/hip_version.h").write_text(version)
    check_refused(machine, "has ROCm 6.3, which is older than 6.4")


@pytest.mark.parametrize("sign", ["rocm-sdk", "hipconfig", "HIPCXX"])
def test_other_signs_of_a_root(machine, tmp_path, sign):
    machine.has_debians_rocm = True
    if sign == "rocm-sdk":  # and the build has a Python of its own
        root = machine.add_rocm_from_pip(devel=True)
    elif sign == "hipconfig":
        root = machine.add_rocm(tmp_path / "module")
        (root / "bin/hipconfig").symlink_to("/usr/bin/true")
        machine.environment["PATH"] = f"{root}/bin:/usr/bin"
    else:
        root = machine.add_rocm(tmp_path / "named")
        machine.environment["HIPCXX"] = root / "lib/llvm/bin/clang++"
    script = 'nan8_find_rocm()\nmessage("${rocm_root}${rocm_fault}")'
    assert machine.evaluate("rocm", script).stdout == f"{root}\n"
