"""One input of the benchmark: NAME.csv beside NAME.schema, a `name:TYPE,...` line."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    csv: Path

    @property
    def name(self) -> str:
        return self.csv.stem

    @property
    def schema_file(self) -> Path:
        return self.csv.with_suffix(".schema")

    def schema(self) -> str:
        return self.schema_file.read_text().strip()

    def columns(self) -> dict[str, str]:
        """Each column's BigQuery type, by name."""
        return dict(entry.split(":") for entry in self.schema().split(","))

    def load_command(
        self, loadbay: Path, data_dir: Path, source: str | None = None, table: str = "d.t"
    ) -> list[str]:
        program = [str(loadbay.resolve()), "--data_dir", str(data_dir)]
        flags = ["--skip_leading_rows=1", "--allow_quoted_newlines"]
        return [*program, "load", *flags, table, source or str(self.csv), self.schema()]

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder on the input's disk: in a memory-backed one, a flush costs nothing."""
        with tempfile.TemporaryDirectory(prefix=".scratch-", dir=self.csv.parent) as folder:
            yield Path(folder)


def find_cases(folder: Path, names: list[str]) -> list[Case]:
    """The named inputs in `folder`, or all of them."""
    names = names or sorted(path.stem for path in folder.glob("*.schema"))
    cases = [Case(folder.resolve() / f"{name}.csv") for name in names]
    if not cases or not all(case.csv.is_file() for case in cases):
        raise SystemExit(f"{folder} lacks inputs; write them with inputs.py")
    return cases


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments of every script that runs Loadbay on the inputs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("input_dir", type=Path, help="where inputs.py wrote")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every input")
    parser.add_argument("--loadbay", type=Path, required=True, metavar="BINARY")
    return parser
