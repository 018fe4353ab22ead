"""Starts bqemulator without GEOGRAPHY and Avro, for which it would download DuckDB extensions."""

from unittest.mock import patch

from bqemulator.cli import main
from bqemulator.storage.engine import DuckDBEngine


def stay_offline(engine: DuckDBEngine) -> None:
    engine.execute("SET autoinstall_known_extensions = false")


with patch.multiple(DuckDBEngine, _load_spatial=stay_offline, _load_format_extensions=stay_offline):
    main()
