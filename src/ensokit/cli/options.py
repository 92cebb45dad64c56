"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class FigureFormat(StrEnum):
    png = "png"
    pdf = "pdf"
    svg = "svg"


_OUTPUT = "Output"
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Write tables, arrays and figures here.", rich_help_panel=_OUTPUT),
]
Format = Annotated[FigureFormat, Option("--format", help="Figure format.", rich_help_panel=_OUTPUT)]
Figures = Annotated[bool, Option(help="Draw figures with --out.", rich_help_panel=_OUTPUT)]
Obs = Annotated[
    str | None,
    Option(metavar="FILE|NAME", help="Observations. By default, the best data at hand."),
]
Variable = Annotated[
    str | None, Option(metavar="NAME", help="The variable or column, if the file holds several.")
]
ObsVariable = Annotated[
    str | None, Option(metavar="NAME", help="The variable or column of the observations.")
]
Period = Annotated[str | None, Option(metavar="A:B", help="Months to use, as 1982-01:2019-06.")]
Issues = Annotated[str | None, Option(metavar="A:B", help="Issue months, as 2013-08:2025-04.")]
Leads = Annotated[
    str | None, Option(metavar="A-B,...", help="Leads, as 1-2,3-5,6-8; 0 is the issue month.")
]
Seed = Annotated[int, Option(min=0, help="Seed of the random numbers.")]
LeadConvention = Annotated[
    str | None,
    Option(metavar="zero|half|one", help="The lead that the file gives to the issue month."),
]


def by_name(specs: list[str]) -> dict[str, list[str]]:
    """Inputs given as ``NAME=FILE`` or ``FILE``, grouped by name; a bare file names itself."""
    stems = [Path(spec).stem for spec in specs]
    named: dict[str, list[str]] = {}
    for spec, stem in zip(specs, stems, strict=True):
        name, _, file = spec.partition("=")
        if not (name and file) or Path(spec).exists():
            name, file = stem if stems.count(stem) == 1 else spec, spec
        named.setdefault(name, []).append(file)
    return named
