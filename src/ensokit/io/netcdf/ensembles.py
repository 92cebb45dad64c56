"""Forecasts of an index in NetCDF or Zarr: a centre's hindcasts, and ensokit's own files."""

import re

import xarray as xr

from ensokit.core.description import Description, describe, labelled, monthly_unless_stated
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import PER_ISSUE, VARIABLES, as_forecast
from ensokit.core.joining import MAX_VALUES
from ensokit.core.options import ReadOptions
from ensokit.ensembles.faults import without_faults
from ensokit.ensembles.members import AXES, could_be_sst, without_padding
from ensokit.indices.sst import is_sst_grid
from ensokit.io.choice import choose_name
from ensokit.io.declarations import TABLE_OPTIONS, declared, refuse_options, with_declarations
from ensokit.io.labels import described
from ensokit.io.netcdf.axes import CPC_FILE, forecast_axes, is_saved_forecast

_STATED = "index", "averaging", "units", "base_period"
_USUAL = ("nino34", "sst", "ssta", "tos", "fcst")
_STANDARD_UNITS = r"1|sd|std|sigma|σ|standard.deviations?|unitless|dimensionless"


def netcdf_forecast(
    opened: xr.Dataset, source: str, options: ReadOptions, *, of_sst: bool = False
) -> xr.Dataset:
    """The forecast in an opened file; ``of_sst`` declares one that does not say what it holds."""
    refuse_options(options, TABLE_OPTIONS, "this is not a table")
    result = opened.attrs.get("ensokit_result")
    if result and not is_saved_forecast(opened):
        raise InputError(f"this is a saved result; open it with ek.{result}.from_netcdf")
    if any(values.size > MAX_VALUES for values in opened.data_vars.values()):
        raise InputError(f"it has more than the limit of {MAX_VALUES:,} values")
    data = _chosen(forecast_axes(opened, options.get("lead_convention")), options.get("variable"))
    if is_saved_forecast(opened):
        per_issue = {
            name: data[name].broadcast_like(data["issue"]).variable
            for name in PER_ISSUE
            if name in data.coords
        }
        saved = as_forecast(data.assign_coords(per_issue).compute().drop_encoding())
        return declared(labelled(saved, source=source), options)

    data = data.squeeze([dim for dim, size in data.sizes.items() if size == 1 and dim not in AXES])
    main = next(iter(data.values()))
    other = [str(dim) for dim in data.dims if dim not in (*AXES, "category")]
    if other:
        raise InputError(
            f"{main.name} also runs along {', '.join(other)}; select one value of each, "
            "or reduce a grid to an index with `ensokit index`"
        )
    description = _description(main, data)
    forecast = _in_standard_form(data.compute().drop_attrs(), source)
    forecast = labelled(forecast, description, index=description.index, source=source)
    forecast = with_declarations(forecast, options)
    # The centres' layouts are of monthly means.
    forecast = monthly_unless_stated(forecast)
    is_sst = of_sst or describe(forecast).index or is_sst_grid(main)
    if is_sst and could_be_sst(forecast) and set(forecast) <= {"members", "mean"}:
        forecast = without_faults(forecast)
    return declared(without_padding(forecast), {"quantity": options.get("quantity")})


def _chosen(data: xr.Dataset, variable: str | None) -> xr.Dataset:
    """The variable that is asked for, else those of a standard forecast, else the likely one."""
    found = [
        str(name)
        for name, values in data.data_vars.items()
        if {"issue", "lead"} <= set(values.dims) and values.dtype.kind in "iuf"
    ]
    if variable is None and set(VARIABLES) & set(found):
        usable = {*found, "sd"} if "mean" in found else set(found)  # an sd may be one number
        return data[[name for name in data if name in usable & {*VARIABLES, "n_models"}]]
    if not found:
        raise InputError("this is not a forecast: no variable runs along issue and lead")
    name = choose_name(found, variable, _USUAL)
    if variable is None and len(found) > 1:
        note(f"The ensemble is {name}; `variable=` picks another of {', '.join(found)}.")
    return data[[name]]


def _description(values: xr.DataArray, file: xr.Dataset) -> Description:
    """What a variable's name and attributes say."""
    attrs = file.attrs | values.attrs
    title = str(values.attrs.get("long_name", ""))
    heading = "value" if values.name in ("fcst", *VARIABLES) else str(values.name)
    said = described(heading, title).attrs() | {"provenance": "hindcast"}
    said |= {key: attrs[key] for key in _STATED if key in attrs}
    units = str(said.get("units", "")).strip()
    if units.lower() in ("", "none", "unknown"):
        said.pop("units", None)
    in_words = re.search("standardi[sz]ed|normali[sz]ed|z.?score", f"{values.name} {title}", re.I)
    if in_words or re.fullmatch(_STANDARD_UNITS, units, re.I):
        said |= {"quantity": "standardised", "units": "1"}
    return describe(xr.Dataset(attrs=said))


def _in_standard_form(data: xr.Dataset, source: str) -> xr.Dataset:
    data = data.reset_coords(drop=True)
    if set(data) == {"mean", "members"}:  # the mean would keep the faults that the members lose
        data = data[["members"]]
    named = CPC_FILE.fullmatch(source)
    if named and "model" not in data.dims:
        data = data.expand_dims(model=[named["model"]])
    if "model" in data.dims:
        data = data.assign_coords(model=data["model"].values.astype(str))
        if not data.indexes["model"].is_unique:
            raise InputError("two models have the same name; rename one")
    return as_forecast(data if len(data) > 1 else next(iter(data.values())))
