"""Trajectory EOFs: the few patterns in time that make up a year of an index."""

from math import ceil

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints, Labelled
from ensokit.core.description import Description, describe, labelled
from ensokit.core.errors import InputError
from ensokit.core.result import keeps_notes
from ensokit.core.series import SeriesLike, first_month, index_name
from ensokit.ensembles.members import FEWEST_YEARS
from ensokit.evolution import wording
from ensokit.evolution.analysis import (
    CALENDAR,
    CONSTANT,
    Analysis,
    dataset_like,
    only,
    prepared,
    screen,
)
from ensokit.evolution.correlation import pair_correlation, year_windows
from ensokit.evolution.segments import EOFs, decompose, project

LONGEST_SEGMENT = 60
Z_95 = 1.959964
_FARTHEST_MEAN = 5  # standard deviations; no period of the same quantity lies so far off


class TrajectoryEOFs(Analysis):
    """The EOFs of a series' segments, for each of the twelve start months.

    - ``eof (start_month, mode, lead)``, in the series' units; lead 0 is the start month
    - ``pc (start_month, mode, year)``, of unit variance, by the year in which a segment starts
    - ``variance_fraction (start_month, mode)``, and ``monthly_fraction``, the share of each
      month's variance, which also has ``lead``
    - ``eigenvalue`` with North's 95% interval ``eigenvalue_low`` to ``eigenvalue_high``, and
      ``degenerate``, true if that interval overlaps the next mode's
    - ``mean_segment`` and ``monthly_variance (start_month, lead)``
    - ``n (start_month)``, the number of segments, and ``record``, what they were cut from

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34"))
    >>> eofs.reconstruct(start_month=6, modes=2).sel(time="1997-12").values.round()
    array([3.])
    """

    @property
    def series(self) -> xr.DataArray:
        """What was analysed. It is stored as ``record``, since ``series`` can be a dimension."""
        return self.data["record"].rename(self.data.attrs.get("series_name", "record"))

    @property
    def usable(self) -> xr.DataArray:
        """Which series have EOFs."""
        return self.eigenvalue.isel(start_month=0, mode=0, drop=True).notnull()

    def unexplained(self, *, modes: int = 2, by_month: bool = False) -> xr.DataArray:
        """The share of variance that the first ``modes`` leave, in all or at each lead."""
        shares = leading(self.monthly_fraction if by_month else self.variance_fraction, modes)
        return (1 - shares.sum("mode", skipna=False)).clip(0).rename("unexplained")

    def anomaly(self, *, start_month: int = 6) -> xr.DataArray:
        """The series minus the mean segment, in the months that complete segments cover."""
        departures = starting(self._segments(self.series), start_month)
        departures = departures - starting(self.mean_segment, start_month)
        return self._on_time(departures.where(departures.notnull().all("lead")), start_month)

    def reconstruct(self, *, start_month: int = 6, modes: int = 2) -> xr.DataArray:
        """The anomaly as the first ``modes`` give it. Overlapping segments are averaged."""
        pc = leading(starting(self.pc, start_month), modes)
        eof = leading(starting(self.eof, start_month), modes)
        return self._on_time(xr.dot(pc, eof, dim="mode"), start_month)

    def residual(self, *, start_month: int = 6, modes: int = 2) -> xr.DataArray:
        """The `anomaly` minus its reconstruction."""
        anomaly = self.anomaly(start_month=start_month)
        kept = self.reconstruct(start_month=start_month, modes=modes)
        return anomaly.copy(data=anomaly.values - kept.values)

    def project(self, series: SeriesLike) -> xr.DataArray:
        """The PCs ``(start_month, mode, year)`` of another series or period on these EOFs.

        The mean segment of this analysis is removed, so anomalies must share its base period.
        """
        series = prepared(series)
        _check_alike(self.series, series)
        pcs: xr.DataArray = xr.apply_ufunc(
            project,
            self._segments(series),
            self.mean_segment,
            self.eof,
            input_core_dims=[["year", "lead"], ["lead"], ["mode", "lead"]],
            output_core_dims=[["year", "mode"]],
            keep_attrs=False,
        )
        return pcs.transpose(..., "start_month", "mode", "year").rename("pc")

    def pc_correlation(self) -> xr.DataArray:
        """The correlation ``(start_month, mode, later_mode)`` of a segment's PCs with the next's.

        The next segment is the first that does not overlap it: next year's, for twelve months.
        """
        years_on = ceil(self.data.sizes["lead"] / 12)
        modes = np.arange(self.data.sizes["mode"])
        now = self.pc.transpose(..., "year", "mode")
        rows = np.concatenate([now.values, now.shift(year=-years_on).values], -1)
        found = pair_correlation(
            np.nan_to_num(rows), ~np.isnan(rows), modes[:, None], modes + modes.size
        )
        like = now.isel(year=0, drop=True).expand_dims(later_mode=modes + 1, axis=-1)
        return like.copy(data=found).rename("pc_correlation")

    def to_pandas(self) -> pd.DataFrame:
        """One row for each start month and mode."""
        others = "eigenvalue", "eigenvalue_low", "eigenvalue_high", "degenerate", "n"
        columns = {"fraction": self.variance_fraction} | {name: self.data[name] for name in others}
        return self._table(columns, ["start_month", "mode"])

    def tables(self) -> dict[str, pd.DataFrame]:
        by_mode = "start_month", "mode"
        patterns = {"eof": self.eof, "fraction": self.monthly_fraction}
        correlation = {"correlation": self.pc_correlation()}
        return {
            "variance": self.to_pandas(),
            "eofs": self._table(patterns, [*by_mode, "lead"]),
            "pcs": self._table({"pc": self.pc}, [*by_mode, "year"]),
            "pc_correlation": self._table(correlation, [*by_mode, "later_mode"]),
        }

    def findings(self) -> dict[str, str]:
        return {"variance": wording.variance(self.data)}

    def _segments(self, series: xr.DataArray) -> xr.DataArray:
        length = self.data.sizes["lead"]
        rows = np.stack(_segments_by_start(series, length), -3)
        coords = {"start_month": CALENDAR, "year": _years(series), "lead": np.arange(length)}
        return dataset_like(series, {"rows": (list(coords), rows)}, **coords)["rows"]

    def _on_time(self, rows: xr.DataArray, start_month: int) -> xr.DataArray:
        """Segments ``(year, lead)`` laid end to end on the series' own months."""
        series = self.series
        values = rows.transpose(*series.dims[:-1], "year", "lead").values
        years, length = values.shape[-2:]
        total, count = np.zeros((2, *series.shape[:-1], 12 * years + 12 + length))
        for lead in range(length):
            first = start_month - 1 + lead
            place = slice(first, first + 12 * years, 12)
            total[..., place] += np.nan_to_num(values[..., lead])
            count[..., place] += ~np.isnan(values[..., lead])
        from_january = total / np.where(count > 0, count, np.nan)
        skip = first_month(series) % 12
        anomaly = series.copy(data=from_january[..., skip : skip + series.sizes["time"]])
        if describe(series).quantity != "standardised":
            anomaly = labelled(anomaly, quantity="anomaly")
        return labelled(anomaly.rename("anomaly"), base_period=None)


