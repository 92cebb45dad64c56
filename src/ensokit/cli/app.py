"""The ``ensokit`` command. Each command imports its science when it runs, so help is instant."""

import atexit
import gc
import os
from typing import Annotated

import typer

from ensokit.cli import data
from ensokit.cli.benchmark import benchmark
from ensokit.cli.diagnosis import correct, diagnose
from ensokit.cli.evolution import evolution, maps
from ensokit.cli.impacts import impacts
from ensokit.cli.index import index
from ensokit.cli.outlook import hindcast, outlook
from ensokit.cli.report import report
from ensokit.cli.terminal import Command, Group, command, spell_for_streams
from ensokit.cli.trigger import trigger
from ensokit.cli.verify import verify

app = typer.Typer(cls=Group, no_args_is_help=True, pretty_exceptions_enable=False)
# These run on Dask, and show their own progress.
_GRIDDED = index, maps


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"ensokit {version('ensokit')}")
        raise typer.Exit


@app.callback()
def ensokit(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """El Niño and La Niña: how they evolve, what comes next, how far to trust it, what it means."""


_OTHERS = report, outlook, impacts, verify, trigger, evolution, diagnose, correct, hindcast
for _run in (*_OTHERS, benchmark, *_GRIDDED):
    app.command(cls=Command)(command(_run, spinner=_run not in _GRIDDED))
app.add_typer(data.app, name="data")


def main() -> None:
    """Run the command, in a process that is set up to be short-lived."""
    # The matrices here are small, so that more BLAS threads would only wait on each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching the libraries' objects for cycles, on import and at exit, takes a quarter second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    spell_for_streams()
    app(prog_name="ensokit")
