"""Where each number of the first screen comes from, and who publishes the data."""

from typing import Any

from ensokit.core import months
from ensokit.core.words import listed
from ensokit.outlook.contents import month_name, predictors_in_words
from ensokit.report.sections.headline import HIGH_SKILL
from ensokit.workflows.report.forecasts import ForecastsSection, ShownOutlook

_TRUST = (
    "The forecast was run again from the same month of earlier years, each time from earlier data "
    "only. Its skill (RPSS) is 1 if it is perfect, and 0 if it is no better than climatology, "
    "which is how often each phase comes at that time of year. Trust is high if the skill is "
    f"{HIGH_SKILL} or more and its 95% interval is above zero, moderate if one of the two is true, "
    "and otherwise low."
)


def content(section: ForecastsSection) -> dict[str, Any]:
    return {"sources": {index: _ours(shown) for index, shown in section.outlooks.items()}}


def _ours(shown: ShownOutlook) -> dict[str, str]:
    chosen = shown.outlook.settings
    newest = shown.tables["observed"].tail(chosen.definition.smoothing)
    values = [
        f"{row.value:+.2f} °C in {months.month_label(months.ordinal(row.time))}"
        + (" (estimated)" if row.sd else "")
        for row in newest.itertuples()
    ]
    used = [f"IRI's plume of {month_name(chosen.plume_issue)}"] if chosen.plume_issue else []
    used += predictors_in_words(shown.outlook.sources(), used=True)
    inputs = "; ".join(["The observed index", *used])
    return {
        "The latest season": f"The monthly values are {listed(values, len(values))}.",
        "What the forecast uses": f"{inputs}. “The outlook in detail”, below, gives the method.",
        "Trust": _TRUST,
    }
