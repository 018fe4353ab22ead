"""32 clients of a server and several command-line processes, all on the same tables at once."""

import itertools
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random
from threading import Barrier
from typing import Any, Protocol

from changes import SCHEMA, Rows, as_csv, batch_of
from effort import effort
from folder import Folder
from server import serve

CLIENTS = 32
PROCESSES = 4
SIZE = 20
WHOLE = [str(SIZE), str(sum(range(SIZE)))]


class Client(Protocol):
    def query(self, sql: str) -> list[list[Any]]: ...
    def load(self, table: str, rows: Rows, disposition: str = ...) -> None: ...
    def stream(self, table: str, rows: Rows) -> None: ...


@dataclass(frozen=True)
class CommandLine:
    folder: Folder

    def query(self, sql: str) -> list[list[Any]]:
        if sql.startswith("SELECT"):
            return self.folder.query(sql)
        self.folder.ok("query", sql)
        return []

    def load(self, table: str, rows: Rows, disposition: str = "WRITE_APPEND") -> None:
        flag = f"--write_disposition={disposition}"
        self.folder.ok("load", flag, f"d.{table}", "-", SCHEMA, stdin=as_csv(rows))

    def stream(self, table: str, rows: Rows) -> None:
        self.load(table, rows)


@dataclass
class Crowd:
    """Each method is one thing that a client may do, and checks what it sees."""

    numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))
    appended: list[int] = field(default_factory=list)
    payments: list[None] = field(default_factory=list)

    def load(self, client: Client) -> None:
        client.load("log", batch_of(batch := next(self.numbers), SIZE))
        self.appended.append(batch)

    def stream(self, client: Client) -> None:
        client.stream("log", batch_of(batch := next(self.numbers), SIZE))
        self.appended.append(batch)

    def insert(self, client: Client) -> None:
        batch = next(self.numbers)
        client.query(f"INSERT d.log SELECT {batch}, n, '' FROM UNNEST({list(range(SIZE))}) n")
        self.appended.append(batch)

    def rewrite(self, client: Client) -> None:
        client.query("UPDATE d.log SET text = 'seen' WHERE n = 3")

    def overwrite(self, client: Client) -> None:
        client.load("latest", batch_of(next(self.numbers), SIZE), "WRITE_TRUNCATE_DATA")

    def pay(self, client: Client) -> None:
        client.query("UPDATE d.accounts SET n = n + IF(batch = 0, -1, 1) WHERE TRUE")
        self.payments.append(None)

    def read_log(self, client: Client) -> None:
        earlier = set(self.appended)
        found = client.query("SELECT batch, COUNT(*), SUM(n) FROM d.log GROUP BY batch")
        assert [row for row in found if row[1:] != WHOLE] == []
        assert earlier <= {int(row[0]) for row in found}

    def read_others(self, client: Client) -> None:
        paid = len(self.payments)
        [[batches, *latest, balance, received]] = client.query(
            """SELECT * FROM (SELECT COUNT(DISTINCT batch) a, COUNT(*) b, SUM(n) c FROM d.latest),
                             (SELECT SUM(n) d, MAX(n) e FROM d.accounts)"""
        )
        assert (batches, latest, balance) == ("1", WHOLE, "0")
        assert int(received) >= paid


def test_a_crowd_loses_no_row_and_sees_no_half(folder: Folder, random: Random) -> None:
    command_line = CommandLine(folder)
    for table, rows in ("log", batch_of(0, SIZE)), ("latest", batch_of(0, SIZE)):
        command_line.load(table, rows)
    command_line.load("accounts", [(0, 0), (1, 0)])
    crowd = Crowd(appended=[0])
    actions: list[Callable[[Client], None]] = [
        *(crowd.load, crowd.stream, crowd.insert, crowd.rewrite, crowd.overwrite, crowd.pay),
        *(crowd.read_log, crowd.read_others),
    ]
    start = Barrier(CLIENTS + PROCESSES)

    def act(client: Client, plan: list[Callable[[Client], None]]) -> None:
        start.wait()
        for action in plan:
            action(client)

    with serve(folder.capped()) as server, ThreadPoolExecutor(start.parties) as pool:
        clients: list[Client] = [*[server] * CLIENTS, *[command_line] * PROCESSES]
        plans = [random.choices(actions, k=effort(3, 60)) for _ in clients]
        list(pool.map(act, clients, plans))

    crowd.read_log(command_line)
    crowd.read_others(command_line)
    totals = folder.query("SELECT (SELECT COUNT(*) FROM d.log), (SELECT MAX(n) FROM d.accounts)")
    assert totals == [[str(len(crowd.appended) * SIZE), str(len(crowd.payments))]]
    folder.assert_tidy()
    print(Counter(action.__name__ for plan in plans for action in plan))


def test_processes_that_start_a_folder_together_all_load(folder: Folder) -> None:
    count = effort(8, 32)
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda it: CommandLine(folder).load("log", batch_of(it, SIZE)), range(count)))
    found = folder.query("SELECT batch, COUNT(*), SUM(n) FROM d.log GROUP BY 1 ORDER BY 1")
    assert found == [[str(batch), *WHOLE] for batch in range(count)]
    folder.assert_tidy()
