import subprocess
import sys
from importlib.metadata import version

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
