"""Holds the README and the docs to the program.

Each page's examples run in a folder and a warehouse of their own, apart from those in `NOT_RUN`.

- In a `console` block, each `$ ` command runs. Any text after it is its output, where `...` stands
  for anything.
- In an `sh` block, each command must succeed.
- An `sql`, `python` or `js` block must succeed as a script, or under pytest if it is a test.

The folder holds `examples`. `docs/PAGE.sh`, beside this file, makes whatever else a page assumes.
A local server stands in for Google.
"""

import doctest
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import pytest

import loadbay

ROOT = Path(__file__).parents[2]
SCRIPTS = Path(__file__).with_name("docs")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Their commands build, test or measure the project itself.
PROJECT_PAGES = ["benchmarks", "testing"]
BLOCK = re.compile(r"^```(console|sh|sql|python|js)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash, and inside quotes.
COMMAND = r"""(?:\\.|'[^']*'|"[^"]*"|(?<=\s)#[^\n]*|[^\n])+"""
DOCUMENTED_ORIGIN = "http://127.0.0.1:9050"
PROGRAMS = ("loadbay ", "curl ", "mkdir ", "cat ", "openssl ", "python ", "node ", "echo ")
NOT_RUN = re.compile(
    r"""^(cargo|pip|maturin|docker|npm|cd\ console|\./check)\b  # Builds take many minutes.
    | tests/remote/run                                          # The smoke test needs Google.
    | ^(export\ CLOUDSDK|gcloud|bq|gsutil)                      # Google's SDK is not installed.
    | \b(s3|az|https)://|\b(login|metadata_server)\b            # tests/remote has mocks of these.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Example:
    command: str
    output: str = ""


def examples_in(page: str) -> Iterator[Example]:
    for language, text in BLOCK.findall(page):
        script = shlex.quote(text)
        if language == "sql":
            yield Example(f"loadbay query {script}")
        elif language == "js":
            yield Example(f"node -e {script}")
        elif language == "python":
            runner = "python -m pytest" if text.startswith("def test_") else "python"
            yield Example(f"echo {script} > example.py && {runner} example.py")
        elif language == "console":
            found = re.findall(
                rf"^\$ ({COMMAND})\n(.*?)(?=^\$ |\Z)", text, re.MULTILINE | re.DOTALL
            )
            yield from (Example(command, output) for command, output in found)
        else:
            for line in re.findall(COMMAND, text, re.DOTALL):
                yield from map(Example, line.split(" && "))


def runnable(page: Path) -> list[Example]:
    text = re.sub(r"api[ =]google", f"api {DOCUMENTED_ORIGIN}", page.read_text())
    examples = [] if page.stem in PROJECT_PAGES else examples_in(text)
    return [it for it in examples if not NOT_RUN.search(it.command)]


@pytest.fixture
def environment(tmp_path: Path) -> Iterator[dict[str, str]]:
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/loadbay").symlink_to(loadbay.executable().resolve())
    (tmp_path / ".curlrc").write_text("fail-with-body\nsilent\n")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    inherited = ["NODE_PATH", "PYTHONPATH", "PYTEST_PLUGINS"]
    # Should a command name another host after all, this proxy refuses the connection.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        refusing = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        yield {
            **{name: os.environ[name] for name in inherited if name in os.environ},
            **dict.fromkeys(["ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"], refusing),
            "NO_PROXY": "127.0.0.1",
            "NO_GCE_CHECK": "true",
            "METADATA_SERVER_DETECTION": "none",
            "HOME": str(tmp_path),
            "PATH": f"{tmp_path / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "LOADBAY_DATA_DIR": str(tmp_path / "data"),
        }


def run(command: str, origin: str, environment: dict[str, str]) -> tuple[int, str]:
    """The exit code and the output. A server gets a free port, and is stopped once it answers."""
    if is_server := re.match(r"loadbay (serve|demo)\b", command):
        flags = "--port=0 --nobrowser" if is_server[1] == "demo" else "--port=0"
        command = f"exec {command.partition('#')[0]} {flags}"
    with subprocess.Popen(
        ["bash", "-eo", "pipefail", "-c", command.replace(DOCUMENTED_ORIGIN, origin)],
        cwd=environment["HOME"],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        assert process.stdout
        output = ""
        while is_server and "://" not in output and (line := process.stdout.readline()):
            output += line
        if is_server:
            process.terminate()
        output += process.stdout.read()
    return process.returncode, re.sub(r"http://127\.0\.0\.1:\d+", DOCUMENTED_ORIGIN, output)


def check(example: Example, origin: str, environment: dict[str, str]) -> None:
    exit_code, output = run(example.command, origin, environment)
    report = f"$ {example.command}\n{output}"
    if example.output:
        matches = doctest.OutputChecker().check_output(example.output, output, doctest.ELLIPSIS)
        assert matches, f"{report}\nThe page says:\n{example.output}"
    # The verdict of a check is its answer, whichever it is.
    is_verdict = re.search(r"^(Fails|Damaged):", output, re.MULTILINE)
    shows_error = re.search(r"^error:", example.output, re.MULTILINE)
    assert exit_code == (1 if is_verdict or shows_error else 0), report


def serve(environment: dict[str, str], stack: ExitStack) -> str:
    data_dir = f"--data_dir={environment['LOADBAY_DATA_DIR']}"
    return stack.enter_context(loadbay.serve(data_dir)).origin


@pytest.mark.parametrize("page", [it for it in PAGES if runnable(it)], ids=lambda it: it.stem)
def test_commands_do_what_their_page_says(page: Path, environment: dict[str, str]) -> None:
    examples = runnable(page)
    unknown = [it.command for it in examples if not it.command.startswith(PROGRAMS)]
    assert not unknown, "These belong in PROGRAMS, or with a reason in NOT_RUN"
    if (setup := SCRIPTS / f"{page.stem}.sh").exists():
        examples.insert(0, Example(setup.read_text()))
    with ExitStack() as stack:
        needs_server = any(DOCUMENTED_ORIGIN in it.command for it in examples)
        origin = serve(environment, stack) if needs_server else ""
        for example in examples:
            check(example, origin, environment)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda it: it.stem)
def test_links_lead_to_files_and_headings(page: Path) -> None:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
            assert anchor in anchors, f"{name}#{anchor}"


def test_the_readme_names_every_page() -> None:
    named = set(re.findall(r"\]\((docs/[\w-]+\.md)", PAGES[0].read_text()))
    assert named == {f"docs/{it.name}" for it in PAGES[1:]}


def table_rows(page: str) -> Iterator[dict[str, str]]:
    """The rows of a page's tables, each by its table's headings."""
    text = (ROOT / "docs" / page).read_text()
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        headings, _, *rows = ([it.strip() for it in row.split("|")] for row in table.splitlines())
        yield from (dict(zip(headings, row, strict=True)) for row in rows)


def quoted(cell: str) -> list[str]:
    return re.findall(r"`([^`\n]+)`", cell)


def flags_in_help(*command: str) -> Iterator[tuple[str, set[str]]]:
    """Each command that has no others below it, with its flags."""
    text = subprocess.check_output([loadbay.executable(), *command, "--help"], text=True)
    if below := re.search(r"^Commands:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL):
        for name in re.findall(r"^  (?!help)(\w+)", below[1], re.MULTILINE):
            yield from flags_in_help(*command, name)
    else:
        flags = re.findall(r"^  (?:(-\w), |    )(--\w+)", text, re.MULTILINE)
        yield " ".join(command), {it for pair in flags for it in pair} - {"", "-h", "--help"}


def test_the_options_page_has_each_commands_flags_and_no_others() -> None:
    documented: dict[str, set[str]] = defaultdict(set)
    for row in table_rows("options.md"):
        for heading in (it for it in row if it.startswith("Flag")):
            flags = {it for it in quoted(row[heading]) if it.startswith("-")}
            for command in quoted(row.get("Command", heading)) or ["every"]:
                documented[command] |= flags
    # The page spells these as they are used, and the help leaves the first out.
    documented["query"].remove("--nouse_legacy_sql")
    documented["extract"] ^= {"--noprint_header", "--print_header"}
    everywhere = documented.pop("every")
    actual = dict(flags_in_help())
    assert documented.keys() <= actual.keys()
    for command, flags in actual.items():
        assert flags == documented[command] | everywhere, command


def test_the_options_page_has_each_member_of_a_job() -> None:
    sources = [*ROOT.glob("crates/api/src/*.rs"), ROOT / "crates/schema/src/conversion.rs"]
    source = "".join(it.read_text() for it in sources)
    kinds = r"\w+Config|JobConfiguration|\w+Options|LoadExtension|ConversionRules|TableProperties"
    structs = dict(re.findall(rf"\npub struct ({kinds}) {{(.*?)\n}}", source, re.DOTALL))
    of_transfers = {"TransferConfig", "ScheduleOptions"}
    assert {"LoadConfig", "QueryConfig", "CsvOptions", *of_transfers} <= structs.keys()
    for name, body in structs.items():
        page = ROOT / "docs" / ("transfer-api.md" if name in of_transfers else "options.md")
        documented = set(re.findall(r"\w+", " ".join(quoted(page.read_text()))))
        fields = re.findall(r"pub (\w+):", body)
        members = {re.sub(r"_(\w)", lambda it: it[1].upper(), field) for field in fields}
        # The server fills these in.
        assert members - {"jobType", "fields"} <= documented, name


def test_the_errors_page_quotes_real_messages(environment: dict[str, str]) -> None:
    with ExitStack() as stack:
        script = (SCRIPTS / "provoke-errors.sh").read_text()
        _, output = run(script, serve(environment, stack), environment)
    output = output.replace('\\"', '"')
    messages = [quoted(row["Message"])[0] for row in table_rows("errors.md") if "Message" in row]
    patterns = {it: re.escape(it).replace(r"\.\.\.", ".*") for it in messages}
    assert messages
    assert not [it for it in messages if not re.search(patterns[it], output)]


def test_the_errors_page_has_the_status_of_each_reason() -> None:
    documented = {
        (quoted(row["Reason"])[0], int(status))
        for row in table_rows("errors.md")
        if "Reason" in row
        for status in row["HTTP"].split(",")
    }
    source = "".join(it.read_text() for it in ROOT.glob("crates/server/src/**/*.rs"))
    statuses = {**HTTPStatus.__members__, "PAYLOAD_TOO_LARGE": 413}
    pairs = re.findall(r'StatusCode::(\w+), "(\w+)"', source)
    # The source does not spell these beside their status.
    others = {("required", 401), ("authError", 401), ("requestedRangeNotSatisfiable", 416)}
    assert documented == {(reason, statuses[status]) for status, reason in pairs} | others
