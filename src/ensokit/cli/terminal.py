"""The terminal around every command: progress while it runs, then its notes or its one error."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, wraps

import typer
from rich.console import Console
from rich.progress import Progress, ProgressColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from ensokit.core.errors import InputError, collect_notes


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


def progress(*columns: ProgressColumn) -> Progress:
    """A display that shows only on a terminal, and leaves no trace."""
    errors = console(stderr=True)
    return Progress(
        *columns,
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
        redirect_stdout=False,
    )


def command(run: Callable[..., None], *, spinner: bool = True) -> Callable[..., None]:
    """Make ``run`` a command. Without ``spinner`` it shows its own progress."""

    @wraps(run)
    def guarded(**options: object) -> None:
        errors = console(stderr=True)
        working = progress(SpinnerColumn(), TextColumn("Working"), TimeElapsedColumn())
        working.add_task("")
        with collect_notes() as notes:
            try:
                with working if spinner else nullcontext():
                    run(**options)
            except (InputError, OSError) as error:
                notes.clear()
                _tell(errors, "Error: ", "bold red", error)
                raise typer.Exit(1) from error
            finally:
                for note in notes:
                    _tell(errors, "Note: ", "yellow", note)

    return guarded


def _tell(errors: Console, heading: str, style: str, message: object) -> None:
    from ensokit.core.text import printable  # brings pandas, which --help does without

    errors.print(Text.assemble((heading, style), printable(message)))
