"""Results have real types under mypy and pyright."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
CALLS = Path(__file__).with_name("typed_calls.py")
SOURCES = Path(__file__).parents[1]


def check(tool, *arguments, folder):
    pytest.importorskip(tool)
    command = [sys.executable, "-m", tool, *arguments]
    environment = os.environ | {"MYPYPATH": str(SOURCES)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_mypy(tmp_path):
    """The frameworks' own sources are left out, since they take minutes to read."""
    settings = "[mypy]\nstrict = True\nfollow_imports = silent\n"
    settings += "[mypy-torch.*,jax.*,cupy.*]\nfollow_imports = skip\n"
    (tmp_path / "mypy.ini").write_text(settings)
    check("mypy", CALLS, folder=tmp_path)


def test_pyright(tmp_path):
    settings = {"extraPaths": [str(SOURCES)], "reportUnnecessaryTypeIgnoreComment": "error"}
    (tmp_path / "pyrightconfig.json").write_text(json.dumps(settings))
    check("pyright", "--pythonpath", sys.executable, CALLS, folder=tmp_path)


@pytest.mark.parametrize(("library", "kind"), [("torch", "Tensor"), ("jax", "Array")])
def test_the_real_frameworks_arrays(tmp_path, library, kind):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"there is no {library}")
    (tmp_path / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(SOURCES)]}))
    (tmp_path / "call.py").write_text(
        f"import nan8, typing_extensions\nfrom {library} import {kind}\n"
        f"def f(x: {kind}): typing_extensions.assert_type(nan8.topk(x, 1)[0], {kind})\n"
    )
    check("pyright", "--pythonpath", sys.executable, "call.py", folder=tmp_path)
