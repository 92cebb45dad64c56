"""Forecasts in tables: probabilities, Gaussians, point forecasts, members, or a plume."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Ints
from ensokit.core.categories import ENSO, STRENGTH
from ensokit.core.errors import InputError
from ensokit.core.leads import convert_leads
from ensokit.core.series import INDEX_NAMES, SEASONAL_INDEX
from ensokit.data.readers import iri_archive
from ensokit.data.readers.cells import key, parse_number, without_missing_codes
from ensokit.data.readers.dates import month_number
from ensokit.data.readers.forecast_rows import probability_forecast, value_forecast
from ensokit.data.readers.series_names import series_name
from ensokit.data.readers.tables import DATE, MONTH, YEAR, Table


def _dated(*stems: str) -> tuple[str, ...]:
    return tuple(s + end for s in stems for end in ("", "_date", "_time", "_month", "_season"))


_ISSUE_STEMS = ("issue", "issued", "init", "start", "initial", "initialization", "initialisation")
_ISSUE = (*_dated(*_ISSUE_STEMS), "forecast_reference_time", "init_lead", "issue_lead")
_TARGET = (*_dated("target", "valid", "verification"), "season", "seas")
_LEAD = ("lead", "lead_time", "leadtime", "lead_month", "lead_months", "forecastmonth")
_MEMBER = ("member", "ensemble_member", "ensemble", "number", "realization", "realisation")
_SD = ("sd", "std", "stdev", "std_dev", "stddev", "sigma", "standard_deviation", "spread")
_MEAN = ("mean", "ensemble_mean", "mu", "forecast", "prediction", "predicted", "value", "members")
_INDICES = ("nino34", "oni", "roni", "rnino34")
_CPC_STRENGTHS = (
    "le_m2_0", "m2_0_m1_5", "m1_5_m1_0", "m1_0_m0_5", "neutral",
    "p0_5_1_0", "p1_0_1_5", "p1_5_2_0", "ge_p2_0",
)  # fmt: skip
_CATEGORIES = {name.replace("_", ""): name for name in (*ENSO.names, *STRENGTH.names)}
_PROVENANCES = ("issued", "past-only", "cross-validated", "hindcast", "unknown")


def is_forecast(table: Table) -> bool:
    cases = {*_ISSUE, *_LEAD, *(f"{stem}_year" for stem in _ISSUE_STEMS)} & {*table.keys}
    return bool(cases) or {*ENSO.names} <= {*map(_category, table.header)}


def table_forecast(
    table: Table, *, variable: str | None = None, lead_convention: str | None = None
) -> xr.Dataset:
    """The forecast in a table with a row a case, or a row an issue and a column a lead."""
    issue = _issues(table)
    rows = pd.DataFrame({"issue": issue})
    for name, headings in {"model": ("model", "model_name"), "member": _MEMBER}.items():
        if (column := table.find(*headings)) is not None:
            rows[name] = table.parse(column, _label)
    if (column := table.find("target_index", "index")) is not None and any(
        key(cell) in INDEX_NAMES for cell in table.text(column)[:1]
    ):
        rows["target_index"] = table.parse(column, key)
    attrs: dict[str, str | int] = {
        "provenance": table.constant("provenance", _PROVENANCES) or "unknown"
    }
    if averaging := table.constant("averaging", ("1", "3")):
        attrs["averaging"] = int(averaging)
    if leads := _lead_columns(table):
        return value_forecast(_from_wide(table, rows, leads, lead_convention, attrs), **attrs)
    rows["target"] = _targets(table, issue, lead_convention, attrs)
    if set(_CPC_STRENGTHS) <= set(table.keys):
        columns = zip(STRENGTH.names, map(table.keys.index, _CPC_STRENGTHS), strict=True)
        return iri_archive.official(rows.assign(**{n: table.numbers(c) for n, c in columns}))
    rows = _with_probabilities(table, rows)
    stated = "neutral" in rows
    rows = _with_values(table, rows, variable, attrs, needed=not stated)
    if stated:
        return probability_forecast(rows, **attrs)
    kind = table.find("type", "model_type")
    if kind is not None and "model" in rows and "dynamical" in map(key, set(table.text(kind))):
        return iri_archive.plume(rows.assign(model_type=table.text(kind)))
    return value_forecast(rows, **attrs)


def _label(cell: str) -> str:
    if not cell:
        raise InputError("'' is no name; fill in every row")
    return cell


def _issues(table: Table) -> Ints:
    for stem in _ISSUE_STEMS:
        year, month = table.find(f"{stem}_year"), table.find(f"{stem}_month")
        if year is not None and month is not None:
            return table.year_and_month(year, month)
    if (column := table.find(*_ISSUE)) is not None:
        return table.dates(column)
    raise InputError(
        "no column says when each forecast was made; name it issue, or issue_year and issue_month"
    )


def _targets(
    table: Table, issue: Ints, convention: str | None, attrs: dict[str, str | int]
) -> Ints:
    column, lead = table.find(*_TARGET), table.find(*_LEAD)
    if column is None and lead is None:
        column = table.find(*DATE)
    if column is not None:
        if table.has_seasons(column):
            attrs["averaging"] = 3
        if re.search(r"\d{4}|\D\d\d$", table.text(column)[0]):
            return table.dates(column)
        year = table.find("target_year", "valid_year", *(YEAR * (table.keys[column] in MONTH)))
        if year is not None:
            return table.year_and_month(year, column)
        return _next_such_months(issue, table.parse(column, month_number))
    if lead is None:
        raise InputError("no column says what each forecast is for; name it target, season or lead")
    return issue + convert_leads(table.numbers(lead), convention)


def _next_such_months(issue: Ints, month: Ints) -> Ints:
    """Targets named without a year: from the issue on, unless a table opens a season early."""
    lead = (month - months.calendar_month(issue)) % 12
    early = np.setdiff1d(issue[lead == 0], issue[lead == 10])
    return issue + np.where((lead == 11) & np.isin(issue, early), -1, lead)


def _lead_columns(table: Table) -> dict[int, float]:
    found = {}
    for column, heading in enumerate(table.header):
        with suppress(InputError):
            found[column] = parse_number(re.sub(r"^(lead|l)[ _]?", "", heading.lower()))
    leads = {column: lead for column, lead in found.items() if not np.isnan(lead)}
    return leads if len(leads) > 1 and table.find(*_TARGET, *_LEAD) is None else {}


def _from_wide(
    table: Table,
    rows: pd.DataFrame,
    leads: dict[int, float],
    convention: str | None,
    attrs: dict[str, str | int],
) -> pd.DataFrame:
    if "init_lead" in table.keys and convention is None:
        # XRO's workbook: a row is the last observed month, and column 0 is that observation.
        rows, convention = rows.assign(issue=rows["issue"] + 1), "one"
        leads = {column: lead for column, lead in leads.items() if lead > 0}
        attrs.update(averaging=1, provenance="issued", target_index=series_name(table.sheet))
    name = "members" if "member" in rows else "mean"
    whole = convert_leads(np.array(list(leads.values())), convention)
    long = pd.concat(
        rows.assign(target=rows["issue"] + lead, **{name: table.numbers(column)})
        for column, lead in zip(leads, whole, strict=True)
    )
    return long.assign(**{name: without_missing_codes(long[name].to_numpy())})


def _category(heading: str) -> str | None:
    words = {"p", "pr", "prob", "probability", "chance", "of", "enso", "pct", "percent"}
    return _CATEGORIES.get("".join(w for w in key(heading).split("_") if w not in words))


def _with_probabilities(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with a column a category, from such columns or from a row a category."""
    named = [(name, k) for k, heading in enumerate(table.header) if (name := _category(heading))]
    names = [name for name, _ in named]
    category, value = table.find("category", "phase"), table.find("probability", "prob", "chance")
    if names:
        rows = rows.assign(**{name: table.numbers(column) for name, column in named})
    elif category is not None and value is not None:
        labels = list(rows.columns)
        stated = table.parse(category, lambda cell: _category(cell) or cell)
        long = rows.assign(category=stated, value=table.numbers(value)).drop_duplicates()
        if (clash := long.duplicated([*labels, "category"])).any():
            raise InputError(f"{table.place(long.index[clash][0])} repeats a forecast; keep one")
        rows = long.pivot(index=labels, columns="category", values="value").reset_index()
        names = list(np.unique(stated))
    if names and sorted(names) not in (sorted(ENSO.names), sorted(STRENGTH.names)):
        raise InputError(
            f"the categories are {', '.join(names)}; give la_nina, neutral and el_nino once each, "
            "or all nine strengths"
        )
    return rows


