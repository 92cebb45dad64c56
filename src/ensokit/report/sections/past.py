"""Any past issue: the plume, each forecaster's chances, and what then happened."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.categories import ENSO, category_label
from ensokit.core.forecasts import to_table
from ensokit.core.indices import INDICES, index_called
from ensokit.core.series import last_month
from ensokit.core.words import listed, percent
from ensokit.ensembles.members import ensemble_mean, plume_models
from ensokit.forecasting.prediction import Z_90
from ensokit.plot.colours import ENSOKIT, IRI, OBSERVED
from ensokit.report.common import (
    FAN,
    PHASE_KEYS,
    SEASON_AXIS,
    chance_bars,
    chance_rows,
    in_tenths,
    in_words,
    index_axis,
    stacked,
    with_seasons,
)
from ensokit.report.parts import Chart, Mark, Panel, TablePart
from ensokit.verification.plume import plume_mean
from ensokit.workflows.report.forecasts import ForecastsSection, IndexForecasts

_BEFORE, _LAST_LEAD = 6, 9
_LAST_KNOWN = -2  # the lead of the last season that is whole at an issue
_TOLD_LEAD = 6
_DECIMALS = 3  # more would only make the page larger
_NOT_YET = "Not yet. Chance of "
_NOT_OBSERVED = "That season has not been observed yet."
_KEYS = ["index", "issue"]
_QUARTILES = "El Niño and La Niña were then the warmest and coldest quarter of years."


def content(section: ForecastsSection) -> dict[str, Any]:
    ours = {index: found.past.sel(lead=slice(_LAST_LEAD)) for index, found in section.ours.items()}
    archives = [*ours.values(), *section.agencies.values(), section.plume]
    issues = np.concatenate([one["issue"].values for one in archives if one is not None])
    issues = months.stamps(np.unique(months.ordinals(issues)))
    choices = stacked({index: _choices(issues) for index in ours}, "index")
    titles = {index: found.title for index, found in section.ours.items()}
    observed = {index: _observed(found.observed, issues) for index, found in section.ours.items()}
    chances = {name: _agency_rows(archive) for name, archive in section.agencies.items()}
    own_chances = {index: chance_rows(forecast) for index, forecast in ours.items()}

    lines = stacked({i: _lines(i, ours[i], observed[i], section.plume) for i in ours}, "index")
    compared = {
        index: _on_one_phase(
            {**chances, "ensokit": own_chances[index].assign(target_index=titles[index])},
            observed[index],
        )
        for index in ours
    }
    saved = stacked(compared, "index")
    names = [*chances, "ensokit"]
    table = _in_words(saved, names)
    bars = [_agency(name, section.agencies[name], chances[name], issues) for name in chances]
    month, title = _month(choices), choices["index"].map(titles)
    rerun = "For " + month + ", on " + title + ", from earlier data only."
    about = choices[_KEYS].assign(text=rerun)
    caveats = _caveats(section.agencies, choices)
    heading = "Forecasts of " + month + ". The observed values are of " + title + ", in °C."
    rows = stacked(own_chances, "index").round({"chance": _DECIMALS + 1})
    bars.append(chance_bars("past_ensokit", "ensokit's chances", about, rows, last_lead=_LAST_LEAD))
    parts = [
        _plume(lines, choices, titles),
        TablePart(
            "past_outcomes",
            "The chance given to what happened",
            choices[_KEYS].assign(text=heading + caveats),
            table.drop(columns=["target", "lead", "category"]),
            {"months": "Season", "happened": "Observed", **{name: name for name in names}},
            PHASE_KEYS,
            saved=saved.drop(columns="months").round({"chance": _DECIMALS + 1}),
        ),
        *bars,
    ]
    panel = Panel(
        parts,
        {"year": "Year", "month": "Month"},
        choices,
        _opening(section.ours["ONI"], choices),
        _verdicts(table, names, choices.assign(caveats=caveats)),
    )
    return {"panels": [panel]}


def _opening(oni: IndexForecasts, choices: pd.DataFrame) -> dict[Any, Any]:
    """The issue that is shown first: the report's own, or the newest whose outcome is known."""
    wanted = min(oni.outlook.issue, last_month(oni.observed) - _TOLD_LEAD)
    nearest = np.abs(months.ordinals(choices["issue"]) - wanted).argmin()
    return choices.iloc[nearest][["year", "month"]].to_dict()


