"""The layout that docs/architecture.md describes."""

import ast
import subprocess
import sys

from conftest import ROOT

PACKAGE = ROOT / "src" / "semeval_c"
# A module is in the layer with the longest name that fits, and imports only that layer and those before it.
LAYERS = [
    *("version", "errors", "progress", "text", "files", "documents", "decoding", "runtime", "models", "training"),
    *("evaluation", "corpus", "entry", "examining", "roft", "api", "cli"),
]
# Methods of public classes that hand their work up, by an import inside them.
HANDED_UP = {"prediction": "report.notebook.", "models.base": "training."}
ENTRY_POINTS = ("__init__", "__main__")


def rank(module):
    return LAYERS.index(max((layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")), key=len))


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("semeval_c"):
            yield from (f"{node.module}.{name.name}".removeprefix("semeval_c.") for name in node.names)


def test_imports_point_one_way():
    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        if module not in ENTRY_POINTS:
            upward = [name for name in imports(path) if rank(name) > rank(module)]
            assert [name for name in upward if not name.startswith(HANDED_UP.get(module, " "))] == [], module


def test_the_contract_and_the_pipeline_need_no_torch():
    modules = [f"{p.parent.name}.{p.stem}" for name in ("models", "training") for p in PACKAGE.glob(f"{name}/*.py")]
    code = f"import sys, {', '.join(f'semeval_c.{module}' for module in modules)}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
