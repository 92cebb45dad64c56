"""Forecasts in tables: probabilities, Gaussians, point forecasts or members, as tidy rows."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, Categories, standard_categories
from ensokit.core.description import Description
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import MEMBER_TYPES
from ensokit.core.leads import convert_leads
from ensokit.core.options import ReadOptions
from ensokit.core.words import listed
from ensokit.io.declarations import OptionError, refuse_options
from ensokit.io.labels import described, index_named, index_stated, is_generic, key
from ensokit.io.tables.cells import CellError
from ensokit.io.tables.dates import is_date, month_number
from ensokit.io.tables.forecast_times import issue_months, target_months
from ensokit.io.tables.roles import ROLES
from ensokit.io.tables.table import Table

CPC_STRENGTHS = (
    "le_m2_0", "m2_0_m1_5", "m1_5_m1_0", "m1_0_m0_5", "neutral",
    "p0_5_1_0", "p1_0_1_5", "p1_5_2_0", "ge_p2_0",
)  # fmt: skip
_CATEGORIES = {
    **{name.replace("_", ""): name for name in (*ENSO.names, *STRENGTH.names)},
    **dict(zip(("nina", "neutro", "nino"), ENSO.names, strict=True)),
    **{h.replace("_", ""): name for h, name in zip(CPC_STRENGTHS, STRENGTH.names, strict=True)},
}
_CHANCE = re.compile(r"p|pr|prob[a-z]*|chance|of|enso|pct|percent")
_LEAD_COLUMN = re.compile(r"(?:lead|l)?[ _]?(-?\d+(?:\.\d+)?)", re.IGNORECASE)
_MEMBER_COLUMN = re.compile(r"(ensemble_member|member|mem|ensemble|ens)_?\d+")
_SUMMARY = re.compile(r"mean|average|median|spread|^(avg|sd|std|min|max|obs|observed)$")
_NO_FORECAST = re.compile(r"|obs[a-z]*|truth|true|actual|err|error|rmse|rps|crps|p|prob[a-z]*")


class ForecastRows(NamedTuple):
    """A forecast as tidy rows, what they are, and the categories of any probabilities."""

    rows: pd.DataFrame
    description: Description
    categories: Categories | None = None


def is_forecast(table: Table) -> bool:
    """Whether a table has leads, targets or issues. A bare ``start`` may date an observation."""
    issue, target = table.column("issue", "issue_year"), table.column("target")
    dated = target is not None and is_date(table.first(target))
    if dated or table.column("lead") is not None:
        return True
    if issue is None:
        phases = set(ENSO.names) <= set(map(_category, table.header))
        observed = table.column("time", "month") is not None or any(map(index_named, table.header))
        return phases and not observed
    others = table.column("target", "season") is not None or _lead_columns(table)
    return bool(others) or not key(table.heading(issue)).startswith("start")


def table_cases(table: Table, options: ReadOptions) -> ForecastRows:
    """The forecast in a table with a row a case, or with a column a lead, season or member."""
    table = table.filled_down("issue", "issue_year", "target_year", "year", "model", "member")
    table = _of_one_index(_without_summaries(table), options)
    rows = _case_labels(table)
    cases = None
    if table.column("target", "season", "lead") is None:
        cases = _by_lead(table, rows, options) or _by_season(table, rows, options)
    cases = cases or _by_row(table, rows, options)
    index = cases.description.index
    if "target_index" not in cases.rows and index is not None:
        cases.rows["target_index"] = pd.Series(index.key, cases.rows.index, "category")
    return cases


def _description(table: Table, heading: str = "", *, seasonal: bool = False) -> Description:
    """What a forecast is of. A data set in its title may be only what it started from."""
    said = described(heading, *table.prose, alone=True)
    said = table.description(replace(said, dataset=None, provenance="unknown"))
    return replace(said, averaging=3) if seasonal else said


def _case_labels(table: Table) -> pd.DataFrame:
    """Each row's issue, and its model, member and index where the table gives them."""
    rows = pd.DataFrame({"issue": issue_months(table)})
    for role in ("model", "member", "scheme"):
        if (column := table.column(role)) is not None:
            rows[role] = _names(table, column)
    if "forecast" in table.keys and "model" not in rows:  # its names, as in verify's cases.csv
        names = table.keys.index("forecast")
        if not table.has_numbers(names) and len(table.distinct(names)) > 1:
            rows["model"] = _names(table, names)
    if (column := table.column("model_type")) is not None and "model" in rows:
        types = table.parse(column, str.lower)
        if set(types) & set(MEMBER_TYPES):
            rows["model_type"] = types
    if (column := _index_column(table)) is not None:
        rows["target_index"] = table.parse(column, _index_key)
    return rows


def _index_column(table: Table) -> int | None:
    """The column that says what is forecast; that of a region or variable, if it names an index."""
    column, place = table.column("index"), table.column("place")
    if column is not None and not table.has_numbers(column):
        return column
    return place if place is not None and any(map(index_named, table.distinct(place))) else None