@keeps_notes
def trajectory_eofs(series: SeriesLike, *, length: int = 12, modes: int = 3) -> TrajectoryEOFs:
    """The EOFs of a series' segments, one a year, for every start month.

    With ``X = U S Vᵀ`` the n segments minus their mean, the PCs are ``√(n−1) U`` and the EOFs
    ``S Vᵀ / √(n−1)``, so full values and anomalies give the same result. EOF1 is positive in
    December and EOF2 in May. A segment with a gap is left out. North's interval is
    ``λ (1 ± 1.96 √(2/N))``, where N counts overlapping segments as ``12 / length`` each.

    Parameters
    ----------
    series
        Monthly values or anomalies on ``time``, in any units. Further dimensions are carried.
    length
        Months in a segment, from 2 to 60.
    modes
        EOFs to keep.

    References
    ----------
    Tippett and L'Heureux (2020), npj Clim. Atmos. Sci. 3, 24, eq. 2.

    Examples
    --------
    >>> eofs = ek.trajectory_eofs(ek.load("nino34").sel(time=slice("1982", "2019-06")))
    >>> eofs.variance_fraction.sel(start_month=[6, 12], mode=1).values.round(1)
    array([0.9, 0.5])
    """
    check_segments(length, modes)
    series = prepared(series)
    segments = _segments_by_start(series, length)
    by_start = [decompose(rows, modes, start) for start, rows in enumerate(segments, 1)]
    found = EOFs(*(np.stack(part, series.ndim - 1) for part in zip(*by_start, strict=True)))
    too_short = (
        f"the record is too short: every start month needs {fewest_segments(modes)} complete "
        f"{length}-month segments; give a longer period, or one with fewer gaps"
    )
    checks = {
        too_short: found.n.min(-1) >= fewest_segments(modes),
        CONSTANT: ~np.isnan(found.eigenvalues).any((-2, -1)),
    }
    usable = screen(series, checks)
    eofs = only(usable, found.eofs)
    eigenvalues = only(usable, found.eigenvalues)
    variance = only(usable, found.variance)
    low, high, degenerate = _north_test(eigenvalues, found.n, length)
    monthly_fraction = eofs**2 / np.where(variance > 0, variance, np.nan)[..., None, :]
    by_mode, by_lead = ("start_month", "mode"), ("start_month", "lead")
    data = dataset_like(
        series,
        {
            "eof": ((*by_mode, "lead"), eofs),
            "pc": ((*by_mode, "year"), only(usable, found.pcs.mT)),
            "variance_fraction": (by_mode, eigenvalues[..., :modes] / variance.sum(-1)[..., None]),
            "monthly_fraction": ((*by_mode, "lead"), monthly_fraction),
            "eigenvalue": (by_mode, eigenvalues[..., :modes]),
            "eigenvalue_low": (by_mode, low[..., :modes]),
            "eigenvalue_high": (by_mode, high[..., :modes]),
            "degenerate": (by_mode, degenerate[..., :modes]),
            "mean_segment": (by_lead, only(usable, found.mean)),
            "monthly_variance": (by_lead, variance),
            "n": (["start_month"], found.n),
        },
        start_month=CALENDAR,
        mode=range(1, modes + 1),
        lead=range(length),
        year=_years(series),
    )
    for name in ("eof", "mean_segment"):
        data.variables[name].attrs = Description(units=describe(series).units).attrs()
    data["record"] = series
    data.attrs["series_name"] = index_name(series)
    return TrajectoryEOFs(data)


