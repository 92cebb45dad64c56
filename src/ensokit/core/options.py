"""What a user can say about a file that does not say it itself."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypedDict, cast

from ensokit.core.errors import PARAMETER, InputError


class ReadOptions(TypedDict, total=False):
    """The keywords that every reader takes. None is the same as leaving one out."""

    variable: str | None  # the column, variable, sheet or place to take
    index: str | None  # a key of the table of indices, or one of its names
    averaging: int | None  # 1 for months, 3 for seasons
    quantity: str | None  # absolute, anomaly or standardised
    units: str | None
    missing: float | None  # the number that stands for a missing value
    day_first: bool | None  # whether 01/02/2016 is in February
    decimal: str | None  # the decimal mark, a point or a comma
    where: Mapping[str, object] | None  # the rows to take, as {"Period": "YEAR"}
    columns: Mapping[str, str] | None  # a heading for each role, as {"issue": "origin"}
    lead_convention: str | None  # zero, half or one


class ObsOptions(TypedDict, total=False):
    """The same, of the observations, where a function reads other files too."""

    obs_variable: str | None
    obs_index: str | None
    obs_averaging: int | None
    obs_quantity: str | None
    obs_units: str | None
    obs_missing: float | None
    obs_day_first: bool | None
    obs_decimal: str | None
    obs_where: Mapping[str, object] | None
    obs_columns: Mapping[str, str] | None


class InputOptions(ReadOptions, ObsOptions):
    """The keywords of a function that reads observations and other files."""


def file_options(options: Mapping[str, object]) -> ReadOptions:
    """The options that were given and do not concern the observations."""
    for name in options:
        if name not in InputOptions.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    given = {name: value for name, value in options.items() if value is not None}
    return cast(ReadOptions, {k: v for k, v in given.items() if k in ReadOptions.__annotations__})


@contextmanager
def observation_options(options: Mapping[str, object]) -> Iterator[ReadOptions]:
    """The options for reading the observations. A refusal in the block names them with ``obs_``."""
    names = ObsOptions.__annotations__
    try:
        yield file_options({k.removeprefix("obs_"): v for k, v in options.items() if k in names})
    except InputError as error:
        error.problem = PARAMETER.sub(
            lambda found: f"`obs_{found[0][1:]}" if f"obs_{found['name']}" in names else found[0],
            error.problem,
        )
        raise
