"""The prompt, on a terminal of its own."""

import json
import os
import pty
import signal
import subprocess
import threading

from command import Loadbay
from relay import Relay, Reply, Request, reply_json


def test_ctrl_c_ends_only_the_statement(remote: Loadbay, relay: Relay) -> None:
    waiting, released = threading.Semaphore(0), threading.Event()

    def run_until_cancelled(request: Request) -> Reply:
        reply = relay.forward(request)
        if request.path.endswith("/cancel"):
            status = {"state": "DONE", "errorResult": {"reason": "stopped", "message": "Cancelled"}}
            return reply_json({"job": json.loads(reply.body)["job"] | {"status": status}})
        if request.method == "POST":
            waiting.release()
        return reply_json(json.loads(reply.body) | {"status": {"state": "RUNNING"}})

    def hold_rows(request: Request) -> Reply | None:
        if "/queries/" not in request.path:
            return relay.forward(request)
        waiting.release()
        released.wait()
        return None

    def read_until(text: bytes) -> None:
        seen = b""
        while text not in seen:
            seen += os.read(keyboard, 1)

    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [os.environ["LOADBAY"], *remote.flags, "query"],
        env={"HOME": str(remote.home), "TERM": "dumb"} | remote.variables,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        start_new_session=True,
    ) as process:
        os.close(terminal)
        for answer, said in [*[(run_until_cancelled, b"Cancelled")] * 2, (hold_rows, b"Interrupt")]:
            read_until(b"loadbay> ")
            relay.answer = answer
            os.write(keyboard, b"SELECT 1;\n")
            waiting.acquire()
            process.send_signal(signal.SIGINT)
            read_until(said)
        released.set()
        read_until(b"loadbay> ")
        os.write(keyboard, b"exit\n")
    os.close(keyboard)
    assert process.returncode == 0