def _of_one_index(table: Table, options: ReadOptions) -> Table:
    """The rows of the chosen index, if an issue has several."""
    if (column := _index_column(table)) is None:
        return table
    keys = table.parse(column, _index_key)
    if len(set(keys)) == 1 or pd.Series(keys).groupby(issue_months(table)).nunique().max() == 1:
        return table
    wanted = _index_key(options.get("index") or "")
    if wanted not in keys:
        raise InputError(f"it holds forecasts of {listed(sorted(set(keys)))}; choose with `index=`")
    return table.take(np.flatnonzero(keys == wanted))


def _names(table: Table, column: int) -> "pd.Categorical[str]":
    """Each row's name, held as a code, since a table of members may have a million rows."""
    codes, cells = table.text(column)
    if "" in cells:
        table.parse(column, _label)  # names the line
    return pd.Categorical(list(map(_label, cells)))[codes]


def _label(cell: str) -> str:
    if not cell:
        raise CellError(cell, "is no name; fill in every row")
    # An apostrophe keeps a spreadsheet from running a name as a formula.
    return " ".join(re.sub(r"^'(?=[=+\-@])", "", cell).split())


def _index_key(cell: str) -> str:
    index = index_stated(cell)
    return index.key if index else "unknown"


def _without_summaries(table: Table) -> Table:
    """The table without rows, such as an ensemble's mean, that are listed among its members."""
    if (column := table.column("member")) is None:
        return table
    cells = table.distinct(column)
    summaries = {cell for cell in cells if _SUMMARY.search(key(cell))}
    if not summaries or summaries == set(cells):
        return table
    note(f"Not counted as members: {', '.join(sorted(summaries))}.")
    return table.rows_with(column, [cell for cell in cells if cell not in summaries])


def _lead_columns(table: Table) -> dict[int, float]:
    matches = enumerate(map(_LEAD_COLUMN.fullmatch, table.header))
    leads = {column: float(found[1]) for column, found in matches if found}
    return leads if len(leads) > 1 else {}


def _by_lead(table: Table, rows: pd.DataFrame, options: ReadOptions) -> ForecastRows | None:
    """A column a lead."""
    if not (leads := _lead_columns(table)):
        return None
    refuse_options(options, ["variable"], "every column is a lead")
    description, convention = _description(table), options.get("lead_convention")
    if "init_lead" in table.keys and convention is None:
        # XRO's workbook: a row is the last observed month, and column 0 is that observation.
        # Its past rows are computed afresh, so they are not forecasts as issued.
        rows, convention = rows.assign(issue=rows["issue"] + 1), "one"
        leads = {column: lead for column, lead in leads.items() if lead > 0}
        description = replace(description, averaging=1, provenance="hindcast")
    whole = zip(leads, convert_leads(list(leads.values()), convention), strict=True)
    parts = {column: rows.assign(target=rows["issue"] + lead) for column, lead in whole}
    return ForecastRows(_stacked(table, parts), description)


def _by_season(table: Table, rows: pd.DataFrame, options: ReadOptions) -> ForecastRows | None:
    """A column a season, each the first of its name from the issue on."""
    parts = {}
    for column, name in enumerate(table.keys):
        if name.upper() in months.SEASONS:
            lead = (month_number(name) - months.calendar_month(rows["issue"])) % 12
            parts[column] = rows.assign(target=rows["issue"] + lead)
    if not parts:
        return None
    refuse_options(options, ["variable", "lead_convention"], "every column is a season")
    long = _stacked(table, parts)
    given = long.dropna()
    if (given["target"] - given["issue"] >= 10).any():
        raise InputError("a season may be before its issue or long after; give a row a target")
    return ForecastRows(long, _description(table, seasonal=True))


def _by_row(table: Table, rows: pd.DataFrame, options: ReadOptions) -> ForecastRows:
    """A row a target: with probabilities, with values, with both, or with a column a member."""
    issue, variable = rows["issue"].to_numpy(), options.get("variable")
    rows["target"], seasonal = target_months(table, issue, options.get("lead_convention"))
    description = _description(table, seasonal=seasonal)
    if table.column("category") is not None and table.column("probability") is not None:
        refuse_options(options, ["variable"], "the table holds only probabilities")
        return _of_chances(*_by_category(table, rows), description)
    columns, categories = _category_columns(table)
    rows = rows.assign(**{name: table.numbers(column) for name, column in columns.items()})
    members = [k for k, name in enumerate(table.keys) if _MEMBER_COLUMN.fullmatch(name)]
    if len(members) > 1 and variable is None and categories is None:
        parts = {column: rows.assign(member=table.header[column]) for column in members}
        return ForecastRows(_stacked(table, parts), description)
    value = _value_column(table, variable, needed=categories is None)
    if value is None:
        return _of_chances(rows, categories, description)
    rows["members" if "member" in rows else "mean"] = table.numbers(value)
    if (sd := _sd_column(table, value)) is not None and "member" not in rows:
        rows["sd"] = table.numbers(sd)
        if (negative := rows["sd"].between(-9, 0, "neither")).any():  # the rest are missing codes
            row = int(negative.argmax())
            raise InputError(f"{table.place(row)}: a negative standard deviation")
    return ForecastRows(
        rows, _description(table, table.heading(value), seasonal=seasonal), categories
    )


