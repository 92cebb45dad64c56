"""``ensokit data``: what the store holds, and the ways to change it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from ensokit.cli.terminal import Command, Group, command, progress_bar

app = Typer(
    cls=Group, no_args_is_help=True, help="List, download or import observations and forecasts."
)


def list_data(
    name: Annotated[str | None, Argument(help="Show this data set's vintages.")] = None,
) -> None:
    """Show each data set's coverage, version, age and gaps."""
    from ensokit.cli.output import say, show
    from ensokit.store.manifest import home
    from ensokit.workflows.data import run_data_list

    result = run_data_list(name)
    table = result.to_pandas()
    say(f"Store: {home()}")
    if name is not None:
        show(table, f"Use one as {name}@VINTAGE, or ek.load({name!r}, vintage=...).")
        say(f"\n{result.summary()}".rstrip())
        return
    table["title"] = table["title"].where(table["files"] > 0, table["title"] + " (built in)")
    caption = "Age is the months since the last value or issue."
    show(table.drop(columns=["source", "credit", "terms", "remarks"]), caption)
    if not table["files"].any():
        say("\nThese are all built in. `ensokit data update` brings newer data.")


def import_data(
    paths: Annotated[list[Path], Argument(metavar="FILE...", help="Files or folders.")],
    as_: Annotated[
        str | None, Option("--as", metavar="NAME", help="Their data set, if they do not show it.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Use them in place of the stored copies, which are kept.")
    ] = False,
) -> None:
    """Store agency files, recognised by their headings."""
    from ensokit.cli.output import say
    from ensokit.workflows.data import run_data_import

    say(run_data_import(*paths, as_=as_, replace=replace).summary())


def withdraw_data(
    file: Annotated[str, Argument(metavar="NAME@VINTAGE|FILE", help="The file to stop using.")],
) -> None:
    """Stop using a stored file. It is kept."""
    from ensokit.cli.output import say
    from ensokit.workflows.data import run_data_withdraw

    say(run_data_withdraw(file).summary())


def update_data(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME...]", help="Only these data sets.")
    ] = None,
    grid: Annotated[
        bool, Option("--grid", help="The ERSST grid too, if data sets are named.")
    ] = False,
    nmme: Annotated[bool, Option("--nmme", help="Also NMME hindcasts (slow).")] = False,
    timeout: Annotated[float, Option(min=0.1, help="Seconds to wait for a reply.")] = 20,
) -> None:
    """Download what is new, and mend what is damaged. Exits with status 1 if any source failed."""
    if not refresh(*names or [], grid=grid, nmme=nmme, timeout=timeout):
        raise Exit(1)


def refresh(*names: str, grid: bool = False, nmme: bool = False, timeout: float = 20) -> bool:
    """Update the store behind a progress bar and say what changed; False if any source failed."""

    from ensokit.cli.output import say
    from ensokit.workflows.data import run_data_update

    with progress_bar("Downloading", show_count=True) as progress:
        result = run_data_update(*names, grid=grid, nmme=nmme, timeout=timeout, progress=progress)
    say(result.summary())
    return not result.lines("failures")


app.command("list", cls=Command)(command(list_data))
app.command("update", cls=Command)(command(update_data, spinner=False))
app.command("import", cls=Command)(command(import_data))
app.command("withdraw", cls=Command)(command(withdraw_data))