def _choices(issues: Any) -> pd.DataFrame:
    ordinals = months.ordinals(issues)
    month = np.array(months.MONTH_NAMES)[ordinals % 12]
    return pd.DataFrame({"issue": issues, "year": months.year(ordinals), "month": month})


def _month(table: pd.DataFrame) -> "pd.Series[str]":
    return in_words(table["issue"], months.month_label)


def _observed(observed: xr.DataArray, issues: Any) -> pd.DataFrame:
    around = xr.Dataset(coords={"issue": issues, "lead": np.arange(-_BEFORE, _LAST_LEAD + 1)})
    return to_table({"value": at_targets(observed, around)})


def _lines(
    index: str, ours: xr.Dataset, observed: pd.DataFrame, plume: xr.Dataset | None
) -> pd.DataFrame:
    reach = Z_90 * ours["sd"]
    drawn = {"value": ours["mean"], "low": ours["mean"] - reach, "high": ours["mean"] + reach}
    rerun = to_table(drawn).round(dict.fromkeys(drawn, _DECIMALS))
    series = {
        "Observed before": observed[observed["lead"] <= _LAST_KNOWN],
        "What happened": observed[observed["lead"] > _LAST_KNOWN],
        "ensokit": rerun.drop(columns=["low", "high"]),
        "90% range": rerun.drop(columns="value"),
    }
    if plume is None or index != "ONI":
        return stacked(series)
    series["Mean of the plume"] = to_table({"value": plume_mean(plume)["mean"]})
    models = to_table({"value": ensemble_mean(plume_models(plume))})
    return pd.concat([stacked(series), models.rename(columns={"model": "series"})])


def _plume(lines: pd.DataFrame, choices: pd.DataFrame, titles: dict[str, str]) -> Chart:
    marks = {
        "90% range": FAN["90% range"],
        "Mean of the plume": Mark("line", IRI, width=3),
        "ensokit": Mark("line", ENSOKIT, width=3),
        "Observed before": Mark("line", OBSERVED),
        "What happened": Mark("dots", OBSERVED),
    }
    models = lines[~lines["series"].isin(marks)].groupby(_KEYS)["series"].nunique()
    counts = models.reindex(pd.MultiIndex.from_frame(choices[_KEYS]), fill_value=0)
    plumes = [
        f"IRI's plume had {count} models." if count else f"There is no plume of {index} for it."
        for (index, _), count in zip(counts.index, counts, strict=True)
    ]
    about = _month(choices) + "'s forecasts of " + choices["index"].map(titles) + ". " + plumes
    return Chart(
        "past_plume",
        "The forecasts, and what happened",
        choices[_KEYS].assign(text=about),
        with_seasons(lines),
        SEASON_AXIS,
        index_axis("Index"),
        marks,
        others=Mark("line", IRI, width=1, opacity=0.4, label="Each model of the plume"),
        nearest=True,
        height=340,
    )


def _published(archive: xr.Dataset) -> dict[int, tuple[str, str]]:
    """The title of the index and the scheme of categories, by the ordinal of each issue."""
    indices = [index_called(key) or INDICES["oni"] for key in archive["target_index"].values]
    terms = zip([index.title for index in indices], archive["scheme"].values, strict=True)
    return dict(zip(months.ordinals(archive["issue"].values), terms, strict=True))


def _caveats(agencies: dict[str, xr.Dataset], choices: pd.DataFrame) -> list[str]:
    """For each choice, where an agency did not forecast the outcome that is shown."""
    published = {name: _published(archive) for name, archive in agencies.items()}
    caveats = []
    for issue, shown in zip(months.ordinals(choices["issue"]), choices["index"], strict=True):
        text = ""
        for name, terms in published.items():
            title, scheme = terms.get(issue, (shown, "fixed"))
            if title != shown:
                text += f" {name} forecast {title}, not {shown}."
            if scheme == "quartile":
                text += f" {name}'s {_QUARTILES}"
        caveats.append(text)
    return caveats


