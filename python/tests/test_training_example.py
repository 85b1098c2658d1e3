"""The example that trains in fp8 shows what it says it does."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "train_in_fp8.py"


def test_stochastic_rounding_keeps_the_updates_that_nearest_rounding_loses():
    pytest.importorskip("torch")
    lines = subprocess.check_output([sys.executable, EXAMPLE], text=True).splitlines()
    loss, kept = {}, {}
    for dtype, rounding, final_loss, share in map(str.split, lines[1:]):
        loss[dtype, rounding], kept[dtype, rounding] = float(final_loss), int(share.rstrip("%"))

    best = loss["float32", "nearest"]
    assert best < 0.15 and kept["float32", "nearest"] == 100
    for dtype, most_kept in (("bfloat16", 85), ("float8_e4m3fn", 10)):
        assert loss[dtype, "nearest"] > 1.5 * best and kept[dtype, "nearest"] < most_kept
        assert loss[dtype, "stochastic"] < 1.3 * best and 90 < kept[dtype, "stochastic"] < 110
