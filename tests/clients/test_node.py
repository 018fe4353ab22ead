import os
import subprocess
from pathlib import Path


def test_node(origin: str) -> None:
    script = Path(__file__).with_name("node.test.cjs")
    subprocess.run(["node", script], env={**os.environ, "LOADBAY_ORIGIN": origin}, check=True)
