"""What commands print and write."""

import json
from collections.abc import Callable, Mapping

import pandas as pd
from rich import box
from rich.table import Table
from rich.text import Text

from ensokit.cli.folder import staging
from ensokit.cli.options import Output
from ensokit.cli.terminal import console, with_options
from ensokit.core.result import AnyResult, Result
from ensokit.core.saving import write_netcdf
from ensokit.core.text import printable, to_csv, with_month_labels

MOST_ROWS = 60


def present(
    result: AnyResult,
    output: Output,
    *,
    display: Callable[[AnyResult], None],
    figures: Callable[[AnyResult], Mapping[str, object]],
) -> None:
    """Print a result, by ``display`` or as JSON, and write its files if a folder was given.

    ``figures`` is called only then, and returns a figure, or any of its axes, for each name.
    """
    if output.json:
        whole = result.to_dict()
        whole["notes"] = [with_options(note) for note in whole["notes"]]
        console().out(json.dumps(whole, indent=1, allow_nan=False), highlight=False)
    else:
        display(result)
    if output.out is None:
        return
    with staging(output.out, output.command, output.inputs) as folder:
        for name, table in result.tables().items():
            text = to_csv(table)
            # Excel takes a file for UTF-8 only if it starts with a byte order mark.
            (folder / f"{name}.csv").write_text(text, "ascii" if text.isascii() else "utf-8-sig")
        for name, array in result.arrays().items():
            if isinstance(array, Result):
                array.to_netcdf(folder / f"{name}.nc")
            else:
                array = array.drop_encoding().assign_attrs(Conventions="CF-1.10")
                write_netcdf(array, folder / f"{name}.nc")
        if output.figures:
            from ensokit.plot.style import save

            for name, figure in figures(result).items():
                save(figure, folder / f"{name}.{output.format}")
        count = len(list(folder.iterdir()))
    if not output.json:
        say(f"\nWrote {count} files to {output.out}")


def say(text: str = "") -> None:
    """Print plain text."""
    console().print(Text(printable(with_options(text))))


def show(table: pd.DataFrame, title: str = "", *, decimals: int = 3) -> None:
    """Print a table for reading: rounded, and cut off after `MOST_ROWS` rows."""

    def cell(value: object) -> Text:
        if isinstance(value, float):
            return Text("" if pd.isna(value) else f"{value:z.{decimals}f}")
        return Text(printable(value))

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, column in table.items():
        numeric = column.dtype.kind in "fiu"
        grid.add_column(cell(name), justify="right" if numeric else "left", overflow="fold")
    for row in with_month_labels(table.head(MOST_ROWS)).itertuples(index=False):
        grid.add_row(*map(cell, row))
    say(f"\n{title}" if title else "")
    console().print(grid, soft_wrap=False)
    if len(table) > MOST_ROWS:
        say(f"... and {len(table) - MOST_ROWS} more rows; --out DIR writes them all")
