"""A hindcast with its skill, and the tables of any of ensokit's own forecasts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.forecasts import VARIABLES, to_table
from ensokit.core.indices import INDICES
from ensokit.core.result import Result
from ensokit.core.series import caption
from ensokit.core.words import counted, listed
from ensokit.forecasting.models.consolidated import PLUME, STATISTICAL
from ensokit.forecasting.observations import Observations
from ensokit.forecasting.prediction import Z_90
from ensokit.forecasting.protocol import Past
from ensokit.indices.definitions import CPC, Definition
from ensokit.verification.cases import Cases
from ensokit.verification.matching import match

SCORES = ("cases", "rpss", "rpss_low", "rpss_high", "correlation", "rmse")


@dataclass(frozen=True, eq=False, repr=False)
class Hindcast(Result):
    """A model's forecasts, and their skill against the observations that it learnt from.

    ``data`` holds the forecast of seasons, and any of months under names that start ``monthly_``.
    A model that is too short for a season has only its months, under the plain names.

    Examples
    --------
    >>> result = ek.run_hindcast("ar2", issues="2015-01:2015-12", last_lead=6)
    >>> result.forecast(averaging=1)["mean"].shape
    (12, 7)
    """

    @classmethod
    def of(
        cls,
        model: str,
        forecasts: dict[int, xr.Dataset],
        observations: Observations,
        past_only: xr.Dataset | None = None,
    ) -> Self:
        """The result of ``forecasts``, by their averaging, beside any ``past_only`` skill."""
        main = forecasts[max(forecasts)]
        data = main.assign_attrs(model=model, observations=caption(observations.target))
        if len(forecasts) > 1:
            names = {*forecasts[1].variables, *forecasts[1].dims}
            data = data.merge(forecasts[1].rename({name: f"monthly_{name}" for name in names}))
        past = observations.as_of(observations.time[-1] + 1)
        definition = replace(CPC, smoothing=max(forecasts))
        skill = skill_by_lead(main, past, definition)
        if not skill:
            return cls(data)
        table = skill_table(skill)
        if past_only is not None:
            fair = skill_table(skill_by_lead(past_only, past, definition))[
                ["lead", "correlation", "rmse"]
            ]
            table = table.merge(fair, "left", "lead", suffixes=("", "_past_only"))
        return cls(data).with_tables({"skill": table})

    def forecast(self, *, averaging: int = 3) -> xr.Dataset:
        """The forecast of seasons, or with ``averaging=1`` of months, as `hindcast` gives it."""
        if averaging not in self._averagings():
            raise InputError(f"this hindcast has no forecast with averaging={averaging}")
        prefix = "" if averaging == describe(self.data).averaging else "monthly_"
        data = self.data[[prefix + name for name in VARIABLES if prefix + name in self.data]]
        names = {*data.variables, *data.dims}
        data = data.rename({name: str(name).removeprefix(prefix) for name in names})
        data.attrs = describe(data).attrs() | {"averaging": averaging}
        return labelled(data)

    def findings(self) -> dict[str, str]:
        issues = months.ordinals(self.data["issue"].values)
        provenance = describe(self.data).provenance
        run = f"{provenance}: issues {months.describe(issues)}, {issues.size} in all"
        found = {"hindcast": f"{self.data.model}, {run}.\nObservations: {self.data.observations}."}
        skill = self.kept_tables().get("skill", pd.DataFrame())
        if "rmse_past_only" in skill:
            mean = skill.mean()
            found["hindsight"] = (
                "Each fit saw later years, as no forecaster can. Averaged over the leads, RMSE is "
                f"{mean['rmse']:.3f} and correlation {mean['correlation']:.2f}; past-only they are "
                f"{mean['rmse_past_only']:.3f} and {mean['correlation_past_only']:.2f}."
            )
        if "weights" in self.kept_tables():
            found["sources"] = _sources(self.kept_tables()["weights"])
        return found

    def tables(self) -> dict[str, pd.DataFrame]:
        """``probabilities``, ``seasonal`` and any ``monthly``, ``skill`` and ``weights``."""
        values = {name: forecast_table(f, "mean", "sd") for name, f in self._forecasts().items()}
        chances = forecast_table(self.forecast(averaging=max(self._averagings())), "probability")
        return {"probabilities": chances, **values, **self.kept_tables()}

    def arrays(self) -> dict[str, "xr.Dataset | Result"]:
        return {**self._forecasts()}

    def _averagings(self) -> dict[int, str]:
        if describe(self.data).averaging == 1:
            return {1: "monthly"}
        return {3: "seasonal", 1: "monthly"} if "monthly_mean" in self.data else {3: "seasonal"}

    def _forecasts(self) -> dict[str, xr.Dataset]:
        return {name: self.forecast(averaging=k) for k, name in self._averagings().items()}


def _sources(weights: pd.DataFrame) -> str:
    """What a consolidation blended, and how often."""
    issues = weights.groupby("source")["issues"].max().drop(STATISTICAL)
    used = [f"{name} at {counted(count, 'issue')}" for name, count in issues.items()]
    text = f"The statistical model is blended with {listed(used, 99) or 'no other source'}."
    if set(issues.index) - {PLUME}:
        text += " Hindcasts were made later, by today's models, so they flatter the past."
    return text


def forecast_table(forecast: xr.Dataset, *variables: str) -> pd.DataFrame:
    """Rows of a forecast that say what they are, so that they read back as the same."""
    stated = describe(forecast)
    return to_table({name: forecast[name] for name in variables}).assign(
        target_index=stated.index_key,
        averaging=stated.averaging,
        dataset=stated.dataset or "",
        provenance=stated.provenance,
        quantity=stated.quantity,
        units=stated.units or "",
    )


def skill_by_lead(seasons: xr.Dataset, past: Past, definition: Definition = CPC) -> xr.Dataset:
    """Scores of a seasonal hindcast against the index in ``past``; empty if none can be scored.

    ``cases``, ``rpss`` with its interval, ``correlation`` and ``rmse`` are by lead, and
    ``coverage`` is over all leads.
    """
    monthly = past.recorded().series
    observed = monthly.copy(data=definition.smoothed(monthly.values))
    if (at_targets(observed, seasons) + seasons["mean"]).isnull().all():
        return xr.Dataset()
    # Both are of one series, whatever its name, so it may stand in for ONI.
    seasons = labelled(seasons, index=INDICES["oni"], averaging=3)
    observed = labelled(observed, index=INDICES["oni"], averaging=3)
    cases = match(seasons, observed, categories=definition.categories)
    table = cases.skill(by="lead", score="rpss").set_index("lead")
    table = table.rename(columns={"n": "cases", "low": "rpss_low", "high": "rpss_high"})
    return table[list(SCORES)].to_xarray().assign(coverage=coverage(cases))


def skill_table(skill: xr.Dataset) -> pd.DataFrame:
    """The scores of `skill_by_lead`, a row a lead."""
    return skill[list(SCORES)].to_dataframe().reset_index()


def coverage(cases: Cases) -> float:
    """The share of outcomes inside the central 90% of their Gaussian forecasts."""
    errors = (abs(cases.data["observed"] - cases.data["mean"]) / cases.data["sd"]).values
    return float(np.mean(errors[~np.isnan(errors)] <= Z_90))
