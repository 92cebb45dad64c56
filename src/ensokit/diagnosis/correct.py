"""Correct hindcasts out of sample, and fit a correction for forecasts to come."""

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import at_targets, targets
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.description import describe, labelled
from ensokit.core.errors import InputError, note
from ensokit.core.leads import Leads
from ensokit.core.months import Period
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, caption
from ensokit.diagnosis.correction import Correction, scored
from ensokit.diagnosis.drift import years_out
from ensokit.diagnosis.fitted import FittedCorrection, moved_to
from ensokit.diagnosis.methods import METHODS, Coefficients, fit
from ensokit.ensembles.drift import breaks
from ensokit.ensembles.members import (
    FEWEST_YEARS,
    MAX_LEADS,
    Ensemble,
    as_ensemble,
    checked_modes,
    ensemble_mean,
    is_issued,
    is_standardised,
)
from ensokit.ensembles.observations import model_observations, needs_standardising, normals
from ensokit.ensembles.starts import (
    Starts,
    borrows_climatology,
    climatologies,
    in_period,
    note_borrowing,
)
from ensokit.forecasting.splits import Fold, Split, refit
from ensokit.indices.anomalies import as_anomalies

MAX_FOLDS = 500
_TOO_SHORT = (
    f"a correction takes {FEWEST_YEARS} training years of one start month with observations; "
    "give a longer hindcast, or leave fewer years out"
)


class Training:
    """Ensemble ``means (model, start month, year, lead)``, and the ``observed`` series.

    Full values are made anomalies inside each fit, unless they are to have a ``fixed_base``.
    """

    def __init__(
        self,
        ensemble: xr.Dataset,
        observed: SeriesLike,
        modes: int | None,
        climatology_break: str | None,
        *,
        fixed_base: bool,
    ) -> None:
        if ensemble.sizes["lead"] > MAX_LEADS:
            raise InputError(f"a correction takes at most {MAX_LEADS} leads; choose with `leads=`")
        self.modes = checked_modes("modes", modes, ensemble.sizes["lead"])
        series = model_observations(ensemble, observed)
        if at_targets(series, ensemble).isnull().all():
            raise InputError(f"the forecasts' months lie outside {caption(series)}")
        self.ensemble = ensemble
        self.targets = targets(ensemble).values
        self.fits_scale = needs_standardising(ensemble, series)
        self.observed = as_anomalies(series) if fixed_base and not self.fits_scale else series
        self.fits_normal = self.fits_scale or describe(self.observed).quantity == "absolute"
        self.starts = Starts.of(ensemble)
        self.means = self.starts.spread(ensemble_mean(ensemble).values)
        self.breaks = breaks(ensemble, climatology_break)
        self.later = self.starts.after(self.breaks)

    def truth(self, series: xr.DataArray) -> Floats:
        """A series at the targets ``(start month, year, lead)``."""
        return self.starts.spread(at_targets(series, self.ensemble).values)

    def normal(self, series: xr.DataArray) -> tuple[Floats, Floats]:
        """What to subtract from `truth`, and what to divide it by."""
        mean, sd = normals(series, self.targets)
        month = (self.starts.issues[:, :1, None] + self.ensemble["lead"].values) % 12
        normal = mean[month] if self.fits_normal else np.zeros(month.shape)
        scale = sd[month] if self.fits_scale else np.ones(month.shape)
        return normal, scale

    def fit(self, series: xr.DataArray, issues: Ints) -> dict[str, Coefficients]:
        """Each method, from these observations and issues alone."""
        train = np.isin(self.starts.issues, issues)[..., None]
        normal, scale = self.normal(series)
        anomalies = np.where(train, (self.truth(series) - normal) / scale, np.nan)
        means = np.where(train, self.means, np.nan)
        return fit(means, anomalies, self.later, modes=self.modes, issued=is_issued(self.ensemble))

    def as_corrected(self, data: xr.Dataset, own_base: str) -> xr.Dataset:
        """Data labelled as the corrected forecasts are."""
        model, seen = describe(self.ensemble), describe(self.observed)
        base = own_base if self.fits_normal else seen.base_period or "that of the observations"
        if is_standardised(self.ensemble):
            return labelled(data, model, quantity="standardised", units="1", base_period=base)
        units = seen.units or model.units
        return labelled(data, model, quantity="anomaly", units=units, base_period=base)


