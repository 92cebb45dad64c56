"""The leaderboard: each forecast's rank and scores, and how they fall with lead."""

from itertools import cycle
from typing import Any, Final

import pandas as pd

from ensokit.benchmark.wording import GROUP_TITLES
from ensokit.core.words import listed
from ensokit.plot.colours import CPC, ENSOKIT, IRI, OBSERVED, SERIES
from ensokit.report.common import LEAD_AXIS, ZERO, interval_column, stacked
from ensokit.report.parts import Axis, Chart, Mark, Panel, TablePart, chosen_by
from ensokit.verification.verdicts import BY_CHANCE, Standing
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
_DASHES: Final = "solid", "dash", "dot"
_YOURS = [Mark("line", OBSERVED, width=3, dash=dash) for dash in _DASHES]
_CHOICE = ["entrant", "leads"]
_ALL_LEADS = "1-8"
_GROUPS = {"issued": "in real time", "past-only": "among reruns", "other": "among the others"}
_SCORES = {
    "rpss": ("Skill (RPSS)", "How good the chances were: 1 is perfect."),
    "correlation": ("Correlation", "How well the forecast followed the index: 1 is perfect."),
    "rmse": ("RMSE (°C)", "The root mean square error of the index: smaller is better."),
}


def content(section: LeaderboardSection) -> dict[str, Any]:
    board = section.board
    if board is None:
        return {"own": [], "panels": []}
    tables = board.tables()
    yours = [name for name in board.entered if name != "ensokit"]
    own = [_against_each(yours, tables["leaderboard"], tables["pairs"])] if yours else []
    panels = [_ranks(tables["leaderboard"], yours), _by_lead(tables["skill"], yours)]
    return {"own": own, "panels": panels, "by_chance": BY_CHANCE}


def _named(table: pd.DataFrame) -> pd.DataFrame:
    """A table of the board with the page's names for the rivals and for all the leads."""
    names = {"entrant": _NAMES, "against": _NAMES, "leads": {"all": _ALL_LEADS}}
    return table.replace(names).assign(target_index="ONI")


def _evidence(table: pd.DataFrame) -> "pd.Series[str]":
    ratios = table.assign(low=table["ratio_low"], high=table["ratio_high"])
    return table["score"].str.upper() + " ratio " + interval_column(ratios, "ratio", ".2f")


def _ranks(board: pd.DataFrame, yours: list[str]) -> Panel:
    board = _named(board).sort_values("entrant", key=lambda name: ~name.isin(yours), kind="stable")
    rank = board["rank"].map("{:.0f} ".format, na_action="ignore")
    judged = board["verdict"].str.capitalize() + ": " + _evidence(board)
    table = board[["entrant", "leads", "years"]].assign(
        standing=(rank + board["group"].map(_GROUPS)).fillna("No rank"),
        judged=judged.where(board["verdict"] != ""),
        **{key: board[key].map("{:z.2f}".format, na_action="ignore") for key in _SCORES},
    )
    columns = {"entrant": "Forecast", "standing": "Rank", "years": "Years"}
    columns |= {key: title for key, (title, _) in _SCORES.items()}
    about = "Their years differ, so only “Rank” and “Against AR2” compare the same cases."
    columns["judged"] = "Against AR2"
    shown = TablePart("leaderboard", "The ranks", about, table, columns, wide=True, saved=board)
    return chosen_by(shown, {"leads": "Leads"}, leads=_ALL_LEADS)


def _against_each(yours: list[str], board: pd.DataFrame, pairs: pd.DataFrame) -> Panel:
    """A user's forecast against every other, on the cases that each pair shares."""
    board, pairs = _named(board), _named(pairs[pairs["entrant"].isin(yours)])
    choices = board.loc[board["entrant"].isin(yours), _CHOICE]
    verdicts = [_standing(name, leads, board, pairs) for name, leads in choices.to_numpy()]
    table = pairs[[*_CHOICE, "against", "n"]].assign(
        verdict=pairs["verdict"].str.capitalize(), evidence=_evidence(pairs)
    )
    shown = TablePart(
        "your_forecast",
        "Your forecast against each of the others",
        "The ratio is your error divided by theirs, with its 95% interval. Below 1 is better.",
        table,
        {"against": "Against", "n": "Cases", "verdict": "Verdict on yours", "evidence": "Evidence"},
        wide=True,
        saved=pairs,
    )
    controls = {"entrant": "Forecast"} if len(yours) > 1 else {}
    first = {"leads": _ALL_LEADS}
    return Panel(
        [shown], controls | {"leads": "Leads"}, choices, first, choices.assign(text=verdicts)
    )


def _standing(name: str, leads: str, board: pd.DataFrame, pairs: pd.DataFrame) -> str:
    board = board[board["leads"] == leads].set_index("entrant")
    rank, group = board["rank"][name], board["group"][name]
    ranked = board.loc[board["group"] == group, "rank"].count()
    among = f"the group “{GROUP_TITLES[group]}”"
    place = "has no rank" if pd.isna(rank) else f"ranks {rank:.0f} of {ranked} in {among}"
    sentences = [f"At leads {leads}, {name} {place}."]
    own = pairs[(pairs["entrant"] == name) & (pairs["leads"] == leads)]
    for standing in Standing:
        if len(rivals := own["against"][own["verdict"] == standing]):
            sentences.append(f"It {standing.phrase} {listed(rivals, len(rivals))}.")
    return " ".join(sentences)


def _by_lead(skill: pd.DataFrame, yours: list[str]) -> Panel:
    skill = _named(skill)
    scores = {
        title: skill[["entrant", "lead", "n", "years", "target_index"]]
        .assign(value=skill[key])
        .dropna()
        for key, (title, _) in _SCORES.items()
    }
    chart = Chart(
        "leaderboard_by_lead",
        "How far ahead each has skill, on its own years",
        pd.DataFrame(_SCORES.values(), columns=["score", "text"]),
        stacked(scores, "score"),
        LEAD_AXIS,
        Axis("value", "Score", rules=ZERO),
        dict(_ENTRANTS.values()) | dict(zip(yours, cycle(_YOURS), strict=False)),
        series="entrant",
        wide=True,
    )
    return chosen_by(chart, {"score": "Score"})
