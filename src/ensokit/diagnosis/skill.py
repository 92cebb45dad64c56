"""The skill of a hindcast ensemble, once its drift is removed."""

import pandas as pd

from ensokit.core.leads import Leads
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike
from ensokit.ensembles.drift import ensemble_anomalies
from ensokit.ensembles.members import Ensemble, as_ensemble, is_issued, units_of
from ensokit.ensembles.observations import observed_anomalies
from ensokit.verification.cases import Cases
from ensokit.verification.matching import match

_GROUPS = {
    "skill": [],
    "skill_by_lead": ["lead"],
    "skill_by_start_month": ["start_month"],
    "skill_by_target_month": ["target_month", "lead"],
}


@keeps_notes
def hindcast_cases(
    forecast: Ensemble,
    observed: SeriesLike,
    *,
    issues: Period | None = None,
    leads: Leads | None = None,
    climatology_break: str | None = "known",
) -> Cases:
    """`match` for a hindcast, after `ensemble_anomalies` has removed its mean error.

    That mean is of the scored years themselves, as is usual, which flatters the errors a little.
    Forecasts that were really issued are scored as they stand.

    Parameters
    ----------
    forecast
        Hindcasts of a monthly SST index on ``(issue, lead)``, and any of ``model`` and ``member``.
    observed
        A series of the same index.
    issues, leads
        The cases to score, as ``1991-06:2020-06`` and ``0-8``.
    climatology_break
        As for `ensemble_anomalies`.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2005-01"), averaging=1)
    >>> cases = ek.hindcast_cases(hindcast, sst, leads="0-2")
    >>> cases.skill("lead")["lead"].tolist()
    [0, 1, 2]
    """
    ensemble = as_ensemble(forecast, issues=issues, leads=leads)
    if ensemble.sizes.get("member") == 1:
        ensemble = ensemble.squeeze("member", drop=True).rename(members="mean")
    series = observed_anomalies(ensemble, observed)
    if not is_issued(ensemble):
        ensemble = ensemble_anomalies(
            ensemble, observed=series, climatology_break=climatology_break
        )
    return match({"hindcast": ensemble}, series)


def skill_tables(cases: Cases) -> dict[str, pd.DataFrame]:
    """Every score of `hindcast_cases` in each usual grouping, and the rank histogram."""
    tables = {name: cases.skill(by, score=["correlation", "rmse"]) for name, by in _GROUPS.items()}
    units = units_of(cases.data)
    if units:
        tables = {name: table.assign(units=units) for name, table in tables.items()}
    if "size" in cases.data:
        tables["rank_histogram"] = cases.rank_histogram(bins=10)
    return {name: table.drop(columns="forecast") for name, table in tables.items()}
