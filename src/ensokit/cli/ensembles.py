"""The inputs that ``diagnose`` and ``correct`` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli.options import by_name

if TYPE_CHECKING:
    import xarray as xr

Ensembles = Annotated[
    list[str],
    Argument(
        metavar="ENSEMBLE...",
        help="Hindcasts: files, stored names, or NAME=FILE to say which model a file belongs to.",
    ),
]
ClimatologyBreak = Annotated[
    str,
    Option(
        metavar="MONTH|known|none",
        help="First issue of a second climatology; known is 1999-01 for CFSv2, CCSM4 and CESM1.",
    ),
]
AnyIndex = Annotated[
    bool, Option("--any-index", help="Allow observations of another index than the model's.")
]


def hindcasts(specs: list[str], variable: str | None, lead_convention: str | None) -> "xr.Dataset":
    """One ensemble from a command's arguments."""
    from ensokit.data import inputs
    from ensokit.data.readers.ensembles import combine

    if all(Path(spec).exists() for spec in specs):
        return inputs.ensemble(*specs, variable=variable, lead_convention=lead_convention)
    parts = []
    for name, files in by_name(specs).items():
        for file in files:
            part = inputs.ensemble(file, variable=variable, lead_convention=lead_convention)
            if "model" not in part.dims:
                part = part.expand_dims("model")
            parts.append(part.assign_coords(model=[name]) if part.sizes["model"] == 1 else part)
    return combine(parts)


def observations(
    model: "xr.Dataset | xr.DataArray", spec: str | None, variable: str | None, any_index: bool
) -> "xr.DataArray":
    """The observations asked for, or else the best at hand for this model's averaging."""
    from ensokit.core.errors import note
    from ensokit.core.series import index_name
    from ensokit.data import inputs

    if spec is None and variable is None and model.attrs.get("averaging") == 3:
        return inputs.seasonal_index("oni")
    series = inputs.series(spec, variable)
    if any_index:
        note(f"The model is set against {index_name(series)} on request, whatever its own index.")
        series = series.rename(index_name(series))
        series.attrs.pop("index", None)
    return series


def break_month(option: str) -> str | None:
    return None if option.lower() == "none" else option
