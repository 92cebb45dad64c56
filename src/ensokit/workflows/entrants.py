"""A benchmark's entrants by name: forecasts, and models."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias, Unpack

import pandas as pd
import xarray as xr

from ensokit.core.errors import InputError
from ensokit.core.options import ReadOptions
from ensokit.core.result import Result
from ensokit.forecasting.choice import (
    ModelLike,
    as_model,
    model_name,
    object_name,
    running,
)
from ensokit.forecasting.protocol import Model
from ensokit.io.declarations import refuse_options
from ensokit.workflows import inputs
from ensokit.workflows.inputs import Input, Inputs

Entrant: TypeAlias = "Input | ModelLike"
Entrants: TypeAlias = "Entrant | Mapping[str, Entrant]"


def named_entrants(
    entrants: Iterable[Entrants], built_in: Mapping[str, Model], **options: Unpack[ReadOptions]
) -> tuple[dict[str, xr.Dataset | Model], dict[str, str]]:
    """Forecasts and models by name, and the place of each model that was named as code.

    Forecasts under one name are joined.
    """
    found: list[tuple[str, xr.Dataset | Model]] = []
    forecasts: list[Inputs] = []
    code = {}
    for name, entrant in inputs.each_named(entrants):
        is_text = isinstance(entrant, str)
        if is_text and (own := object_name(entrant)):
            found.append((name or own, as_model(entrant)))
            code[name or own] = entrant
        elif is_text and entrant in built_in and not Path(entrant).is_file():
            found.append((name or entrant, built_in[entrant]))
        elif isinstance(
            entrant, str | PathLike | xr.Dataset | xr.DataArray | pd.DataFrame | Result
        ):
            forecasts.append({name: entrant} if name else entrant)
        else:
            with running(name or model_name(entrant)):
                found.append((name or model_name(entrant), as_model(entrant)))
    if forecasts:
        found += inputs.forecasts(forecasts, **options).items()
    else:
        refuse_options(options, list(options), "no entrant is a forecast")
    if len(dict(found)) < len(found):
        raise InputError("two entrants have one name; name each, as NAME=ENTRANT")
    return dict(found), code
