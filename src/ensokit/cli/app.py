"""The ``ensokit`` command. Each command imports its science when it runs, so help is instant."""

from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from ensokit.cli.terminal import command

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)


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
    """How El Niño and La Niña evolve, what comes next, and how far each forecast can be trusted."""


_NAMES = "report outlook verify trigger evolution diagnose correct hindcast index maps"
for _name in _NAMES.split():
    if find_spec(f"ensokit.cli.{_name}"):
        app.command()(
            command(
                getattr(import_module(f"ensokit.cli.{_name}"), _name),
                spinner=_name not in ("index", "maps"),
            )
        )
if find_spec("ensokit.cli.data"):
    app.add_typer(import_module("ensokit.cli.data").app, name="data")


def main() -> None:
    app(prog_name="ensokit")
