#!/usr/bin/env python3
"""Write the Parquet, Avro and ORC files that the tests load, with writers that are not ours."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

HERE = Path(__file__).parent
MOMENT = datetime(2024, 2, 29, 1, 2, 3, 456000, tzinfo=UTC)
EARLY = datetime(1, 1, 2, tzinfo=UTC)


def people() -> Any:
    """What both Parquet and ORC can hold."""
    home = pa.struct([("city", pa.string()), ("zip", pa.int16())])
    return pa.table(
        {
            "id": pa.array([1, 2], pa.int32()),
            "full name": ["Zoë", None],
            "score": pa.array([1.5, None], pa.float32()),
            "price": pa.array([Decimal("-12.30"), None], pa.decimal128(6, 2)),
            "day": [date(2024, 2, 29), None],
            "seen": pa.array([MOMENT, EARLY], pa.timestamp("us", "UTC")),
            "blob": [b"\xff\x00", None],
            "home": pa.array([{"city": "Oslo", "zip": 150}, None], home),
            "tags": [["a", "b"], None],
            "counts": pa.array([[("x", 1)], []], pa.map_(pa.string(), pa.int64())),
        }
    )


def edges() -> Any:
    """In each column, the second value is one that some column cannot take."""
    return pa.table(
        {
            "unsigned": pa.array([1, 2**63], pa.uint64()),
            "nanos": pa.array([1000, 1001], pa.timestamp("ns")),
            "fine": pa.array([Decimal("0.5"), Decimal("-1e-12")], pa.decimal128(20, 12)),
            "day": pa.array([0, 3_000_000], pa.date32()),
            "raw": [b"ok", b"\xff"],
            "text": ["ab", "abc"],
            "long": [1, 2**53 + 1],
            "holes": [[1], [2, None]],
            "maybe": [True, None],
        }
    )


def write_avro() -> None:
    def logical(base: str, name: str, **more: int) -> dict[str, Any]:
        return {"type": base, "logicalType": name, **more}

    home = {"type": "record", "name": "Home", "fields": [{"name": "city", "type": "string"}]}
    columns: dict[str, tuple[Any, Any, Any]] = {
        "id": ("int", 1, 2),
        "key": (logical("string", "uuid"), UUID(int=171), UUID(int=0)),
        "suit": ({"type": "enum", "name": "Suit", "symbols": ["RED", "BLACK"]}, "BLACK", "RED"),
        "price": (
            ["null", logical("bytes", "decimal", precision=6, scale=2)],
            Decimal("-12.30"),
            None,
        ),
        "clock": (["null", logical("int", "time-millis")], time(1, 2, 3), None),
        "seen": (logical("long", "timestamp-micros"), MOMENT, 0),
        "home": (["null", home], {"city": "Oslo"}, None),
        "tags": ({"type": "array", "items": "string"}, ["a", "b"], []),
        "counts": ({"type": "map", "values": "long"}, {"x": 1}, {}),
        "either": (["null", "long", "string"], "one", None),
        "void": ("null", None, None),
    }
    fields = [{"name": name, "type": kind} for name, (kind, _, _) in columns.items()]
    rows = [{name: column[row] for name, column in columns.items()} for row in (1, 2)]
    schema = {"type": "record", "name": "Person", "fields": fields}
    with (HERE / "people.avro").open("wb") as file:
        fastavro.writer(
            file, schema, rows, "deflate", sync_interval=1, sync_marker=b"0123456789abcdef"
        )


def main() -> None:
    pa.parquet.write_table(people(), HERE / "people.parquet", store_schema=False)
    pa.parquet.write_table(edges(), HERE / "edges.parquet", store_schema=False, compression="gzip")
    moments = people().select(["seen"])
    pa.parquet.write_table(moments, HERE / "int96.parquet", use_deprecated_int96_timestamps=True)
    pa.orc.write_table(people(), HERE / "people.orc")
    pa.orc.write_table(edges().select(["nanos"]), HERE / "nanos.orc", compression="zlib")
    before_1970 = pa.array([-1_876_543_952], pa.timestamp("ns"))
    pa.orc.write_table(pa.table({"seen": before_1970}), HERE / "1969.orc")
    # Misread, the first would be a whole microsecond in 2043, which lies between the two.
    around = pa.array([-1_876_543_952, 2_500_000_000 * 10**9], pa.timestamp("ns"))
    pa.orc.write_table(pa.table({"id": [1, 2], "seen": around}), HERE / "1969-2049.orc")
    half = pa.array([[-1_500]], pa.list_(pa.timestamp("ms", "UTC")))
    pa.orc.write_table(pa.table({"seen": half}), HERE / "1969-half.orc", compression="zlib")
    whole = pa.array([-3_000_000_000_000, 1_500], pa.timestamp("ms"))
    pa.orc.write_table(pa.table({"seen": whole}), HERE / "1874.orc")
    write_avro()


if __name__ == "__main__":
    main()
