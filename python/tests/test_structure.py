"""The package's own layering."""

import ast
import graphlib
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "nan8"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports_of(path):
    """Late ones count too: those inside functions, and names given to `import_module`."""
    text = path.read_text()
    names = set(re.findall(r'import_module\("(.*?)"\)', text))
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            whole = [f"{node.module}.{alias.name}" for alias in node.names]
            names |= {name if name in MODULES else node.module for name in whole}
    return names & MODULES.keys()


def test_there_is_no_import_cycle():
    graph = {name: imports_of(path) for name, path in MODULES.items()}
    assert "nan8._torch" in graph["nan8._adopt"]
    assert list(graphlib.TopologicalSorter(graph).static_order())[-1] in ("nan8", "nan8.__main__")


def test_no_file_uses_pytorchs_private_names():
    private = re.compile(r"""\btorch(\.\w+)*\._[a-zA-Z]|"_C\.|from torch\S* import _""")
    users = [name for name, path in MODULES.items() if private.search(path.read_text())]
    assert users == []