def _agency(name: str, archive: xr.Dataset, chances: pd.DataFrame, issues: Any) -> Chart:
    published = _published(archive)
    first = months.month_label(min(published))
    about = {}
    for issue, (index, scheme) in published.items():
        text = f"As published in {months.month_label(issue)}, on {index}."
        about[issue] = f"{text} Its {_QUARTILES}" if scheme == "quartile" else text
    absent = f"Its archive, which starts in {first}, has none for this month."
    texts = [about.get(issue, absent) for issue in months.ordinals(issues)]
    captions = pd.DataFrame({"issue": issues, "text": texts})
    rows = chances[chances["lead"] <= _LAST_LEAD]
    title = f"{name}'s chances"
    return chance_bars(f"past_{name.lower()}", title, captions, rows, last_lead=_LAST_LEAD)


def _agency_rows(archive: xr.Dataset) -> pd.DataFrame:
    rows, published = chance_rows(archive), _published(archive)
    return rows.assign(target_index=in_words(rows["issue"], lambda issue: published[issue][0]))


def _on_one_phase(chances: dict[str, pd.DataFrame], observed: pd.DataFrame) -> pd.DataFrame:
    """Each forecaster's chance of the phase that came, with the ``observed`` value.

    For a season that is still to come, the phase is the one that ensokit finds likeliest.
    """
    rows = stacked(chances, "forecast")
    rows = rows[rows["lead"] <= _LAST_LEAD]
    values = observed.drop_duplicates("target").set_index("target")["value"]
    labels = np.array([category_label(name) for name in ENSO.names])
    came = pd.Series(labels[ENSO.classify(values.to_numpy())], values.index)
    keys = ["issue", "target"]
    likeliest = chances["ensokit"].sort_values("chance").drop_duplicates(keys, keep="last")
    expected = rows[keys].merge(likeliest, how="left")["category"].set_axis(rows.index)
    phase = rows["target"].map(came).where(rows["target"].isin(came.index), expected)
    return rows[rows["category"] == phase].assign(observed=rows["target"].map(values))


def _in_words(compared: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """`_on_one_phase` with a row for each season and a column for each forecaster."""
    other_index = (" on " + compared["target_index"]).where(
        compared["target_index"] != compared["index"], ""
    )
    values = compared["observed"].dropna().unique()
    value = compared["observed"].map(dict(zip(values, map(in_tenths, values), strict=True)))
    rows = compared.assign(
        words=compared["chance"].map(percent) + other_index,
        happened=(compared["category"] + " " + value).fillna(_NOT_YET + compared["category"] + ":"),
    )
    keys = [*_KEYS, "target", "lead", "months", "category", "happened"]
    table = rows.pivot(index=keys, columns="forecast", values="words")
    return table.reindex(columns=names).reset_index()


def _verdicts(outcomes: pd.DataFrame, names: list[str], choices: pd.DataFrame) -> pd.DataFrame:
    """For each issue, what happened in one season and what chance each had given it."""
    told = outcomes[outcomes["lead"] == _TOLD_LEAD]
    rows = choices[[*_KEYS, "caveats"]].merge(told, how="left").fillna("")
    texts = []
    for row, month in zip(rows.to_dict("records"), _month(rows), strict=True):
        said = [f"{name} gave {row[name]}" for name in names if row[name]]
        is_known = not row["happened"].startswith(_NOT_YET)
        outcome = f"What happened: {row['happened']} °C." if is_known else _NOT_OBSERVED
        asked = f"In {month}, for {row['category']} in {row['months']}"
        texts.append(f"{asked}, {listed(said)}. {outcome}{row['caveats']}" if said else "")
    return rows[_KEYS].assign(text=[text.replace("for Neutral", "for neutral") for text in texts])
