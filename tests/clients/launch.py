"""Starting `loadbay serve` on a free loopback port."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def serve(folder: Path, *flags: str) -> Iterator[str]:
    """Yields the server's origin, and checks that a signal then stops it cleanly."""
    command = [os.environ["LOADBAY"], "serve", "--port=0", f"--data_dir={folder / 'data'}", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()
    assert process.returncode == 0
