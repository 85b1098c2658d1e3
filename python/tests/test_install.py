"""The package as a user gets it, and the command that checks it."""

import os
import subprocess
import sys
from pathlib import Path

import nan8
import numpy as np
import pytest
from nan8 import _diagnosis
from nan8.__main__ import main

ROOT = Path(__file__).parents[2]
# What is tested is the packaging, so the CPU path is built unoptimized, and as portable code alone.
QUICK_BUILD = (
    "-DNAN8_GPU=OFF;"
    "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -UHWY_COMPILE_ALL_ATTAINABLE -DHWY_COMPILE_ONLY_STATIC"
)
PROGRAM = """
import importlib.metadata, nan8
print(nan8.argmax([1, 3]), nan8.__version__ == importlib.metadata.version("nan8"))
"""


@pytest.mark.slow
def test_a_wheel_from_the_sdist_runs_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("SKBUILD_CMAKE_ARGS", QUICK_BUILD)
    subprocess.check_call([sys.executable, "-m", "venv", "env"])
    install = ["env/bin/pip", "install", "--quiet", "--no-compile"]
    subprocess.check_call([*install, "build"])
    # It makes the sdist, unpacks that elsewhere, and builds the wheel there.
    subprocess.check_call(["env/bin/python", "-m", "build", "--outdir", "dist", ROOT])
    subprocess.check_call([*install, *tmp_path.glob("dist/nan8-*.whl")])
    assert subprocess.check_output(["env/bin/python", "-c", PROGRAM], text=True) == "1 True\n"
    for command in ["env/bin/nan8"], ["env/bin/python", "-m", "nan8"]:
        report = subprocess.check_output(command, text=True)
        assert f"in {tmp_path}/env/" in report and "Back ends: cpu\nCompiler: " in report


def report_on(gpus, monkeypatch, capsys):
    """The exit status and the text, on a machine where some library sees these GPUs."""
    monkeypatch.setattr(_diagnosis, "_LIBRARIES", {"numpy": lambda _: gpus})
    return main([]), capsys.readouterr().out


def test_the_report_names_versions_and_chips(monkeypatch, capsys, tmp_path):
    for node, version in enumerate([0, 90010, 120001]):
        (tmp_path / str(node)).mkdir()
        (tmp_path / f"{node}/properties").write_text(f"gfx_target_version {version}\n")
    monkeypatch.setattr(_diagnosis, "_TOPOLOGY", tmp_path)
    monkeypatch.setenv("HSA_XNACK", "1")
    status, report = report_on([], monkeypatch, capsys)
    assert status == 0
    assert f"nan8: {nan8.__version__}" in report and f"numpy {np.__version__}" in report
    assert "HSA_XNACK: 1\nAMD GPUs: gfx90a, gfx1201" in report
    assert "Nothing was compared" in report
    assert ("Built for: " in report) == (nan8.backends()[-1] in ("hip", "cuda"))


def test_a_sound_device_passes(library, monkeypatch, capsys):
    status, report = report_on([_diagnosis.Gpu("A", library.to, library.back)], monkeypatch, capsys)
    assert status == 0 and "give the CPU's bytes" in report, report


def test_a_device_that_differs_or_raises_fails(monkeypatch, capsys):
    def refuse(_):
        raise RuntimeError("no code for it")

    gpus = [
        _diagnosis.Gpu("A", lambda x: x + (x.dtype == "float32"), np.asarray),
        _diagnosis.Gpu("B", refuse, np.asarray),
    ]
    status, report = report_on(gpus, monkeypatch, capsys)
    assert status == 1
    assert "GPU 0: A\n  cast differs from the CPU's" in report
    assert "GPU 1: B\n  cast raised RuntimeError: no code for it" in report


def test_the_command_on_this_machine():
    result = subprocess.run([sys.executable, "-m", "nan8", "info"], capture_output=True, text=True)
    has_no_back_end = len(nan8.backends()) == 1 and "GPU 0" in result.stdout
    assert result.returncode == has_no_back_end, result.stdout + result.stderr
    if "NAN8_REQUIRE_GPU" in os.environ and nan8.backends()[-1] != "simulator":
        assert "give the CPU's bytes" in result.stdout
