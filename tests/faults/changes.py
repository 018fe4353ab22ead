"""Every kind of change to a folder, each with what it should leave, worked out in Python."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from folder import Folder

# A row is a batch's number and a number within it. Its text follows from the batch.
Rows = list[tuple[int, int]]
SCHEMA = "batch:INT64,n:INT64,text:STRING"
OBJECT = "gs://box/rows.csv"


def batch_of(batch: int, size: int) -> Rows:
    return [(batch, n) for n in range(size)]


def as_csv(rows: Rows) -> bytes:
    return "".join(f"{batch},{n},batch {batch}\n" for batch, n in rows).encode()


@dataclass(frozen=True)
class Summary:
    """For each table, batch and text, the count and the sum; and the object's checksum."""

    batches: dict[tuple[str, int, str], tuple[int, int]]
    checksum: int

    @staticmethod
    def read(folder: Folder) -> "Summary":
        rows = folder.query(
            " UNION ALL ".join(
                f"SELECT '{table}', batch, text, COUNT(*), SUM(n) FROM d.{table} GROUP BY 2, 3"
                for table in ("plain", "parted")
            )
        )
        return Summary(
            {(table, int(batch), text): (int(n), int(sum)) for table, batch, text, n, sum in rows},
            zlib.crc32(folder.ok("storage", "cat", OBJECT)),
        )


@dataclass(frozen=True)
class Contents:
    plain: Rows
    parted: Rows
    stored: Rows

    def summary(self) -> Summary:
        batches: dict[tuple[str, int, str], tuple[int, int]] = {}
        for table, rows in (("plain", self.plain), ("parted", self.parted)):
            for batch, n in rows:
                key = (table, batch, f"batch {batch}")
                count, total = batches.get(key, (0, 0))
                batches[key] = (count + 1, total + n)
        return Summary(batches, zlib.crc32(as_csv(self.stored)))


def create(folder: Folder) -> Contents:
    rows = batch_of(0, 1000)
    source = folder.write("rows.csv", as_csv(rows))
    folder.ok("load", "d.plain", source, SCHEMA)
    folder.ok("load", "--range_partitioning=n,0,1500,500", "d.parted", source, SCHEMA)
    folder.ok("storage", "mb", "gs://box")
    folder.ok("storage", "cp", source, OBJECT)
    return Contents(rows, rows, rows)


@dataclass(frozen=True)
class Change:
    command: list[str]
    after: Contents
    # What the folder holds when the command starts.
    before: Contents
    # The job ends in the very commit that makes the change.
    is_one_job: bool = True


@dataclass
class Changes:
    """Prepares changes to a folder that `create` has filled."""

    folder: Folder
    contents: Contents
    random: Random
    sizes: list[int] = field(default_factory=lambda: [2000])
    batches: int = 0

    def append(self) -> Change:
        rows = self._source()
        return self._change(["load", "d.plain", "rows.csv"], plain=self.contents.plain + rows)

    def append_partitions(self) -> Change:
        rows = self._source()
        return self._change(["load", "d.parted", "rows.csv"], parted=self.contents.parted + rows)

    def append_object(self) -> Change:
        rows = self.contents.plain + self.contents.stored
        return self._change(["load", "d.plain", OBJECT], plain=rows)

    def overwrite(self) -> Change:
        command = ["load", "--replace", "d.plain", "rows.csv", SCHEMA]
        return self._change(command, plain=self._source())

    def overwrite_partitions(self) -> Change:
        command = ["load", "--replace_data", "d.parted", "rows.csv"]
        return self._change(command, parted=self._source())

    def create_or_replace(self) -> Change:
        sql = "CREATE OR REPLACE TABLE d.plain AS SELECT batch, n + 7 AS n, text FROM d.parted"
        return self._change(["query", sql], plain=[(b, n + 7) for b, n in self.contents.parted])

    def update(self) -> Change:
        rows = [(batch, n + 1) for batch, n in self.contents.parted]
        return self._change(["query", "UPDATE d.parted SET n = n + 1 WHERE TRUE"], parted=rows)

    def delete(self) -> Change:
        ending = self.random.randrange(97)
        rows = [(batch, n) for batch, n in self.contents.plain if n % 97 != ending]
        return self._change(["query", f"DELETE d.plain WHERE MOD(n, 97) = {ending}"], plain=rows)

    def merge(self) -> Change:
        self.batches += 1
        sql = f"""MERGE d.plain t USING (SELECT * FROM UNNEST([5, -5 * {self.batches}]) n) s
            ON t.n = s.n WHEN MATCHED THEN UPDATE SET n = 6
            WHEN NOT MATCHED AND s.n < 0
            THEN INSERT VALUES ({self.batches}, 9, 'batch {self.batches}')"""
        rows = [(batch, 6 if n == 5 else n) for batch, n in self.contents.plain]
        return self._change(["query", sql], plain=[*rows, (self.batches, 9)])

    def transaction(self) -> Change:
        sql = """BEGIN TRANSACTION;
            INSERT d.parted SELECT * FROM d.plain WHERE MOD(n, 2) = 0;
            DELETE d.plain WHERE MOD(n, 2) = 0;
            COMMIT TRANSACTION"""
        even, odd = ([row for row in self.contents.plain if row[1] % 2 == it] for it in (0, 1))
        change = self._change(["query", sql], plain=odd, parted=self.contents.parted + even)
        return replace(change, is_one_job=False)

    def upload(self) -> Change:
        change = self._change(["storage", "cp", "rows.csv", OBJECT], stored=self._source())
        return replace(change, is_one_job=False)

    def compaction(self) -> Change:
        self.folder.ok("query", "INSERT d.plain VALUES (0, 1, 'batch 0');" * 4)
        self.contents = replace(self.contents, plain=self.contents.plain + [(0, 1)] * 4)
        return replace(self._change(["schedule", "tick"]), is_one_job=False)

    def settle(self, change: Change, acknowledged: bool) -> bool:
        """Checks that the change was made whole or not at all, and says which."""
        found = Summary.read(self.folder)
        is_made = found == change.after.summary()
        if not is_made:
            assert found == change.before.summary(), f"{change.command} was made in part"
            assert not acknowledged, f"{change.command} was acknowledged and is lost"
        self.contents = change.after if is_made else change.before
        self.folder.assert_tidy()
        return is_made

    def assert_unchanged(self) -> None:
        assert Summary.read(self.folder) == self.contents.summary()
        self.folder.assert_tidy()

    def _source(self) -> Rows:
        self.batches += 1
        rows = batch_of(self.batches, self.random.choice(self.sizes))
        self.folder.write("rows.csv", as_csv(rows))
        return rows

    def _change(self, command: list[str], **after: Rows) -> Change:
        return Change(command, replace(self.contents, **after), self.contents)


Kind = Callable[[Changes], Change]
KINDS: list[Kind] = [
    Changes.append,
    Changes.append_partitions,
    Changes.append_object,
    Changes.overwrite,
    Changes.overwrite_partitions,
    Changes.create_or_replace,
    Changes.update,
    Changes.delete,
    Changes.merge,
    Changes.transaction,
    Changes.upload,
    Changes.compaction,
]
