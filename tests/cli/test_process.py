"""The real process: what it imports, and how it ends when things go wrong around it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


def start(*arguments, before="", **options):
    code = f"import sys\n{before}\nfrom longaxis.__main__ import main\nmain()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([sys.executable, "-c", code, *arguments], **options)


def finish(process):
    stdout, stderr = process.communicate(timeout=60)
    assert "Traceback" not in (stderr or "")
    return process.returncode, stdout, stderr


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).normal(size=(5000, 3))
    np.savetxt("t.csv", values, delimiter=",", header="高,b,c", comments="", encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("fit --help", {"numpy", "polars"}),
        ("fit t.csv", {"scipy", "sklearn", "numba", "pandas", "pyarrow", "clevercsv"}),
    ],
)
def test_slow_imports_are_avoided(arguments, unwanted):
    report = "import atexit; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    status, _, modules = finish(start(*arguments.split(), before=report))
    assert status == 0
    assert not unwanted & set(modules.split())


@pytest.mark.parametrize("name", ["s.csv", "s.parquet", "s.xlsx"])
def test_a_full_disk_leaves_nothing(tmp_path, name):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    status, _, message = finish(start("fit", "t.csv", "--scores", name, before=limit))
    assert (status, message.count("\n")) == (2, 1)
    assert f"{name}: cannot be written" in message
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing(tmp_path, number):
    # The signal arrives with the draft written, just before it would take its place.
    interrupt = (
        "import os, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.fsync = lambda file: signal.raise_signal({number})"
    )
    status, _, _ = finish(start("fit", "t.csv", "--scores", "s.csv", before=interrupt))
    assert status == 128 + number
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_an_interruption_of_the_first_imports_is_quiet():
    interrupt = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.addaudithook(lambda _, about: about[:1] == ('click',) and signal.raise_signal(2))"
    )
    assert finish(start("fit", "t.csv", before=interrupt))[0] == 130


def test_a_closed_pipe_is_quiet():
    with start("fit", "t.csv", "--scores", "-") as process:
        assert process.stdout.readline() == "PC1,PC2,PC3\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_an_input_on_standard_input_is_not_overwritten(tmp_path):
    with (tmp_path / "t.csv").open() as file:
        status, _, message = finish(start("fit", "-", "--scores", "t.csv", stdin=file))
    assert (status, "would overwrite the input" in message) == (2, True)


def test_a_terminal_that_lacks_a_character_gets_its_code():
    status, summary, _ = finish(
        start("fit", "t.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    )
    assert (status, "Analysed: \\u9ad8, b, c" in summary) == (0, True)


def test_progress_is_drawn_on_a_terminal_only():
    at_once = "import longaxis.cli.terminal as t; t._QUIET_SECONDS = 0"
    assert finish(start("fit", "t.csv", before=at_once))[2] == ""
    screen, terminal = os.openpty()
    finish(start("fit", "t.csv", before=at_once, stderr=terminal))
    drawn = os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert b"Reading [" + b"#" * 30 + b"] 100%" in drawn


@pytest.mark.parametrize(("closed", "arguments", "status"), [(0, "-", 2), (1, "t.csv", 0)])
def test_a_standard_stream_may_be_closed(closed, arguments, status):
    process = start("fit", arguments, "--scores", "-", preexec_fn=lambda: os.close(closed))
    assert finish(process)[0] == status


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_no_output_is_kept_if_a_short_one_fails(tmp_path):
    status, _, message = finish(start("fit", "t.csv", "--loadings", "/dev/full", "--model", "m"))
    assert status == 2
    assert "/dev/full: cannot be written" in message
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_redirected_output_is_utf8_in_any_locale():
    windows = "sys.stdout.reconfigure(encoding='cp1252')"
    process = start("explain", "students", "--lang", "zh", before=windows, encoding="utf-8")
    assert "主成分" in finish(process)[1]
