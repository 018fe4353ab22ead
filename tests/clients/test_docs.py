"""Runs the commands in the README and the docs, each page in a folder and a warehouse of its own.

- In a `console` block, each `$ ` command runs. Any text after it is its output, where `...` stands
  for anything.
- In an `sh` block, each `loadbay`, `curl` and `mkdir` command must succeed.
- An `sql` block must succeed as a script.

The folder holds `examples`. `docs/PAGE.sh`, beside this file, makes whatever else a page assumes.
"""

import doctest
import os
import re
import shlex
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

import loadbay

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(console|sh|sql)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash, and inside quotes.
COMMAND = r"""(?:\\.|'[^']*'|"[^"]*"|(?<=\s)#[^\n]*|[^\n])+"""
DOCUMENTED_ORIGIN = "http://127.0.0.1:9050"
NOT_RUN = re.compile(
    r"""\b(google|login|metadata_server)\b           # Other machines
    | \b(?!gs://|http://127\.0\.0\.1:9050\b)\w+://
    | \bloadbay\ (serve|demo)\b                      # What runs until it is stopped
    | SYSTEM_TIME                                    # What needs a table with a past
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Example:
    command: str
    output: str = ""


def examples_in(page: str) -> Iterator[Example]:
    for language, text in BLOCK.findall(page):
        if language == "sql":
            yield Example(f"loadbay query {shlex.quote(text)}")
        elif language == "console":
            found = re.findall(
                rf"^\$ ({COMMAND})\n(.*?)(?=^\$ |\Z)", text, re.MULTILINE | re.DOTALL
            )
            yield from (Example(command, output) for command, output in found)
        else:
            for line in re.findall(COMMAND, text, re.DOTALL):
                for command in line.split(" && "):
                    if command.startswith(("loadbay ", "curl ", "mkdir ")):
                        yield Example(command)


def runnable(page: Path) -> list[Example]:
    return [it for it in examples_in(page.read_text()) if not NOT_RUN.search(it.command)]


@pytest.fixture
def environment(tmp_path: Path) -> Iterator[dict[str, str]]:
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/loadbay").symlink_to(loadbay.executable().resolve())
    (tmp_path / ".curlrc").write_text("fail-with-body\nsilent\n")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    # Should a command name another host after all, this proxy refuses the connection.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        yield {
            "HOME": str(tmp_path),
            "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
            "LOADBAY_DATA_DIR": str(tmp_path / "data"),
            "ALL_PROXY": f"http://127.0.0.1:{proxy.getsockname()[1]}",
            "NO_PROXY": "127.0.0.1",
        }


def check(example: Example, origin: str, environment: dict[str, str]) -> None:
    run = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", example.command.replace(DOCUMENTED_ORIGIN, origin)],
        cwd=environment["HOME"],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    report = f"$ {example.command}\n{run.stdout}"
    if example.output:
        matches = doctest.OutputChecker().check_output(example.output, run.stdout, doctest.ELLIPSIS)
        assert matches, f"{report}\nThe page says:\n{example.output}"
    # The verdict of a check is its answer, whichever it is.
    is_verdict = re.search(r"^(Fails|Damaged):", run.stdout, re.MULTILINE)
    shows_error = re.search(r"^error:", example.output, re.MULTILINE)
    assert run.returncode == (1 if is_verdict or shows_error else 0), report


@pytest.mark.parametrize("page", [it for it in PAGES if runnable(it)], ids=lambda it: it.stem)
def test_commands_do_what_their_page_says(page: Path, environment: dict[str, str]) -> None:
    examples = runnable(page)
    if (setup := Path(__file__).with_name("docs") / f"{page.stem}.sh").exists():
        examples.insert(0, Example(setup.read_text()))
    with ExitStack() as stack:
        origin = ""
        if any(DOCUMENTED_ORIGIN in it.command for it in examples):
            data_dir = f"--data_dir={environment['LOADBAY_DATA_DIR']}"
            origin = stack.enter_context(loadbay.serve(data_dir)).origin
        for example in examples:
            check(example, origin, environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.stem)
def test_links_lead_to_files_and_headings(page: Path) -> None:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
            assert anchor in anchors, f"{name}#{anchor}"
