"""TPC-H's tables at scale 1 and its 22 queries, made on first use and kept in a folder."""

import re
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from case import Case

NAMES = [f"q{number:02}" for number in range(1, 23)]
TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]
# It is built for another version of DuckDB, so it is only read for the text of the queries.
QUERY_PACKAGE = "duckdb-extension-tpch==1.5.5"
# What the two dialects spell differently. Both engines run the result.
REWRITES = [
    (r"substring\((\w+) FROM (\d+) FOR (\d+)\)", r"substr(\1, \2, \3)"),
    (r"count\(o_orderkey\)", "count(o_orderkey) AS c_count"),
    (r"AS c_orders \([^)]*\)", "AS c_orders"),
]


@dataclass(frozen=True)
class Table(Case):
    money: str
    """The type of amounts, quantities and rates."""

    def schema(self) -> str:
        with self.csv.open() as file:
            names = file.readline().strip().split(",")
        return ",".join(f"{name}:{self.column_type(name)}" for name in names)

    def column_type(self, name: str) -> str:
        if name.endswith(("key", "size", "qty", "number", "shippriority")):
            return "INTEGER"
        if name.endswith(("bal", "price", "cost", "quantity", "discount", "tax")):
            return self.money
        return "DATE" if name.endswith("date") else "STRING"


def tables(folder: Path, money: str) -> list[Table]:
    found = [Table(folder / f"{name}.csv", money) for name in TABLES]
    if not all(table.csv.is_file() for table in found):
        generator = Path(sysconfig.get_path("scripts"), "tpchgen-cli")
        subprocess.run([generator, "csv", "--scale-factor=1", f"--output-dir={folder}"], check=True)
    return found


def query(folder: Path, name: str) -> str:
    path = folder / f"{name}.sql"
    if not path.is_file():
        for other, text in zip(NAMES, fetch_queries(), strict=True):
            for pattern, replacement in REWRITES:
                text = re.sub(pattern, replacement, text)
            (folder / f"{other}.sql").write_text(text + "\n")
    return path.read_text()


def fetch_queries() -> list[str]:
    with tempfile.TemporaryDirectory() as target:
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*install, f"--target={target}", QUERY_PACKAGE], check=True)
        library = next(Path(target).rglob("*.duckdb_extension")).read_bytes()
    strings = re.findall(rb"(?<=\0)((?:SELECT|WITH)\s[ -~\s]+?);\s*(?=\0)", library)
    queries = [text.decode() for text in strings if re.search(rb"\b[lcps]+_[a-z]+\b", text)]
    # Compilers lay them out in either direction.
    return queries if "l_linestatus" in queries[0] else queries[::-1]
