"""The examples, and those in the manual."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import nan8
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if ">>>" in page.read_text()
]


def output_of(example):
    pytest.importorskip("torch")
    return subprocess.check_output([sys.executable, ROOT / "examples" / example], text=True)


def test_graph_aggregation():
    assert "The results are equal: True" in output_of("graph_aggregation.py")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_python(page):
    for framework in ("torch", "jax"):
        if re.search(rf">>> import .*\b{framework}\b", page.read_text()):
            pytest.importorskip(framework)
    examples = doctest.DocTestParser().get_doctest(
        page.read_text().replace("```", ""), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("name", nan8.__all__)
def test_each_docstring_has_an_example_that_runs(name, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    text = getattr(nan8, name).__doc__
    assert ">>>" in text
    if "import torch" in text:
        pytest.importorskip("torch")
    examples = doctest.DocTestParser().get_doctest(text, {"nan8": nan8, "np": np}, name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


def test_the_manuals_c_and_cpp_are_compiled_elsewhere():
    """Each block is part of a file that a test builds and runs."""
    paths = [*ROOT.glob("examples/*.?pp"), *ROOT.glob("examples/*.c")]
    sources = " ".join(" ".join(path.read_text().split()) for path in paths)
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    blocks = [
        block
        for page in pages
        for block in re.findall(r"```c(?:pp)?\n(.*?)```", page.read_text(), re.DOTALL)
    ]
    assert blocks and [block for block in blocks if " ".join(block.split()) not in sources] == []
