import codecs
import os
import subprocess
import sys
import time
from importlib.metadata import version

import psutil
import pytest

from ensokit.cli.app import app

COMMANDS = [command.callback.__name__ for command in app.registered_commands]


def test_help_imports_no_science():
    program = (
        "import sys, atexit; from ensokit.cli.app import main; "
        "atexit.register(lambda: print(sorted({'numpy', 'pandas'} & set(sys.modules)))); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "--help"], capture_output=True, check=True
    )
    assert done.stdout.endswith(b"[]\n")
    assert b"--install-completion" in done.stdout


def test_version(run):
    assert run("--version") == f"ensokit {version('ensokit')}\n"


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"report", "outlook", "hindcast"}))
@pytest.mark.parametrize(
    "content", [None, b"", b"hello\n", b"\x89HDF\r\n\x1a\n\0", bytes(range(256))]
)
def test_a_bad_file_gets_one_message_that_names_it(run, tmp_path, command, content):
    if content is not None:
        (tmp_path / "bad.dat").write_bytes(content)
    (message,) = run(command, tmp_path / "bad.dat", status=1).splitlines()
    assert message.startswith("Error: ")
    assert "bad.dat" in message


def test_files_are_written_although_nobody_reads_the_output(tmp_path):
    program = "from ensokit.cli.app import main; main()"
    arguments = "index", "nino34", "--kind", "oni", "--no-figures", "--out", tmp_path
    with subprocess.Popen(
        [sys.executable, "-c", program, *arguments], stdout=subprocess.PIPE
    ) as run:
        run.stdout.close()
    assert run.returncode == 0
    assert (tmp_path / "episodes.csv").exists()


COMMANDS = [[command.callback.__name__] for command in app.registered_commands]
COMMANDS += [[], ["data"], *(["data", name] for name in ("list", "update", "import", "withdraw"))]


def process(*arguments, limit=None, **environment):
    code = "from ensokit.cli.app import main; main()"
    if limit:
        code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, [{limit}] * 2); {code}"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=-1, stderr=-1)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_help_is_whole_in_80_columns(run, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    printed = run(*command, "--help")
    assert "<bool>" not in printed
    assert "…" not in printed


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_any_encoding_of_the_output_serves(synthetic, tmp_path, encoding):
    arguments = "outlook", "--definition", "bom", "--model", "ar2", "--out", tmp_path
    started = process(*arguments, "--no-figures", PYTHONIOENCODING=encoding)
    printed, errors = started.communicate()
    assert started.returncode == 0, errors
    assert "10^14 m" in printed.decode(encoding)
    assert (tmp_path / "state.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert (tmp_path / "probabilities.csv").read_bytes().startswith(b"issue,")


def test_a_full_disk_during_a_netcdf_write_gets_one_message(home, tmp_path):
    arguments = "hindcast", "ar2", "--issues", "2015:2015", "--members", 500, "--no-figures"
    started = process(*arguments, "--out", tmp_path / "out", limit=100_000)
    errors = started.communicate()[1].decode()
    assert started.returncode == 1
    assert "could not be written" in errors
    assert "Traceback" not in errors
    assert not list((tmp_path / "out").iterdir())


def test_a_killed_report_leaves_no_worker(home, tmp_path):
    started = process("report", "--out", tmp_path / "page.html")
    while len(workers := psutil.Process(started.pid).children(recursive=True)) < 2:
        assert started.poll() is None
        time.sleep(0.02)
    started.kill()
    started.communicate(timeout=30)  # the pipes close only when the workers have ended
    # A process closes its pipes a moment before it is marked as ended.
    _, left = psutil.wait_procs(workers, timeout=3)
    assert all(one.status() == psutil.STATUS_ZOMBIE for one in left)
