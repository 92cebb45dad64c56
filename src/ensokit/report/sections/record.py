"""The track record of any pair of forecasts over any range of leads, and of the user's own."""

from typing import Any

import pandas as pd

from ensokit.plot.colours import forecast_colours
from ensokit.report.common import (
    DIFFERENCE,
    LEAD_AXIS,
    ZERO,
    interval_column,
    stacked,
    with_seasons,
)
from ensokit.report.parts import Axis, Chart, Mark, Panel, TablePart, chosen_by
from ensokit.verification.wording import against_climatology, against_rival
from ensokit.workflows.report.record import Contest, OwnRecord, RecordSection

_RANGE = ["first_lead", "last_lead"]
_CHOICE = ["pair", *_RANGE]
_CONTROLS = {"pair": "Compare", "first_lead": "From lead", "last_lead": "To lead"}
_CHOSEN = "The chosen leads together"


def content(section: RecordSection) -> dict[str, Any]:
    contests = {_pair(contest): contest for contest in section.contests}
    names = [name for contest in section.contests for name in contest.cases.names]
    colours = forecast_colours(list(dict.fromkeys([*names, *section.own])))
    verdicts = stacked({pair: _verdicts(one) for pair, one in contests.items()}, "pair")
    cases = _cases(contests, {"ensokit", *section.archives})
    parts = [_numbers(contests), _skill(contests, colours), _difference(contests), cases]
    first = {"first_lead": 3, "last_lead": 5}
    panel = Panel([p for p in parts if p], _CONTROLS, verdicts[_CHOICE], first, verdicts)
    own = [_own(name, scored, colours) for name, scored in section.own.items()]
    return {"panels": [panel], "own": own}


def _pair(contest: Contest) -> str:
    names = contest.cases.names
    who = " and ".join(names) if len(names) > 1 else f"{names[0]} alone"
    return f"{who}, on {contest.index_title}"


def _verdicts(contest: Contest) -> pd.DataFrame:
    table = contest.skill if contest.differences is None else contest.differences
    texts = []
    row: Any
    for row in table.itertuples():
        leads = f"lead {row.leads}" if row.first_lead == row.last_lead else f"leads {row.leads}"
        is_alone = contest.differences is None
        verdict = against_climatology(row.forecast, row) if is_alone else against_rival(row)
        texts.append(f"At {leads}, {verdict}.")
    return table[_RANGE].assign(text=texts)


def _numbers(contests: dict[str, Contest]) -> TablePart:
    tables = {}
    for pair, (index, _, skill, differences) in contests.items():
        rows = skill[[*_RANGE, "forecast", "n", "years", "rps", "rpss", "low", "high"]]
        rows = rows.assign(
            error=skill["rps"].map("{:.3f}".format), skill=interval_column(skill, "rpss", "z.2f")
        )
        if differences is not None:
            gap = differences[[*_RANGE, "n", "years", "difference", "low", "high"]].assign(
                forecast=differences["forecast"] + " minus " + differences["against"],
                error=interval_column(differences, "difference", "+z.3f"),
            )
            rows = pd.concat([rows, gap])
        tables[pair] = rows.assign(target_index=index)
    table = stacked(tables, "pair")
    matched = [contest.cases.describe() for contest in contests.values()]
    about = ["95% intervals are in brackets. Over all leads: " + text for text in matched]
    return TablePart(
        "scores",
        "The numbers",
        pd.DataFrame({"pair": list(contests), "text": about}),
        table,
        {"forecast": "Forecast", "n": "Cases", "error": "Error (RPS)", "skill": "Skill (RPSS)"},
        wide=True,
        saved=table.drop(columns=["error", "skill"]),
    )


def _each_lead(table: pd.DataFrame) -> pd.DataFrame:
    single = table[table["first_lead"] == table["last_lead"]]
    return single.assign(lead=single["first_lead"]).drop(columns=_RANGE)


def _skill(contests: dict[str, Contest], colours: dict[str, str]) -> Chart:
    table = stacked({pair: _each_lead(one.skill) for pair, one in contests.items()}, "pair")
    return Chart(
        "skill_by_lead",
        "Skill at each lead",
        "Higher is better. The 95% intervals are shaded.",
        table[["pair", "forecast", "lead", "n", "years", "rps", "rpss", "low", "high"]],
        LEAD_AXIS,
        Axis("rpss", "Skill (RPSS)", rules=ZERO),
        {name: Mark("line", colour) for name, colour in colours.items()},
        series="forecast",
    )


def _difference(contests: dict[str, Contest]) -> Chart | None:
    tables, captions = {}, {}
    for pair, contest in contests.items():
        if (ranges := contest.differences) is None:
            captions[pair] = "This takes two forecasts."
            continue
        ends = [ranges.assign(lead=ranges[end]) for end in _RANGE]
        together = pd.concat(ends).drop_duplicates([*_RANGE, "lead"])
        tables[pair] = stacked({"One lead": _each_lead(ranges), _CHOSEN: together})
        first, second = contest.cases.names
        captions[pair] = (
            f"The error of {first} minus that of {second}, with 95% intervals. "
            f"Below zero, {first} was better."
        )
    if not tables:
        return None
    return Chart(
        "differences",
        "The difference at each lead",
        pd.DataFrame({"pair": list(captions), "text": list(captions.values())}),
        stacked(tables, "pair").drop(columns="leads"),
        LEAD_AXIS,
        Axis("difference", "Difference in error (RPS)", rules=ZERO),
        {_CHOSEN: Mark("line", DIFFERENCE, width=4), "One lead": Mark("dots", DIFFERENCE)},
    )


def _cases(contests: dict[str, Contest], usual: set[str]) -> TablePart:
    """A table to download, of the ``usual`` forecasts only: a user's may be of any size."""
    columns = ["forecast", "issue", "target", "lead", "observed", "la_nina", "neutral", "el_nino"]
    tables = {
        pair: contest.cases.to_pandas()[[*columns, "rps"]]
        for pair, contest in contests.items()
        if usual.issuperset(contest.cases.names)
    }
    held = "Each forecast at every lead: its chances, the outcome and its error."
    about = [held if pair in tables else "ensokit verify --out writes yours." for pair in contests]
    captions = pd.DataFrame({"pair": list(contests), "text": about})
    table = with_seasons(stacked(tables, "pair")).drop(columns="months")
    return TablePart("cases", "Every case", captions, table, {}, wide=True)


def _own(name: str, scored: OwnRecord, colours: dict[str, str]) -> Panel:
    cases, verdicts, by_lead = scored
    own = by_lead[by_lead["forecast"] == name]
    has_chances = "rpss" in own and own["rpss"].count()
    score = "rpss" if has_chances else "rmse"
    table = by_lead.dropna(subset=score)
    if by_lead.attrs["score"] != score:
        table = table.drop(columns=["low", "high"])
    chart = Chart(
        "own_skill",
        name,
        " ".join([*verdicts, cases.describe()]),
        table,
        LEAD_AXIS,
        Axis(score, "Skill (RPSS)" if has_chances else "Root mean square error", rules=ZERO),
        {forecast: Mark("line", colour) for forecast, colour in colours.items()},
        series="forecast",
    )
    carried = list(map(str, cases.data["scored"].dims[:-2]))
    return (
        chosen_by(chart, {dim: dim.capitalize() for dim in carried}) if carried else Panel([chart])
    )