@keeps_notes
def correct(
    forecast: Ensemble,
    observed: SeriesLike,
    *,
    method: str = "eof",
    split: Split | None = None,
    issues: Period | None = None,
    leads: Leads | None = None,
    modes: int | None = None,
    climatology_break: str | None = "known",
) -> Correction:
    """Correct each model's ensemble means from other years, and score every method alike.

    Climatologies, EOFs and coefficients are fitted for each start month inside each fold.

    Observed anomalies keep their base period. If the observations are full values, the result
    is anomalies from each fold's own mean, so that no test year shapes it. That is kept as the
    coordinate ``climatology``, by which `match` and `diagnose` put the folds on one base.

    Parameters
    ----------
    forecast
        Hindcasts of a monthly SST index on ``(issue, lead)``, and any of ``model`` and ``member``.
    observed
        A series of the same index.
    method
        What gives the corrected forecast. With ``eof`` the leading PCs of the forecast predict
        those of the observations, and the first lead is left alone. ``shrunken`` makes as much
        of that change as helped in the training years, ``lead`` is one regression a lead, and
        ``bias`` removes the mean error.
    split
        `LeaveYearsOut` or `PastOnly`. By default five years are left out at a time, or a
        fortieth of a hindcast of over 200 years.
    issues, leads
        The cases to use, as ``1991-06:2020-06`` and ``0-8``.
    modes
        The number of EOFs in the regression; by default two.
    climatology_break
        As for `ensemble_anomalies`.

    References
    ----------
    Tippett and L'Heureux (2020), Low-dimensional representations of Niño 3.4 evolution and the
    spring persistence barrier.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2000-01"), averaging=1)
    >>> gain = ek.correct(hindcast, sst, leads="0-8").to_pandas()
    >>> bool(gain["mse_corrected"][0] < gain["mse_raw"][0])
    True
    """
    _check_method(method)
    ensemble = as_ensemble(forecast, issues=issues, leads=leads)
    split = split or years_out(ensemble, 5)
    issued = is_issued(ensemble)
    training = Training(ensemble, observed, modes, climatology_break, fixed_base=issued)
    starts = training.starts
    corrected, normal, scale = _out_of_sample(training, split)
    errors, truth = _errors(training, corrected * scale + normal, tested=~np.isnan(normal))

    result = training.as_corrected(ensemble, "the training years of each fold")
    result = labelled(result, provenance=split.provenance)
    result = moved_to(result, starts.gather(corrected[list(METHODS).index(method)]))
    units = {"units": describe(training.observed).units or ""}
    if training.fits_normal:
        result.coords["climatology"] = ("issue", "lead"), starts.gather(normal), units
    if training.fits_scale:
        result.coords["climatology_sd"] = ("issue", "lead"), starts.gather(scale), units
    result = result.isel(issue=~np.isnan(starts.gather(normal)).all(-1))
    data = result.merge(scored(errors, truth, starts, ensemble), join="exact").assign_attrs(
        method=method,
        raw="as issued" if issued else "minus its mean error over all the years",
        observations=caption(training.observed),
    )
    return Correction(data)


def _check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"{method!r} is no method of correction; use {', '.join(METHODS)}")


