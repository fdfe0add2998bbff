"""The layout that docs/architecture.md describes."""

import ast
import subprocess
import sys

from toys import ROOT

PACKAGE = ROOT / "src" / "semeval_c"
# A module is in the layer with the longest name that fits, and imports only that layer and those before it.
LAYERS = [
    *("version", "errors", "progress", "text", "files", "documents", "decoding", "backbones", "models", "training"),
    *("evaluation", "corpus", "entry", "examining", "roft", "api", "cli"),
]
ENTRY_POINTS = ("__init__", "__main__")


def rank(module):
    return LAYERS.index(max((layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")), key=len))


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


MODULES = {".".join(p.relative_to(PACKAGE).with_suffix("").parts): [*imports(p)] for p in PACKAGE.rglob("*.py")}


def test_imports_point_one_way():
    ours = [(module, name) for module in MODULES.keys() - ENTRY_POINTS for name in MODULES[module]]
    ours = [(module, name.removeprefix("semeval_c.")) for module, name in ours if name.startswith("semeval_c.")]
    assert len(ours) > 500
    assert [(module, name) for module, name in ours if rank(name) > rank(module)] == []


def test_the_contract_and_the_pipeline_need_no_torch():
    modules = [f"{p.parent.name}.{p.stem}" for name in ("models", "training") for p in PACKAGE.glob(f"{name}/*.py")]
    code = f"import sys, {', '.join(f'semeval_c.{module}' for module in modules)}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
