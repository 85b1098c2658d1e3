"""Machines with ROCm in each of its layouts, made of the cached tree's files."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

NAN8 = Path(__file__).parents[3]
IN_TREE = [NAN8 / "scripts/rocm", "--version", "7"]
LIB = f"lib/{os.uname().machine}-linux-gnu"
OWN_SETTINGS = ("ROCM_PATH", "HIP", "HSA_", "PYTORCH_ROCM_ARCH", "CMAKE_", "PYTHON")

# As AMD's package does, it names the root, or fails where `rocm[devel]` is missing.
ROCM_SDK = """
import pathlib, sys
root = pathlib.Path(__file__).parents[1] / "_rocm_sdk_devel"
assert sys.argv[1:] == ["path", "--root"] and root.exists()
print(root)
"""


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


class Machine:
    """Starts with no GPU and no ROCm. Its /opt, /dev and /sys/class are folders of the test's."""

    def __init__(self, folder, usr):
        self.folder, self._usr = folder, usr
        self.has_debians_rocm = False
        self.environment = {"PATH": "/usr/bin"}
        self.python = folder / "env/bin/python"
        self.project = shutil.copytree(Path(__file__).parent / "project", folder / "project")
        self._devices = []
        for name in ("opt", "class"):
            (folder / name).mkdir()
        self.run("python3", "-m", "venv", "--without-pip", folder / "env").check_returncode()
        (self.packages,) = folder.glob("env/lib/python*/site-packages")

    def add_rocm(self, root, device_libraries="amdgcn/bitcode"):
        """In AMD's layout, with LLVM inside the root, and without hipconfig."""
        for name in ("hip", "rocprim"):
            link(root / "include" / name, self._usr / "include" / name)
        link(root / "share/hip", self._usr / "share/hip")
        for library in (self._usr / LIB).glob("libamdhip64.*"):
            link(root / LIB / library.name, library)
        for package in ("hip", "hip-lang"):  # copies, since they find their prefix by real paths
            shutil.copytree(self._usr / LIB / "cmake" / package, root / LIB / "cmake" / package)
        (root / "bin").mkdir()
        (bitcode,) = self._usr.glob("lib/llvm-*/lib/clang/*/amdgcn/bitcode")
        link(root / device_libraries, bitcode)
        clang = Path("/usr", bitcode.parents[4].relative_to(self._usr), "bin/clang++")
        write(root / "lib/llvm/bin/clang++", f'#!/bin/sh\nexec {clang} "$@"\n')
        return root

    def add_rocm_from_pip(self, devel):
        """Its commands are Python scripts, which die under pip's build isolation."""
        write(self.packages / "rocm_sdk/__init__.py")
        write(self.packages / "rocm_sdk/__main__.py", ROCM_SDK)
        for command in ("rocm-sdk", "hipconfig"):
            write(self.python.with_name(command), f"#!{self.python}\nimport rocm_sdk.__main__\n")
        self.environment["PATH"] = f"{self.python.parent}:/usr/bin"
        root = self.packages / "_rocm_sdk_devel"
        return self.add_rocm(root, "lib/llvm/amdgcn/bitcode") if devel else None

    def add_pytorch(self, hip):
        write(self.packages / "torch/__init__.py", "raise ImportError('too slow for a build')")
        write(self.packages / "torch/version.py", f"hip: 'Optional[str]' = {hip!r}\n")

    def add_gpus(self, *versions, accessible=True):
        """The driver lists gfx942 as 90402, after the CPU."""
        for node, version in enumerate([0, *versions]):
            properties = self.folder / f"class/kfd/kfd/topology/nodes/{node}/properties"
            write(properties, f"simd_count 4\ngfx_target_version {version}\nvendor_id 4098\n")
        self._devices = ["--ro-bind", "/dev/null", "/dev/kfd"] if accessible else []

    def run(self, *command):
        mounts = ["--bind", self.folder / "opt", "/opt", "--dev", "/dev", *self._devices]
        mounts += ["--bind", self.folder / "class", "/sys/class"]
        if not self.has_debians_rocm:
            for name in ("include/hip", "include/rocprim", "share/hip", f"{LIB}/cmake/hip"):
                mounts += ["--tmpfs", f"/usr/{name}"]
            mounts += ["--ro-bind", "/dev/null", "/usr/bin/hipconfig"]
        settings = self.environment | {"NAN8": NAN8, "CHOICES": self.folder / "choices"}
        return subprocess.run(
            [*IN_TREE, *mounts, "env", *(f"{k}={v}" for k, v in settings.items()), *command],
            env={k: v for k, v in os.environ.items() if not k.startswith(OWN_SETTINGS)},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def configure(self, *options):
        python = f"-DPython_EXECUTABLE={self.python}"
        return self.run("cmake", "-GNinja", "-Sproject", "-Bbuild", python, *options)

    def evaluate(self, module, script):
        """Runs CMake code after one of the files in cmake/."""
        start = f"cmake_minimum_required(VERSION 3.25)\ninclude({NAN8}/cmake/{module}.cmake)\n"
        write(self.folder / "script.cmake", start + script)
        return self.run("cmake", "-P", "script.cmake")

    def choices(self):
        """The back end, the chips, the compiler, rocPRIM's folder and the runtime."""
        return (self.folder / "choices").read_text().splitlines()


@pytest.fixture(scope="session")
def tree():
    return Path(
        subprocess.check_output([*IN_TREE, "printenv", "NAN8_ROCM_TREE"], text=True).strip()
    )


@pytest.fixture
def machine(tmp_path, tree):
    return Machine(tmp_path, tree / "usr")