def check_segments(length: int, modes: int) -> None:
    """Refuse segments or modes that are out of range."""
    if not 2 <= length <= LONGEST_SEGMENT:
        raise InputError(f"`length={length}` must be from 2 to {LONGEST_SEGMENT} months")
    if not 1 <= modes <= length:
        raise InputError(f"`modes={modes}` must be from 1 to the {length} months of a segment")


def check_start_month(start_month: int) -> None:
    if start_month not in range(1, 13):
        raise InputError(f"`start_month={start_month}` must be from 1 to 12")


def fewest_segments(modes: int) -> int:
    """The complete segments that an analysis of so many modes needs."""
    return max(FEWEST_YEARS, modes + 2)


def leading(field: xr.DataArray, modes: int) -> xr.DataArray:
    """The first ``modes`` of a field."""
    if not 1 <= modes <= field.sizes["mode"]:
        raise InputError(f"`modes={modes}` must be from 1 to the {field.sizes['mode']} computed")
    return field.isel(mode=slice(modes))


def starting(field: Labelled, start_month: int) -> Labelled:
    """A field for one start month."""
    check_start_month(start_month)
    return field.sel(start_month=start_month, drop=True)


def by_calendar_month(field: xr.DataArray) -> xr.DataArray:
    """A field on ``(start_month, lead)`` laid along calendar months, as in the paper's figures.

    ``month`` runs from 1, the first January, to 23 for twelve-month segments.
    """
    month = np.arange(1, field.sizes["lead"] + 12)
    lead = xr.DataArray(month, {"month": month}, "month") - field["start_month"]
    inside = (lead >= 0) & (lead < field.sizes["lead"])
    placed = field.drop_vars("lead").isel(lead=lead.where(inside, 0)).where(inside)
    return placed.transpose(..., "start_month", "month")


def _north_test(eigenvalues: Floats, n: Ints, length: int) -> tuple[Floats, Floats, Bools]:
    """Each eigenvalue's 95% limits, and whether they overlap those of the next."""
    independent = np.maximum(n, 1) * min(1, 12 / length)
    error = Z_95 * np.sqrt(2 / independent)[..., None] * eigenvalues
    low = np.maximum(eigenvalues - error, 0)
    high = eigenvalues + error
    overlaps = np.zeros(low.shape, bool)
    overlaps[..., :-1] = low[..., :-1] <= high[..., 1:]
    return low, high, overlaps


def _check_alike(own: xr.DataArray, other: xr.DataArray) -> None:
    """Any index may be projected, but only if it is measured in the same way."""
    remedy = "project the kind that the EOFs were computed from"
    for label in ("quantity", "averaging", "units", "base_period"):
        ours, theirs = getattr(describe(own), label), getattr(describe(other), label)
        if ours and theirs and ours != theirs:
            raise InputError(f"the series differ in {label} ({ours} and {theirs}); {remedy}")
    both_stated = describe(own).quantity and describe(other).quantity
    if not both_stated and abs(other.mean() - own.mean()) > _FARTHEST_MEAN * own.std():
        raise InputError(f"the series lie as far apart as full values and anomalies; {remedy}")


def _segments_by_start(series: xr.DataArray, length: int) -> list[Floats]:
    """Segments ``(..., year, month)`` of all calendar years, NaN beyond the record."""
    rows = year_windows(series.values, first_month(series), 11 + length, np.nan)
    return [rows[..., start : start + length] for start in range(12)]


def _years(series: xr.DataArray) -> range:
    first, last = months.year(months.ordinals(series["time"].values[[0, -1]]))
    return range(first, last + 1)
