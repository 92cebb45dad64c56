"""Load data by name: from the store, else from the built-in record."""

from collections.abc import Mapping, Sequence

import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, collect_notes, note, reading
from ensokit.core.indices import INDICES
from ensokit.core.joining import join
from ensokit.core.watching import watched
from ensokit.indices.anomalies import oni, seasonal_mean
from ensokit.io.agencies.iri_json import note_redrawn
from ensokit.io.choice import choose, choose_name
from ensokit.store import builtin, manifest, vintages
from ensokit.store.cache import cached
from ensokit.store.decode import contents
from ensokit.store.manifest import Entry
from ensokit.store.sources import CHOICES, SOURCES, choices

NAMES = tuple(dict.fromkeys([*CHOICES, *SOURCES]))
OUTCOMES = tuple(name for name, source in SOURCES.items() if source.outcome)


def available() -> list[str]:
    """The names that `load` can give."""
    entries = vintages.at_hand()
    return [name for name in NAMES if vintages.candidates(name, entries)]


@watched
def load(
    name: str, *, vintage: str | None = None, variable: str | None = None
) -> xr.DataArray | xr.Dataset:
    """A data set from the store, or else from the built-in record.

    A record of observations always comes from one file, and a forecast has each issue as it was
    issued. The network is not used.

    Parameters
    ----------
    name
        Such as ``nino34``, ``oni``, ``roni``, ``wwv``, ``cpc``, ``iri``, ``plume`` or ``nmme``.

    vintage
        A version (``ERSSTv5``), last month (``2026-05``) or checksum; or a day (``2026-08-15``),
        for your store as it then stood, without the built-in record. By default, the current one.
    variable
        Another series of the same file.

    Returns
    -------
    A series on ``time``; a Dataset of several, on ``time`` or ``week``; a forecast on ``issue``
    and ``lead``; a grid; or values on ``(time, place)``. Sea temperatures are in °C.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> round(sst.sel(time="1997-12").item())
    29
    >>> ek.load("oras5", variable="wwv").dims
    ('time',)
    """
    data, main = load_file(name, vintage)
    with reading(name):
        if variable is None and {"lat", "place"} & set(data.dims):
            return next(iter(data.values()))
        if variable is None and main is None:
            return data
        if "time" in data.dims and "lat" not in data.dims:
            return choose(data.values(), variable or main)
        return data[choose_name(map(str, data), variable)]


def load_file(name: str, vintage: str | None = None) -> tuple[xr.Dataset, str | None]:
    """Everything that `load` chooses from, and the name of its main series if it has one."""
    if name not in NAMES:
        raise InputError(f"no data set is called {name}; at hand are {', '.join(available())}")
    entries = vintages.named(name, vintage)
    used = vintages.in_use(name, entries)
    if name in CHOICES and used and used[0].is_built_in:
        for excerpt in vintages.in_use(name, [one for one in entries if not one.is_built_in]):
            note(f"The stored {name} is only an excerpt ({excerpt.name}), so it was not used.")
    if not used:
        if (computed := _from_stored_months(name, vintage)) is not None:
            return computed.to_dataset(name=name), name

        raise _absent(name, vintage)
    entry, source = used[0], SOURCES[used[0].dataset]
    if source.kind == "forecast":
        return issued(entries), None
    if source.name == "nmme_ccsr":
        return cached(source.name, used, lambda: _nmme(used)), None
    if len(used) > 1:
        return revised_grid(used).to_dataset(), None
    data = record(entry)
    if _monthly_index(source.name):
        for tenths in vintages.candidates(f"{name}_tenths", vintages.at_hand(vintage)):
            if tenths.is_built_in != entry.is_built_in:
                continue
            data[name] = vintages.with_ties_settled(data[name], record(tenths)[name])
    return data, source.variable


def record(entry: Entry) -> xr.Dataset:
    """One stored file, labelled with its origin."""
    if entry.is_built_in:
        data = builtin.contents(entry.dataset)
    else:
        data = contents(SOURCES[entry.dataset], entry.sha256, lambda: manifest.original(entry))
    if "time" not in data.dims:
        return labelled(data, source=entry.name).assign_attrs(vintage=entry.vintage)
    for name, series in data.items():
        dataset = entry.version or describe(series).dataset
        data[name] = labelled(series, source=entry.name, dataset=dataset)
        data[name].attrs["vintage"] = entry.vintage
    return data


def is_built_in(data: xr.DataArray) -> bool:
    """Whether a record that `load` gave is of the built-in record."""
    return describe(data).source in [entry.name for entry in builtin.entries()]


def revised_grid(entries: Sequence[Entry]) -> xr.DataArray:
    """A stored grid, with the months that were added to it or revised afterwards."""
    from ensokit.io.netcdf.grids import open_revised_grid

    grid = open_revised_grid(*map(manifest.original, entries))
    return labelled(grid, source=entries[0].name).assign_attrs(vintage=entries[0].vintage)


def issued(entries: Sequence[Entry]) -> xr.Dataset:
    """One forecast from the files of one data set, with each issue as it was issued."""
    supplies = vintages.as_issued(entries)
    if all(entry.is_built_in for entry in supplies):
        return _joined(supplies)
    return cached(entries[0].dataset, entries, lambda: _joined(supplies))


def _joined(supplies: Mapping[Entry, Ints]) -> xr.Dataset:
    used = list(supplies)
    with collect_notes() as repairs:
        parts = [record(entry).sel(issue=months.stamps(supplies[entry])) for entry in used]
    if repairs:
        command = f"ensokit data list {used[0].dataset}"
        note(f"`{command}` shows what was repaired or dropped in that archive.")
    for part in parts:
        note_redrawn([part])
    # The earliest part says what type each model is.
    whole = join(sorted(parts, key=lambda part: part["issue"].values[0]))
    if "model" in whole.dims:
        whole = whole.dropna("model", how="all")
    whole.attrs.pop("vintage", None)
    names = list(dict.fromkeys(entry.name for entry in used))
    return labelled(whole, source=", ".join(names[:3]) + (" and others" if names[3:] else ""))


def _nmme(years: Sequence[Entry]) -> xr.Dataset:
    """The stored years of every model as one ensemble; of two copies of a start, the first seen."""
    from ensokit.io.agencies.nmme import models_apart
    from ensokit.io.ensembles import read_ensemble

    parts = [models_apart(record(entry)) for entry in reversed(years)]
    whole = labelled(read_ensemble(*parts), source="NMME, CCSR")
    whole.attrs.pop("vintage", None)
    return whole


def _from_stored_months(name: str, vintage: str | None) -> xr.DataArray | None:
    """ONI or RONI from the user's own record of its months, if there is one."""
    monthly_index = _monthly_index(name)
    if monthly_index is None or not (vintage is None or vintages.is_day(vintage)):
        return None
    used = vintages.in_use(monthly_index, vintages.at_hand(vintage))
    if not vintages.is_whole(used):
        return None
    data, main = load_file(monthly_index, vintage)
    monthly = choose(data.values(), main)
    return oni(monthly) if name == "oni" else seasonal_mean(monthly)


def _absent(name: str, vintage: str | None) -> InputError:
    source = SOURCES[choices(name)[0]]
    remedy = f"`ensokit data import FILE --as {source.name}`"
    if source.urls or source.archives or source.large:
        update = f"ensokit data update {name}" if source.large else "ensokit data update"
        remedy = f"`{update}`, or {remedy}"
    store = f"the store of {vintage}" if vintage else "the store"
    return InputError(f"{name} is not in {store}; run {remedy}")


def _monthly_index(name: str) -> str | None:
    return INDICES[name].monthly if name in INDICES else None
