"""dbt-bigquery. It pins older Google libraries, so `run` gives it an environment of its own."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from dbt.cli.main import dbtRunner
from google.cloud import bigquery


def dbt(*args: str) -> None:
    result = dbtRunner().invoke(list(args))
    assert result.success, result.exception


def test_a_project_builds_twice_and_is_documented(
    origin: str, bq: bigquery.Client, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def rows(sql: str) -> list[tuple[object, ...]]:
        return [tuple(row) for row in bq.query_and_wait(sql)]

    project = shutil.copytree(Path(__file__).with_name("dbt_project"), tmp_path / "shop")
    monkeypatch.chdir(project)
    monkeypatch.setenv("LOADBAY_ORIGIN", origin)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    dbt("build")
    assert rows("SELECT * FROM analytics.customers ORDER BY 1") == [("Ada", 15.5), ("Grace", 20)]

    # Order 1 goes, order 2 changes and order 4 is new.
    (project / "seeds/orders.csv").write_text(
        "id,customer,day,amount\n2,Grace,2024-03-02,30\n3,Ada,2024-03-02,5\n4,Alan,2024-03-03,1.5\n"
    )
    dbt("build")
    assert rows("SELECT id FROM analytics.big_orders") == [(2,)]
    assert rows("SELECT * FROM analytics.merged ORDER BY id") == [
        (1, 10.5, None),
        (2, 30, "Grace"),
        (3, 5, "Ada"),
        (4, 1.5, "Alan"),
    ]
    assert rows("SELECT * FROM analytics.daily ORDER BY day") == [
        (date(2024, 3, 1), 10.5),
        (date(2024, 3, 2), 35),
        (date(2024, 3, 3), 1.5),
    ]
    history = "SELECT amount, dbt_valid_to IS NULL FROM analytics.order_history WHERE id = 2"
    assert sorted(rows(history)) == [(20, False), (30, True)]

    dbt("docs", "generate")
    nodes = json.loads((project / "target/catalog.json").read_text())["nodes"]
    view, daily = nodes["model.shop.big_orders"], nodes["model.shop.daily"]
    assert view["metadata"]["type"] == "view"
    assert view["metadata"]["comment"] == "Orders of 10 or more"
    assert view["columns"]["customer"]["comment"] == "Who ordered"
    assert daily["stats"]["partitioning_type"]["value"] == "day"
    assert daily["stats"]["num_rows"]["value"] == 3
