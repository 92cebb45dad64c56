"""Options that several commands share."""

import os
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from ensokit.core.options import ObsOptions, ReadOptions

Obs = Annotated[
    str | None,
    Option(metavar="FILE|NAME", help="Observations. By default, the best data at hand."),
]
Period = Annotated[str | None, Option(metavar="A:B", help="Months to use, as 1982-01:2019-06.")]
Issues = Annotated[str | None, Option(metavar="A:B", help="Issue months, as 2013-08:2025-04.")]
Leads = Annotated[
    str | None, Option(metavar="A-B,...", help="Leads, as 1-2,3-5,6-8; 0 is the issue month.")
]
AnyIndex = Annotated[
    bool, Option("--any-index", help="Also score forecasts of another index than the observed one.")
]
Seed = Annotated[int, Option(min=0, help="Seed of the random numbers.")]


class FigureFormat(StrEnum):
    png = "png"
    pdf = "pdf"
    svg = "svg"


@dataclass(frozen=True)
class Output:
    """Where and how a command gives its result."""

    out: Path | None
    format: FigureFormat
    figures: bool
    json: bool
    command: str
    inputs: list[Path]


def _option(kind: Any, default: object, panel: str, *names: str, **settings: Any) -> Any:
    return Annotated[kind, Option(*names, rich_help_panel=panel, **settings)], default


def _reading(prefix: str, panel: str) -> dict[str, Any]:
    described = {
        "variable": (str, "NAME", "The column, variable or sheet, if there are several."),
        "index": (str, "NAME", "The index, as nino34, oni or roni."),
        "averaging": (int, "1|3", "Months in each value."),
        "quantity": (str, "KIND", "absolute, anomaly or standardised."),
        "units": (str, "UNITS", "As degC, K, degF or mm."),
        "missing": (float, "NUMBER", "The code for a missing value."),
        "day_first": (bool, None, "Whether 01/02/2016 is in February."),
        "decimal": (str, ".|,", "The decimal mark, if 2,284 could be either number."),
        "where": (list[str], "COLUMN=VALUE", "Take only these rows. It can be repeated."),
        "columns": (str, "ROLE=NAME", "What columns hold, as time=Mes,value=X."),
    }
    return {
        prefix + name: _option(kind | None, None, panel, metavar=metavar, help=text)
        for name, (kind, metavar, text) in described.items()
    }


_UNSTATED = "If the files do not say"
_LEAD_HELP = "The file's lead of the issue month: zero, half or one."
_JSON_HELP = "Print the result as one JSON object."
# A command's parameter of one of these types stands for all of these options.
GROUPS: dict[object, dict[str, Any]] = {
    Output: {
        "out": _option(
            Path | None, None, "Output", metavar="DIR", help="Write tables, arrays and figures."
        ),
        "format": _option(FigureFormat, FigureFormat.png, "Output", help="Figure format."),
        "figures": _option(bool, True, "Output", help="Draw figures with --out."),
        "json": _option(bool, False, "Output", "--json", help=_JSON_HELP),
    },
    ReadOptions: {
        **_reading("", _UNSTATED),
        "lead_convention": _option(str | None, None, _UNSTATED, metavar="NAME", help=_LEAD_HELP),
    },
    ObsOptions: _reading("obs_", "If the observations do not say"),
}


def members(group: Any) -> dict[str, Any]:
    """The annotation and default of each option that a parameter's type stands for, if any.

    A command's own options are the fields of a dataclass, which it passes to its workflow whole.
    """
    known = next((options for kind, options in GROUPS.items() if kind is group), None)
    if known is None and is_dataclass(group):
        return {field.name: (field.type, field.default) for field in fields(group)}
    return known or {}


def grouped(group: Any, given: dict[str, Any], command: str) -> object:
    """The value of a group's parameter, from the options on the command line."""
    values = {name: given[name] for name in members(group)}
    if group is Output:
        return Output(**values, command=command, inputs=named_files(given))
    if isinstance(group, type) and is_dataclass(group):
        return group(**values)
    return {name: _parsed(name, value) for name, value in values.items() if value not in (None, [])}


def _parsed(name: str, value: Any) -> object:
    if name.endswith("columns"):
        return _roles(value)
    return _conditions(value) if name.endswith("where") else value


def named_files(given: dict[str, Any]) -> list[Path]:
    """The files that a command's arguments name, as FILE, NAME=FILE or module:object."""
    files = []
    for name, value in given.items():
        for argument in value if isinstance(value, list | tuple) else [value]:
            if name != "out" and isinstance(argument, str | Path):
                text = str(argument)
                files += [text, text.partition("=")[2], text.rpartition(":")[0]]
    return [Path(file) for file in files if os.path.isfile(file)]  # noqa: PTH113, never raises


def _roles(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(heading for _, _, heading in pairs):
        raise BadParameter(f"{text!r}: name columns as ROLE=HEADING, such as issue=origin")
    return {role.strip(): heading.strip() for role, _, heading in pairs}


def _conditions(texts: list[str]) -> dict[str, list[str]]:
    """The values that are wanted in each column."""
    wanted: dict[str, list[str]] = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not equals:
            raise BadParameter(f"{text!r}: choose rows as COLUMN=VALUE, such as Item=Maize")
        wanted.setdefault(column.strip(), []).append(value.strip())
    return wanted
