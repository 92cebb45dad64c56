"""The terminal around every command: progress while it runs, then its notes or its one error."""

import codecs
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, wraps
from inspect import Parameter
from io import TextIOWrapper
from typing import Any

import typer
from rich.console import Console
from rich.progress import (
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.text import Text
from typer.core import TyperCommand, TyperGroup

from ensokit.cli.folder import refuse_to_overwrite
from ensokit.cli.options import grouped, members, named_files
from ensokit.core.errors import PARAMETER, InputError, collect_notes


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader such as ``head`` has gone, but the command still has files to write."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


@cache
def _screen(*, stderr: bool) -> Console:
    return _Console(stderr=stderr)


def console(*, stderr: bool = False) -> Console:
    """A console on the current streams.

    A screen has just one, so that text is printed above any progress. Piped text is not wrapped.
    """
    if (sys.stderr if stderr else sys.stdout).isatty():
        return _screen(stderr=stderr and not sys.stdout.isatty())
    return _Console(stderr=stderr, width=200, soft_wrap=True)


def spell_for_streams() -> None:
    """Write a character that the output's encoding lacks by its nearest letters: − as -."""

    def nearest(error: UnicodeError) -> tuple[str, int]:
        from anyascii import anyascii

        assert isinstance(error, UnicodeEncodeError)
        return anyascii(error.object[error.start : error.end]), error.end

    codecs.register_error("nearest_letters", nearest)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="nearest_letters")


class PlainFlags:
    """For a command or a group, whose help would otherwise show a flag's type after it."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class Command(PlainFlags, TyperCommand):
    pass


class Group(PlainFlags, TyperGroup):
    pass


def _progress(*columns: str | ProgressColumn) -> Progress:
    """A display that shows only on a terminal, and leaves no trace."""
    errors = console(stderr=True)
    return Progress(
        *columns,
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
        redirect_stdout=False,
    )


@contextmanager
def progress_bar(label: str, *, show_count: bool = False) -> Iterator[Callable[[int, int], object]]:
    """A function of the parts done and in all, which moves a bar that shows only on a terminal."""
    *columns, remaining = Progress.get_default_columns()
    columns += [remaining, MofNCompleteColumn()] if show_count else [TimeElapsedColumn()]
    with _progress(*columns) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def command(run: Callable[..., None], *, spinner: bool = True) -> Callable[..., None]:
    """Make ``run`` a command. Without ``spinner`` it shows its own progress.

    A parameter whose type has `options.members` is shown as those options.
    """
    parameters = inspect.signature(run).parameters

    @wraps(run)
    def guarded(**given: Any) -> None:
        spell_for_streams()
        arguments = {
            name: grouped(p.annotation, given, run.__name__)
            if members(p.annotation)
            else given[name]
            for name, p in parameters.items()
        }
        working = _progress(SpinnerColumn(), TextColumn("Working"), TimeElapsedColumn())
        working.add_task("")
        with collect_notes() as notes:
            try:
                refuse_to_overwrite(filter(None, [given.get("out")]), named_files(given))
                with working if spinner else nullcontext():
                    run(**arguments)
            except (InputError, OSError) as error:
                notes.clear()
                _tell("Error: ", "bold red", str(error))
                raise typer.Exit(1) from error
            finally:
                for note in notes:
                    _tell("Note: ", "yellow", note)

    shown = [option for parameter in parameters.values() for option in _expanded(parameter)]
    guarded.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    guarded.__annotations__ = {option.name: option.annotation for option in shown}
    return guarded


def with_options(message: str) -> str:
    """A library's message with its parameters as options: `day_first=True` is --day-first."""

    def option(found: re.Match[str]) -> str:
        name = found["name"].rstrip("_").replace("_", "-")
        if found["value"] == "False":
            return f"--no-{name}"
        value = re.sub(r"""['"{}]|^True$""", "", found["value"]).replace(": ", "=")
        return f"--{name} {value.replace(', ', ',')}".rstrip()

    return PARAMETER.sub(option, message)


def _expanded(parameter: Parameter) -> list[Parameter]:
    if not members(parameter.annotation):
        return [parameter.replace(kind=Parameter.KEYWORD_ONLY)]
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        for name, (annotation, default) in members(parameter.annotation).items()
    ]


def _tell(heading: str, style: str, message: str) -> None:
    from ensokit.core.text import printable  # brings pandas, which --help does without

    console(stderr=True).print(Text.assemble((heading, style), printable(with_options(message))))