def _stacked(table: Table, parts: dict[int, pd.DataFrame]) -> pd.DataFrame:
    """The cases of each of these columns, with its values, one below the other."""
    long = pd.concat(parts.values())
    values = np.concatenate([table.numbers(column) for column in parts])
    return long.assign(**{"members" if "member" in long else "mean": values})


def _of_chances(
    rows: pd.DataFrame, categories: Categories | None, said: Description
) -> ForecastRows:
    """Probabilities alone. Phases are of seasons, though a title may call their index Niño 3.4."""
    index = said.index and said.index.averaged(said.averaging or 3)
    return ForecastRows(rows, replace(said, index=index), categories)


def _category(heading: str) -> str | None:
    words = [word for word in key(heading).split("_") if not _CHANCE.fullmatch(word)]
    return _CATEGORIES.get("".join(words))


def _categories(names: list[str]) -> Categories:
    categories = standard_categories(names)
    if categories is None or len(names) != len(categories.names):
        raise InputError(
            f"the categories are {', '.join(names)}; give la_nina, neutral and el_nino once each, "
            "or all nine strengths, or name them as in `columns={'la_nina': 'HEADING'}`"
        )
    return categories


def _category_columns(table: Table) -> tuple[dict[str, int], Categories | None]:
    """The column of each category. Those with edges of their own stand just before ``edges``."""
    named = [(name, k) for k, heading in enumerate(table.header) if (name := _category(heading))]
    chosen = {name: table.roles[name] for name in ENSO.names if name in table.roles}
    named = [*chosen.items(), *(pair for pair in named if pair[0] not in chosen)]
    edges, end = table.constant("edges"), table.column("edges")
    if edges and end and not named:
        count = len(edges.partition("]")[0].split()) + 1
        columns = {table.header[k]: k for k in range(max(end - count, 0), end)}
        return columns, Categories.from_label(list(columns), edges)
    if not named:
        return {}, None
    categories = _categories([name for name, _ in named])
    return dict(named), Categories.from_label(categories.names, edges) if edges else categories


def _by_category(table: Table, rows: pd.DataFrame) -> tuple[pd.DataFrame, Categories]:
    """The rows of a table with a row a category, turned to a column a category."""
    labels = list(rows.columns)
    names = table.parse(table.column("category") or 0, lambda cell: _category(cell) or cell)
    chances = table.numbers(table.column("probability") or 0)
    long = rows.assign(category=names, value=chances).drop_duplicates()
    if (clash := long.duplicated([*labels, "category"])).any():
        raise InputError(f"{table.place(long.index[clash][0])} repeats a forecast; keep one")
    wide = long.pivot(index=labels, columns="category", values="value").reset_index()
    return wide, _categories(sorted(set(names)))


def _value_column(table: Table, variable: str | None, *, needed: bool) -> int | None:
    """The column of the mean or the members: by its heading, or else the only one left."""
    if variable is not None:
        if key(variable) not in table.keys:
            raise OptionError("variable", f"the columns are {listed(table.header, 20)}")
        return table.keys.index(key(variable))
    if "value" in table.roles:
        return table.roles["value"]
    taken = {table.column(role) for role in ROLES if role not in ("value", "index")}
    free = [k for k, name in enumerate(table.keys) if k not in taken and _may_be_forecast(name)]
    free = [k for k in free if table.has_numbers(k)]
    named = [k for k in free if table.keys[k] in ROLES["value"]]
    indices = [k for k in free if described(table.header[k]).index or is_generic(table.header[k])]
    means = [k for k in indices if table.keys[k].endswith("_mean")]
    found = named or means or (indices or free if needed else [])
    if len(found) > 1 or (needed and not found):
        raise InputError(
            f"which of {listed(table.header, 20)} is the forecast? Choose with `variable=`, or "
            "name the columns of chances, as in `columns={'el_nino': 'HEADING'}`"
        )
    return found[0] if found else None


def _may_be_forecast(heading: str) -> bool:
    return not any(map(_NO_FORECAST.fullmatch, heading.split("_")))


def _sd_column(table: Table, value: int) -> int | None:
    """The standard deviation of a column of means: ``oni_sd`` for ``oni_mean``, or plain ``sd``."""
    stem = table.keys[value].removesuffix("_mean")
    own = [f"{stem}_{heading}" for heading in ROLES["sd"] if f"{stem}_{heading}" in table.keys]
    return table.keys.index(own[0]) if own and "sd" not in table.roles else table.column("sd")