def _out_of_sample(training: Training, split: Split) -> tuple[Floats, Floats, Floats]:
    """Forecasts ``(method, model, start month, year, lead)``, and their folds' normal and scale."""
    starts, means, later = training.starts, training.means, training.later
    issues = months.ordinals(training.ensemble["issue"].values)
    last_lead = int(training.ensemble["lead"].max())
    for count, _ in enumerate(split.folds(issues, last_lead)):
        if count == MAX_FOLDS:
            raise InputError(f"more than the limit of {MAX_FOLDS} folds; test more years in each")
    corrected = np.full((len(METHODS), *means.shape), np.nan)
    normal, scale = np.full((2, *means.shape[1:]), np.nan)
    present = np.asarray(~np.isnan(means).all(-1))
    borrows = np.zeros(present.shape, bool)

    def fit_fold(series: xr.DataArray, fold: Fold) -> None:
        test = np.isin(starts.issues, fold.test)
        years = test.any(0)
        for k, coefficients in enumerate(training.fit(series, fold.train).values()):
            values = coefficients.apply(means[:, :, years], later[:, :, years])
            corrected[k][:, test] = values[:, test[:, years]]
        fold_normal, fold_scale = training.normal(series)
        np.copyto(normal, fold_normal, where=test[..., None])
        np.copyto(scale, fold_scale, where=test[..., None])
        used = present & np.isin(starts.issues, fold.train)
        fitted = present & (used.sum(-1, keepdims=True) >= FEWEST_YEARS)
        borrows[:, test] = (fitted & borrows_climatology(used, later))[:, test]

    refit(split, issues, training.observed, fit_fold, last_lead=last_lead)
    note_borrowing(starts, borrows)
    return corrected, normal, scale


def _errors(training: Training, corrected: Floats, tested: Bools) -> tuple[Floats, Floats]:
    """The raw forecast's errors and each method's on the cases that all have, and the anomalies."""
    truth = training.truth(training.observed)
    normal, scale = training.normal(training.observed)
    anomalies = (truth - normal) / scale
    raw = training.means - anomalies
    if not is_issued(training.ensemble):
        raw -= in_period(climatologies(raw, training.later), training.later)
    errors = np.concatenate([raw[None], (corrected - truth) / scale])
    complete = ~np.isnan(errors).any(0)
    if not complete.any():
        raise InputError(_TOO_SHORT)
    lost = np.count_nonzero(tested & ~np.isnan(raw) & ~complete)
    if lost:
        note(
            f"{lost:,} of {lost + complete.sum():,} forecasts with observations are left out: they "
            f"lack a lead that the correction needs, or {FEWEST_YEARS} training years."
        )
    return np.where(complete, errors, np.nan), anomalies


@keeps_notes
def fit_correction(
    forecast: Ensemble,
    observed: SeriesLike,
    *,
    method: str = "eof",
    issues: Period | None = None,
    leads: Leads | None = None,
    modes: int | None = None,
    climatology_break: str | None = "known",
) -> FittedCorrection:
    """Fit one of the methods of `correct` to all of a hindcast, for use on new forecasts.

    Parameters
    ----------
    forecast, method, issues, leads, modes, climatology_break
        As for `correct`.
    observed
        A series of the same index. Full values are first made anomalies, from 1991-2020 if they
        cover it.

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> hindcast = ek.hindcast(ek.Persistence(), sst, split=ek.PastOnly("2000-01"), averaging=1)
    >>> fitted = ek.fit_correction(hindcast, sst, issues=":2013", leads="0-5")
    >>> fitted.apply(hindcast.sel(issue=["2015-06"])).provenance
    'past-only'
    """
    _check_method(method)
    ensemble = as_ensemble(forecast, issues=issues, leads=leads)
    training = Training(ensemble, observed, modes, climatology_break, fixed_base=True)
    coefficients = training.fit(training.observed, training.starts.issues)[method]
    if np.isnan(coefficients.intercept).all():
        raise InputError(_TOO_SHORT)
    dims = "model", "start_month"
    variables = {
        "bias": ((*dims, "period", "lead"), coefficients.bias),
        "weights": ((*dims, "from_lead", "lead"), coefficients.weights),
        "intercept": ((*dims, "lead"), coefficients.intercept),
        "n": (dims, coefficients.n),
        "second_period": ("model", training.breaks),
    }
    coords = {
        "model": ensemble["model"].values,
        "start_month": training.starts.months,
        "lead": ensemble["lead"].values,
        "from_lead": ensemble["lead"].values,
    }
    stated = describe(ensemble)
    seen = training.targets[at_targets(training.observed, ensemble).notnull().values]
    last_seen = seen.max() + 1 if stated.averaging == 3 else seen.max()
    data = training.as_corrected(xr.Dataset(variables, coords), "the training years")
    data = data.assign_attrs(
        method=method,
        takes=stated.quantity or "unknown",
        target_index=stated.index_key,
        trained_to=months.label(last_seen),
    )
    return FittedCorrection(data)
