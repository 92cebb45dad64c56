"""Any one place of an outcome: its sentences, its odds in its own units, and its own skill."""

from typing import Any

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.categories import category_label
from ensokit.core.words import capitalised, counted, percent
from ensokit.impacts.names import TERCILE_WORDS, amount, headline, outcome_name, when
from ensokit.impacts.result import Impacts
from ensokit.impacts.track_record import KNOWN
from ensokit.report.common import CHANCE_AXIS, PHASE_KEYS, interval_column
from ensokit.report.parts import Axis, Chart, Mark, Panel, Part, TablePart
from ensokit.verification.verdicts import Standing, judge_each

FIRST_TOPICS = "answer", "odds", "trigger_status"
MOST_TOLD = 60  # places that get sentences as well as tables, which takes time
MOST_YEARS = 40_000  # of all places and seasons, that are drawn
_OF_ALL_PLACES = "status", "method"
_KEYS = ["place", "season"]
_TERCILES = {name: capitalised(words) for name, words in TERCILE_WORDS.items()}
_COLOURS = "#a6691a", "#e6dcbc", "#1b7f76"


def labels(impacts: Impacts) -> dict[str, str]:
    """The columns that say which forecast a downloaded table is of."""
    chosen = impacts.settings
    issue = {} if chosen.issue is None else {"issue": months.label(chosen.issue)}
    return issue | {"target_index": chosen.index_name}


def place_panel(impacts: Impacts, tables: dict[str, pd.DataFrame], label: str) -> list[Panel]:
    """One panel, whose control has this ``label``; none if there is nothing to show."""
    relation, count = tables["relation"], impacts.data.sizes["place"]
    parts: list[Part] = []
    if impacts.settings.statistic != "listed" and relation["correlation"].count():
        odds = _coming(impacts, tables["odds"])
        parts += [_amounts(impacts, odds), _chances(impacts, odds, relation)] if len(odds) else []
        if "years" in tables and len(tables["years"]) <= MOST_YEARS:
            parts.append(_years(impacts, tables["years"], relation))
    if count > 1:
        parts.append(_skill(impacts, tables["skill"]))
    if not parts:
        return []
    verdict, prose = _sentences(impacts) if 1 < count <= MOST_TOLD else ("", "")
    names = {"place": label, "season": "Season"}
    controls = {key: name for key, name in names.items() if relation[key].nunique() > 1}
    choices = relation[_KEYS].sort_values("place", kind="stable")
    clearest = relation.sort_values("p_value").iloc[0][_KEYS].to_dict()
    return [
        Panel(parts, controls, choices, {str(k): v for k, v in clearest.items()}, verdict, prose)
    ]


def _sentences(impacts: Impacts) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each place's answer, and the rest of its findings."""
    rows = [
        (place, topic in FIRST_TOPICS, text)
        for place in impacts.data["place"].values.tolist()
        for topic, text in impacts.of_place(place).findings().items()
        if topic not in _OF_ALL_PLACES
    ]
    table = pd.DataFrame(rows, columns=["place", "is_first", "text"])
    is_first = table.pop("is_first")
    return table[is_first], table[~is_first]


def _coming(impacts: Impacts, odds: pd.DataFrame) -> pd.DataFrame:
    """The odds that the sentences give, of seasons that are not over, named in ``when``."""
    if odds.empty:
        return odds
    chosen = impacts.settings
    lengths = odds["season"].map({season.name: season.length for season in chosen.seasons})
    last = {
        season: int(years[headline(impacts.data, season) or 0])
        for season, years in zip(
            impacts.data["season"].values.tolist(), impacts.data["coming_year"].values, strict=True
        )
    }
    odds = odds[(odds["months_observed"] < lengths) & (odds["year"] <= odds["season"].map(last))]
    seasons = list(zip(odds["season"], odds["year"], strict=True))
    names = {season: when(impacts.data, *season) for season in set(seasons)}
    return odds.assign(when=[names[season] for season in seasons], **labels(impacts))


def _quantity(impacts: Impacts) -> str:
    """What a value is: ``Rain (mm), the season's total``."""
    chosen = impacts.settings
    units = f" ({chosen.units})" if chosen.units else ""
    how = {"total": ", the season's total", "mean": ", the mean of the season's months"}
    anomaly = ", as its difference from the long-term mean" if chosen.is_anomaly else ""
    return capitalised(outcome_name(impacts.data)) + units + how.get(chosen.statistic, "") + anomaly


