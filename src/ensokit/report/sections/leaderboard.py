"""The leaderboard: each forecast's rank and scores, and how they fall with lead."""

from typing import Any

import pandas as pd

from ensokit.plot.colours import CPC, ENSOKIT, IRI, SERIES
from ensokit.report.common import LEAD_AXIS, ZERO, interval_column, stacked
from ensokit.report.parts import Axis, Chart, Mark, Panel, TablePart, chosen_by
from ensokit.verification.verdicts import BY_CHANCE
from ensokit.workflows.report.studies import LeaderboardSection

_ENTRANTS = {
    "climatology": ("Climatology", Mark("line", SERIES[7], width=1.5)),
    "persistence": ("Persistence", Mark("line", SERIES[1], width=1.5)),
    "ar2": ("AR2", Mark("line", SERIES[4], width=1.5)),
    "plume": ("IRI's plume", Mark("line", IRI, dash="dash")),
    "iri": ("IRI", Mark("line", IRI)),
    "cpc": ("CPC", Mark("line", CPC)),
    "ensokit": ("ensokit", Mark("line", ENSOKIT)),
}
_NAMES = {key: name for key, (name, _) in _ENTRANTS.items()}
_ALL_LEADS = "1-8"
_GROUPS = {"issued": "in real time", "past-only": "of the reruns", "other": "of the others"}
_SCORES = {
    "rpss": ("Skill (RPSS)", "How good the chances were: 1 is perfect."),
    "correlation": ("Correlation", "How well the forecast followed the index: 1 is perfect."),
    "rmse": ("Typical miss (°C)", "The root mean square error of the index: less is better."),
}


def content(section: LeaderboardSection) -> dict[str, Any]:
    if section.board is None:
        return {"panels": []}
    tables = section.board.tables()
    panels = [_ranks(tables["leaderboard"]), _by_lead(tables["skill"])]
    return {"panels": panels, "by_chance": BY_CHANCE}


def _ranks(board: pd.DataFrame) -> Panel:
    ratios = board.assign(low=board["ratio_low"], high=board["ratio_high"])
    evidence = board["score"].str.upper() + " ratio " + interval_column(ratios, "ratio", ".2f")
    rank = board["rank"].map("{:.0f} ".format, na_action="ignore") + board["group"].map(_GROUPS)
    table = board.assign(
        entrant=board["entrant"].map(_NAMES),
        leads=board["leads"].replace("all", _ALL_LEADS),
        standing=rank,
        judged=(board["verdict"].str.capitalize() + ": " + evidence).where(board["verdict"] != ""),
        **{
            f"{key}_rounded": board[key].map("{:z.2f}".format, na_action="ignore")
            for key in _SCORES
        },
    )
    columns = {"entrant": "Forecast", "standing": "Rank", "years": "Years"}
    columns |= {f"{key}_rounded": title for key, (title, _) in _SCORES.items()}
    about = "Their years differ, so only “Rank” and “Against AR2” compare like with like."
    shown = TablePart(
        "leaderboard",
        "The standings",
        about,
        table,
        columns | {"judged": "Against AR2"},
        wide=True,
    )
    return chosen_by(shown, {"leads": "Leads"}, leads=_ALL_LEADS)


def _by_lead(skill: pd.DataFrame) -> Panel:
    skill = skill.assign(entrant=skill["entrant"].map(_NAMES))
    scores = {
        title: skill[["entrant", "lead", "n", "years"]].assign(value=skill[key]).dropna()
        for key, (title, _) in _SCORES.items()
    }
    chart = Chart(
        "leaderboard_by_lead",
        "How far ahead each has skill, on its own years",
        pd.DataFrame(_SCORES.values(), columns=["score", "text"]),
        stacked(scores, "score"),
        LEAD_AXIS,
        Axis("value", "Score", rules=ZERO),
        dict(_ENTRANTS.values()),
        series="entrant",
        wide=True,
    )
    return chosen_by(chart, {"score": "Score"})
