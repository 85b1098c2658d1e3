"""Shows that the checks can fail. FAULTY_LIBRARY is the build of faulty_library.hip."""

import json
import os
import subprocess
import sys

import pytest

WORKLOAD = "isnan f32 20001 data=specials"


def run(module, *arguments, fault="none"):
    command = [sys.executable, "-m", module, os.environ["FAULTY_LIBRARY"], *arguments]
    environment = os.environ | {"FAULT": fault}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def trace(workload, *arguments, fault="none"):
    chip = os.environ["CHIP"]
    return run("wavetrace", "--chip", chip, "--workload", workload, *arguments, fault=fault)


def test_a_sound_kernel_passes_and_is_counted():
    result = trace(f"{WORKLOAD} : launches<=1 reads>=1", "--format", "json")
    assert result.returncode == 0, result.stdout
    counts = json.loads(result.stdout)[0]["counts"]
    assert (counts["workgroups"], counts["barriers"], counts["reads"]) == (24, 1, 1)
    # Every load is waited for only once, and all workgroups are resident together.
    compute_units = {"gfx942": 304, "gfx950": 256}[os.environ["CHIP"]]
    assert counts["in_flight"] == pytest.approx(4 * 20001 / 1024 / compute_units)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("wrong_result", "out[5000] is True (0x1), but should be False (0x0)"),
        ("missing_store", "out[20000] is not written"),
        ("stray_load", "to 80008 of x, which has 80004"),
        ("stray_store", "to 20002 of out, which has 20001"),
    ],
)
def test_a_fault_fails(fault, message):
    result = trace(WORKLOAD, fault=fault)
    assert result.returncode == 1
    assert message in result.stdout


@pytest.mark.parametrize(
    ("limit", "message"),
    [("barriers<=0", "barriers is 1, over 0"), ("CHIP.reads>=2", "reads is 1, under 2")],
)
def test_a_count_past_its_limit_fails(limit, message):
    result = trace(f"{WORKLOAD} : {limit.replace('CHIP', os.environ['CHIP'])}")
    assert result.returncode == 1
    assert message in result.stdout


def test_a_misspelt_limit_is_refused():
    result = trace(f"{WORKLOAD} : barrier<=0")
    assert result.returncode == 2
    assert "`barrier` is not" in result.stderr


def test_the_kernel_checks_fail():
    result = run("wavetrace.kernel_checks")
    assert result.returncode == 1
    assert "bytes of scratch memory" in result.stdout
    assert "uses 80 vector registers, and may use 64" in result.stdout
    assert "has no v_cvt instruction for fp8" in result.stdout
