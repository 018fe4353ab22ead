"""One input's rows in the forms that `paths.py` loads. Each is written when first wanted."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from case import Case

PIECES = 10_000
BAD_VALUE = b"oops"


def records(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Joins the lines that a quote holds together."""
    record = b""
    for line in lines:
        record += line
        if record.count(b'"') % 2 == 0:
            yield record
            record = b""


@dataclass(frozen=True)
class Forms:
    """About `size` bytes of `case`: its first rows, or all of them several times over."""

    case: Case
    size: int

    @property
    def copies(self) -> int:
        return max(1, round(self.size / self.case.csv.stat().st_size))

    def path(self, form: str) -> Path:
        """A file, or for `pieces` a folder of them."""
        writers: dict[str, tuple[str, Callable[[Path], None]]] = {
            "plain": ("plain.csv", self.write_plain),
            "gzip": ("packed.csv.gz", self.write_gzip),
            "utf16": ("utf16.csv", self.write_utf16),
            "half_bad": ("half_bad.csv", self.write_half_bad),
            "pieces": ("pieces", self.write_pieces),
        }
        name, write = writers[form]
        path = self.case.csv.parent / f"{self.case.name}-{self.size}" / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            # What this process once held would count toward the peak of each program that it runs.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write, draft := path.with_name("draft")).result()
            draft.rename(path)
        return path

    def first_column(self, *kinds: str) -> str:
        return next(name for name, kind in self.case.columns().items() if kind in kinds)

    def repeat(self, path: Path, header: bytes, rows: bytes) -> None:
        with path.open("wb") as file:
            file.writelines([header, *[rows] * self.copies])

    def text(self) -> tuple[bytes, bytes]:
        """The header, and one copy of the rows."""
        with self.case.csv.open("rb") as file:
            header, rows = file.readline(), file.read(self.size) + file.readline()
            while rows.count(b'"') % 2:
                rows += file.readline()
        return header, rows

    def write_plain(self, path: Path) -> None:
        self.repeat(path, *self.text())

    def write_gzip(self, path: Path) -> None:
        """At gzip's usual level. Each further copy is another member of the file."""
        header, rows = self.text()
        with path.open("wb") as file:
            file.write(gzip.compress(header + rows, compresslevel=6))
            if self.copies > 1:
                file.writelines([gzip.compress(rows, compresslevel=6)] * (self.copies - 1))

    def write_utf16(self, path: Path) -> None:
        header, rows = (part.decode() for part in self.text())
        self.repeat(path, f"\ufeff{header}".encode("utf-16-le"), rows.encode("utf-16-le"))

    def write_half_bad(self, path: Path) -> None:
        """Every second row has a word in its first INTEGER column."""
        header, body = self.text()
        position = list(self.case.columns()).index(self.first_column("INTEGER"))
        rows = list(records(io.BytesIO(body)))
        for number in range(1, len(rows), 2):
            fields = rows[number].split(b",", position + 1)
            rows[number] = b",".join([*fields[:position], BAD_VALUE, *fields[position + 1 :]])
        self.repeat(path, header, b"".join(rows))

    def write_pieces(self, folder: Path) -> None:
        """Up to `PIECES` files of about equal size, each with the header."""
        folder.mkdir()
        header, body = self.text()
        rows = (row for _ in range(self.copies) for row in records(io.BytesIO(body)))
        piece_bytes, written = len(body) * self.copies / PIECES, 0
        for number, first in enumerate(rows):
            piece, written = [header, first], written + len(first)
            while written < (number + 1) * piece_bytes and (row := next(rows, b"")):
                piece.append(row)
                written += len(row)
            (folder / f"{number:05}.csv").write_bytes(b"".join(piece))
