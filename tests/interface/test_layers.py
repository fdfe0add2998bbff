"""What import-linter's contracts in pyproject.toml cannot check: which libraries an import loads."""

import subprocess
import sys

from toys import ROOT

PACKAGE = ROOT / "src" / "semeval_c"


def test_the_contract_and_the_pipeline_need_no_torch():
    modules = [f"{p.parent.name}.{p.stem}" for name in ("models", "training") for p in PACKAGE.glob(f"{name}/*.py")]
    code = f"import sys, {', '.join(f'semeval_c.{module}' for module in modules)}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
