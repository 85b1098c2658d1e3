"""Each way to install, into a new environment outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = """
import importlib.metadata, nan8
print(nan8.argmax([1, 3]), nan8.__version__ == importlib.metadata.version("nan8"))
"""


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_install(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.check_call([sys.executable, "-m", "venv", "env"])
    source = f"git+file://{ROOT}"
    if way == "wheel":
        subprocess.check_call(["env/bin/pip", "wheel", "--no-deps", ROOT])
        (source,) = tmp_path.glob("nan8-*.whl")
    subprocess.check_call(["env/bin/pip", "install", source])
    assert subprocess.check_output(["env/bin/python", "-c", PROGRAM], text=True) == "1 True\n"