def _with_values(
    table: Table,
    rows: pd.DataFrame,
    variable: str | None,
    attrs: dict[str, str | int],
    *,
    needed: bool,
) -> pd.DataFrame:
    """The rows with the forecast's mean or members, and its standard deviation, if given."""
    names = [series_name(heading).removesuffix("_anom") for heading in table.header]
    if variable is not None and key(variable) in table.keys:
        found = [table.keys.index(key(variable))]
    else:
        found = [k for k, name in enumerate(table.keys) if name in _MEAN] or [
            k
            for k, name in enumerate(names)
            if needed and name in (*_INDICES, "value", "sst") and table.keys[k]
        ]
    if variable is not None and key(variable) not in (*table.keys, key(table.sheet)):
        raise InputError(f"no column {variable}; the columns are {', '.join(table.header)}")
    if len(found) > 1 or (needed and not found):
        raise InputError(
            f"which of {', '.join(table.header)} is the forecast? Choose with --variable, name it "
            "mean, or give columns la_nina, neutral and el_nino"
        )
    if not found or len(rows) != len(table.rows):
        return rows
    if names[found[0]] in INDEX_NAMES and "target_index" not in rows:
        index = names[found[0]]
        attrs["target_index"] = index
        if index in SEASONAL_INDEX.values():
            attrs["averaging"] = 3
        elif attrs.get("averaging") == 3:
            attrs["target_index"] = SEASONAL_INDEX.get(index, index)
    values = {"members" if "member" in rows else "mean": table.numbers(found[0])}
    if (sd := table.find(*_SD)) is not None and "member" not in rows:
        values["sd"] = table.numbers(sd)
    values = {name: without_missing_codes(column) for name, column in values.items()}
    if sd is not None and "sd" in values and (negative := values["sd"] < 0).any():
        raise InputError(f"{table.place(int(negative.argmax()))}: a negative standard deviation")
    return rows.assign(**values)
