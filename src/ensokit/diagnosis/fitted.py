"""A fitted correction, which can be saved and applied to new forecasts."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.result import Result
from ensokit.core.words import listed
from ensokit.diagnosis import wording
from ensokit.diagnosis.methods import Coefficients
from ensokit.ensembles.members import Ensemble, as_ensemble, ensemble_mean, shifted
from ensokit.ensembles.starts import Starts


class FittedCorrection(Result):
    """``(ensemble mean − bias) @ weights + intercept``, for each model and start month.

    Parameters
    ----------
    data
        As `fit_correction` makes it: ``bias(model, start_month, period, lead)``,
        ``weights(..., from_lead, lead)``, ``intercept(..., lead)`` and the training years ``n``.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2000-01"), averaging=1)
    >>> ek.fit_correction(hindcast, sst, leads="0-5").weights.shape
    (1, 12, 6, 6)
    """

    def apply(self, forecast: Ensemble) -> xr.Dataset:
        """The corrected ``mean`` of a forecast, and its ``members`` if it has them.

        Members keep their departures from the ensemble mean, so the spread is unchanged. The
        forecast must be what the hindcast was: the same models, index and kind of values.
        """
        ensemble, fitted = as_ensemble(forecast), self.data
        self._check(ensemble)
        lone = "model" not in forecast.dims and ensemble.sizes["model"] == 1
        if not lone or "model" in forecast.coords or fitted.sizes["model"] > 1:
            unknown = ensemble.indexes["model"].difference(fitted.indexes["model"])
            if unknown.size:
                raise InputError(
                    f"no correction was fitted for {listed(unknown)}; "
                    f"the models are {listed(fitted['model'])}"
                )
            fitted = fitted.sel(model=ensemble["model"].values)
        given = int(ensemble_mean(ensemble).count())
        ensemble = ensemble.reindex(lead=fitted["lead"].values)
        means = _corrected_means(ensemble, fitted)
        if np.isnan(means).all():
            raise InputError(
                f"nothing can be corrected: the fit needs leads {listed(fitted['lead'], 24)} and "
                f"a start in {wording.start_months(fitted)}; fit it on this forecast's `leads=`"
            )
        lost = given - np.count_nonzero(~np.isnan(means))
        if lost:
            note(f"{lost:,} forecasts, at starts or leads that the fit lacks, are left out.")
        trained_to = fitted.attrs["trained_to"]
        is_new = months.ordinal(ensemble["issue"].values[0]) > months.ordinal(trained_to)
        if not is_new:
            note(f"The fit saw observations to {trained_to}; earlier issues are no test.")
        result = describe(fitted)
        ensemble = labelled(
            ensemble,
            quantity=result.quantity,
            units=result.units,
            base_period=result.base_period,
            provenance="past-only" if is_new else "hindcast",
        )
        corrected = moved_to(ensemble, means)
        return corrected.squeeze("model", drop=True) if lone else corrected

    def _check(self, ensemble: xr.Dataset) -> None:
        new = describe(ensemble)
        pairs = {
            "quantity": (new.quantity or "unknown", self.data.attrs["takes"]),
            "averaging": (new.averaging, describe(self.data).averaging),
            "index": (new.index_key, self.data.attrs["target_index"]),
        }
        for label, (now, then) in pairs.items():
            if now != then and "unknown" not in (now, then):
                raise InputError(
                    f"the new forecast's {label} is {now} and the hindcast's was {then}; "
                    "prepare both in the same way"
                )

    def tables(self) -> dict[str, pd.DataFrame]:
        """``weights``: the weight of each forecast lead in each corrected lead."""
        return {"weights": self.data["weights"].to_dataframe().reset_index()}

    def findings(self) -> dict[str, str]:
        """A sentence on the ``fit``."""
        return {"fit": wording.fit(self.data)}


def _corrected_means(ensemble: xr.Dataset, fitted: xr.Dataset) -> Floats:
    starts = Starts.of(ensemble)
    fitted = fitted.reindex(start_month=starts.months)
    coefficients = Coefficients(*(fitted[name].values for name in Coefficients._fields))
    means = starts.spread(ensemble_mean(ensemble).values)
    return starts.gather(coefficients.apply(means, starts.after(fitted["second_period"].values)))


def moved_to(ensemble: xr.Dataset, means: Floats) -> xr.Dataset:
    """An ensemble whose members are shifted onto new ``means (model, issue, lead)``."""
    old = ensemble_mean(ensemble)
    moved = shifted(ensemble, old.copy(data=means) - old).assign(mean=(old.dims, means))
    for values in moved.data_vars.values():
        values.attrs = {"units": describe(ensemble).units or ""}
    return moved
