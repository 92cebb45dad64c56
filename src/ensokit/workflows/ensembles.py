"""The ensembles that join ensokit's own forecast: those that are added, and the stored NMME."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import cast

import xarray as xr

from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, collect_notes, note, reading
from ensokit.core.options import ObsOptions, ReadOptions, file_options
from ensokit.ensembles.members import as_ensemble, ensemble_mean
from ensokit.forecasting.models.consolidated import PLUME, STATISTICAL, Consolidated
from ensokit.forecasting.protocol import Model
from ensokit.io.declarations import read_each, refuse_options
from ensokit.store.stored import available
from ensokit.workflows import inputs
from ensokit.workflows.forecast_data import ForecastData
from ensokit.workflows.inputs import Inputs

NMME = "nmme"


class AddOptions(ObsOptions, total=False):
    """What the observations do not say, and then what an added ensemble does not."""

    variable: str | None
    averaging: int | None
    quantity: str | None
    units: str | None
    missing: float | None
    lead_convention: str | None


def added_ensembles(
    add: "Inputs | None", wanted: Sequence[Model], options: Mapping[str, object]
) -> dict[str, xr.Dataset]:
    """The models' means in each ensemble of ``add``, by its name."""
    read = file_options(options)
    named = {} if add is None else inputs.by_name([add])
    if not named:
        refuse_options(read, list(read), "they are for an ensemble that is given with `add=`")
        return {}
    if not any(isinstance(one, Consolidated) and one == Consolidated() for one in wanted):
        raise InputError("only the model consolidated takes `add=`; choose it, or leave that out")
    for name in named.keys() & {PLUME, STATISTICAL, *Consolidated.accepts}:
        raise InputError(f"the name {name} is taken; give the ensemble another, as NAME=FILE")

    def means(name: str, own: ReadOptions) -> xr.Dataset:
        return _means(name, inputs.ensemble(*named[name], **own))

    return dict(zip(named, read_each(means, list(named), read), strict=True))


def of_observations(options: AddOptions) -> ObsOptions:
    """The options that concern the observations."""
    return cast(ObsOptions, {k: v for k, v in options.items() if k in ObsOptions.__annotations__})


def identity(ensembles: Mapping[str, xr.Dataset]) -> str:
    """Text that changes with any value or label of the ensembles, for the key of a cache."""
    return hashlib.sha256(
        repr([(k, v.to_dict()) for k, v in ensembles.items()]).encode()
    ).hexdigest()


def left_out_sources(without: str | Sequence[str] | None) -> tuple[str, ...]:
    """The names in ``without``, which must be of sources that join unasked."""
    names = [without] if isinstance(without, str) else without or []
    names = sorted({name.lower() for name in names})
    if not set(names) <= {PLUME, NMME}:
        raise InputError(f"`without=` takes {PLUME} or {NMME}, which join without being asked")
    return tuple(names)


def with_ensembles(
    data: ForecastData,
    ensembles: Mapping[str, xr.Dataset],
    without: Sequence[str] = (),
    *,
    is_stored: bool,
) -> ForecastData:
    """The data with the ``ensembles`` among their inputs. Stored Niño 3.4 also gets NMME."""
    index = describe(data.observed[data.target]).index
    found = dict(data.inputs)
    is_wanted = is_stored and NMME not in (*without, *ensembles)
    if is_wanted and index and index.region == "nino34" and NMME in available():
        with collect_notes():  # they were given when it was stored
            found[NMME] = _means(NMME, inputs.ensemble(NMME))
    kept = {name: values for name, values in found.items() if name not in without}
    return data._replace(inputs=kept | dict(ensembles))


def _means(name: str, ensemble: xr.Dataset) -> xr.Dataset:
    """Only the models' means are calibrated, and they are quick to cut at each issue."""
    with reading(name):
        ensemble = as_ensemble(ensemble)
        if ensemble["lead"].min() < 0 and describe(ensemble).averaging != 3:
            note(f"{name} has months before its start, which are left out; check its leads.")
        means = ensemble_mean(ensemble).drop_attrs().to_dataset(name="mean")
    return labelled(means.assign_attrs(ensemble.attrs), describe(ensemble))