def _amounts(impacts: Impacts, odds: pd.DataFrame) -> TablePart:
    def in_words(row: Any) -> dict[str, str]:
        def written(value: float, units: str = impacts.settings.units) -> str:
            spread = (row.high - row.low) / 2 or row.upper_edge - row.lower_edge or 1
            return amount(value, spread, units).replace("-", "−")

        return {
            "below": f"{percent(row.below)}: under {written(row.lower_edge)}",
            "above": f"{percent(row.above)}: over {written(row.upper_edge)}",
            "range": f"{written(row.low, '')} to {written(row.high)}",
        }

    words = pd.DataFrame(map(in_words, odds.itertuples()), odds.index)
    carried = impacts.data["trend_carried"]
    follows = carried.any([dim for dim in carried.dims if dim not in _KEYS]).to_series()
    trend = np.where(follows, " Normal follows the trend.", "")
    about = follows.index.to_frame(index=False).assign(
        text=[f"{_quantity(impacts)}.{t}" for t in trend]
    )
    columns = {"when": "Season", "below": "Below normal", "above": "Above normal"}
    return TablePart(
        "impact_odds",
        "The odds, and what they mean",
        about.merge(odds[_KEYS].drop_duplicates()),
        odds[[*_KEYS, "when"]].join(words),
        columns | {"range": "90% range"},
        saved=odds,
    )


def _chances(impacts: Impacts, odds: pd.DataFrame, relation: pd.DataFrame) -> Chart:
    keys = [*_KEYS, "year", "when", *labels(impacts)]
    table = odds[[*keys, *_TERCILES]].rename(columns=_TERCILES)
    has_odds = relation.set_index(_KEYS).index.isin(odds.set_index(_KEYS).index)
    why_not = np.where(
        relation["dry"],
        "This season is too dry here to have odds.",
        "There are no odds for this place and season.",
    )
    return Chart(
        "impact_chances",
        "The three chances",
        relation[_KEYS].assign(text=np.where(has_odds, "", why_not)),
        table.melt(keys, var_name="series", value_name="chance"),
        Axis("year", names="when"),
        CHANCE_AXIS,
        {
            name: Mark("bars", colour)
            for name, colour in zip(_TERCILES.values(), _COLOURS, strict=True)
        },
        height=170,
    )


def _years(impacts: Impacts, years: pd.DataFrame, relation: pd.DataFrame) -> Chart:
    chosen = impacts.settings
    spans = years.groupby(_KEYS)["year"].agg(["min", "max"]).reset_index()
    linked = relation.dropna(subset="correlation").merge(spans)
    about = [
        f"Each dot is one of {row.n} years, from {row.min} to {row.max}. The correlation is "
        f"{row.correlation:+z.2f}."
        for row in linked.itertuples()
    ]
    trend = ", with any trend removed" if chosen.detrend else ""
    table = years.rename(columns={"index": "enso_index"}).dropna(subset=["enso_index", "adjusted"])
    return Chart(
        "impact_years",
        "Past years",
        linked[_KEYS].assign(text=about),
        table.assign(phase=table["phase"].map(category_label), target_index=chosen.index_name),
        Axis("enso_index", f"{chosen.index_name} (°C)", format="signed"),
        Axis("adjusted", _quantity(impacts) + trend),
        {phase: Mark("dots", colour) for phase, colour in PHASE_KEYS.items()},
        series="phase",
        point="year",
        nearest=True,
    )


def _skill(impacts: Impacts, skill: pd.DataFrame) -> TablePart:
    own = skill[(skill["method"] == "ensokit") & skill["place"].isin(impacts.data["place"].values)]
    leads = {
        lead: "Known" if lead == KNOWN else f"Forecast {counted(int(lead), 'month')} ahead"
        for lead in own["lead"].unique()
    }
    standings = judge_each(own["low"], own["high"], better="higher")
    table = own[[*_KEYS, "n"]].assign(
        enso=own["lead"].map(leads),
        skill=interval_column(own, "rpss", "z.2f"),
        verdict=[f"It {Standing(one).phrase} climatology" for one in standings],
    )
    return TablePart(
        "impact_skill",
        "Skill at this place",
        "Each year was forecast from earlier years only. Skill (RPSS) is 0 for climatology and 1 "
        "if perfect. Its 95% interval is in brackets. Each place's odds also learn from the other "
        "places, so a place that is analysed by itself may get slightly different numbers.",
        table,
        {"enso": "ENSO", "n": "Years", "skill": "Skill", "verdict": "Verdict"},
        saved=own.assign(**labels(impacts)),
    )
