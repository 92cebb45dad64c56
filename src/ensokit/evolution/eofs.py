"""Trajectory EOFs: the few patterns in time that make up a year of an index."""

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.errors import InputError
from ensokit.core.series import SeriesLike, is_absolute
from ensokit.core.words import listed
from ensokit.evolution.correlation import pair_correlation, year_windows
from ensokit.evolution.record import CALENDAR, CONSTANT, FEWEST_YEARS, Analysis, Record, only
from ensokit.evolution.segments import Modes, decompose, project

LONGEST_SEGMENT = 60
Z_95 = 1.959964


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
    """

    @property
    def series(self) -> xr.DataArray:
        """What was analysed. It is stored as ``record``, since ``series`` can be a dimension."""
        return self.data["record"]

    @property
    def usable(self) -> xr.DataArray:
        """Which series have EOFs."""
        return self.eigenvalue.isel(start_month=0, mode=0, drop=True).notnull()

    def unexplained(self, *, modes: int = 2, by_month: bool = False) -> xr.DataArray:
        """The share of variance that the first ``modes`` leave, in all or at each lead."""
        shares = self._leading(modes)["monthly_fraction" if by_month else "variance_fraction"]
        return (1 - shares.sum("mode", skipna=False)).clip(0).rename("unexplained")

    def anomaly(self, *, start_month: int = 6) -> xr.DataArray:
        """The series less the mean segment, in the months that complete segments cover."""
        chosen = self._starting(start_month)
        departures = self._rows(Record(self.series)).sel(start_month=start_month, drop=True)
        departures = departures - chosen["mean_segment"]
        return self._on_time(departures.where(departures.notnull().all("lead")), start_month)

    def reconstruct(self, *, start_month: int = 6, modes: int = 2) -> xr.DataArray:
        """The anomaly as the first ``modes`` give it. Overlapping segments are averaged."""
        chosen = TrajectoryEOFs(self._starting(start_month))._leading(modes)
        return self._on_time(xr.dot(chosen["pc"], chosen["eof"], dim="mode"), start_month)

    def residual(self, *, start_month: int = 6, modes: int = 2) -> xr.DataArray:
        """The `anomaly` less its reconstruction."""
        anomaly = self.anomaly(start_month=start_month)
        kept = self.reconstruct(start_month=start_month, modes=modes)
        return anomaly.copy(data=anomaly.values - kept.values)

    def project(self, series: SeriesLike) -> xr.DataArray:
        """The PCs ``(start_month, mode, year)`` of another series or period on these EOFs.

        The mean segment of this analysis is removed, so anomalies must share its base period.
        """
        record = Record.of(series)
        _check_alike(self.series, record.series)
        pcs: xr.DataArray = xr.apply_ufunc(
            project,
            self._rows(record),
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
        step, modes = -(-self.data.sizes["lead"] // 12), np.arange(self.data.sizes["mode"])
        now = self.pc.transpose(..., "year", "mode")
        rows = np.concatenate([now.values, now.shift(year=-step).values], -1)
        found = pair_correlation(
            np.nan_to_num(rows), ~np.isnan(rows), modes[:, None], modes + modes.size
        )
        like = now.isel(year=0, drop=True).expand_dims(later_mode=modes + 1, axis=-1)
        return like.copy(data=found).rename("pc_correlation")

    def to_pandas(self) -> pd.DataFrame:
        """One row for each start month and mode."""
        others = "eigenvalue", "eigenvalue_low", "eigenvalue_high", "degenerate", "n"
        columns = {"fraction": self.variance_fraction} | {name: self.data[name] for name in others}
        return self.table(columns, ["start_month", "mode"])

    def summary(self) -> str:
        modes, length = min(2, self.data.sizes["mode"]), self.data.sizes["lead"]
        subject = "Two EOFs explain" if modes == 2 else "One EOF explains"
        kept = 1 - self.unexplained(modes=modes)
        if self.carried:
            mean = kept.mean("start_month").to_series().dropna()
            return (
                f"{subject} {mean.median():.0%} of the variance of {length}-month segments in the "
                f"median of {mean.size:,} series, averaged over start months; the least is "
                f"{mean.min():.0%} ({mean.idxmin()}) and the most {mean.max():.0%} "
                f"({mean.idxmax()})."
            )
        first = self.variance_fraction.sel(mode=1).to_series()
        return (
            f"{subject} {float(kept.min()):.0%} to {float(kept.max()):.0%} of the variance of "
            f"{length}-month segments, depending on the start month. EOF1 alone explains from "
            f"{first.min():.0%}, for {self.month_names(first.idxmin())} starts, to "
            f"{first.max():.0%}, for {self.month_names(first.idxmax())} starts."
        )

    def _leading(self, modes: int) -> xr.Dataset:
        if not 1 <= modes <= self.data.sizes["mode"]:
            raise InputError(f"modes must be from 1 to the {self.data.sizes['mode']} computed")
        return self.data.isel(mode=slice(modes))

    def _starting(self, start_month: int) -> xr.Dataset:
        if start_month not in range(1, 13):
            raise InputError(f"start_month must be from 1 to 12, not {start_month!r}")
        return self.data.sel(start_month=start_month, drop=True)

    def _rows(self, record: Record) -> xr.DataArray:
        length = self.data.sizes["lead"]
        rows = np.stack(_segments_by_start(record, length), -3)
        coords = {"start_month": CALENDAR, "year": _years(record), "lead": range(length)}
        return record.label({"rows": (list(coords), rows)}, coords)["rows"]

    def _on_time(self, rows: xr.DataArray, start_month: int) -> xr.DataArray:
        series = self.series
        values = rows.transpose(*series.dims[:-1], "year", "lead").values
        years, length = values.shape[-2:]
        total, count = np.zeros((2, *series.shape[:-1], 12 * years + 12 + length))
        for lead in range(length):
            place = slice(start_month - 1 + lead, start_month - 1 + lead + 12 * years, 12)
            total[..., place] += np.nan_to_num(values[..., lead])
            count[..., place] += ~np.isnan(values[..., lead])
        mean = total / np.where(count > 0, count, np.nan)
        result = series.copy(data=mean[..., Record(series).first % 12 :][..., : series.shape[-1]])
        result.attrs.pop("base_period", None)
        return result.assign_attrs(quantity="anomaly").rename("anomaly")


def trajectory_eofs(series: SeriesLike, *, length: int = 12, modes: int = 3) -> TrajectoryEOFs:
    """The EOFs of a series' ``length``-month segments, one a year, for every start month.

    Each start month's mean segment is removed, so full values and anomalies give the same
    result. A segment with a gap is left out. Scaling and signs are those of Tippett and
    L'Heureux (2020); see `decompose`. North's interval is ``λ (1 ± 1.96 √(2/N))``, where N
    counts overlapping segments as ``12 / length`` each.
    """
    if not 2 <= length <= LONGEST_SEGMENT or not 1 <= modes <= length:
        raise InputError(
            f"segments must have 2 to {LONGEST_SEGMENT} months and from 1 mode to one a month, "
            f"not {length} months and {modes} modes"
        )
    record = Record.of(series)
    cut = _segments_by_start(record, length)
    each = [decompose(rows, modes, start) for start, rows in enumerate(cut, 1)]
    axis = record.values.ndim - 1
    found = Modes(*(np.stack(part, axis) for part in zip(*each, strict=True)))
    fewest = fewest_segments(modes)
    usable = record.screen(
        (
            found.n.min(-1) >= fewest,
            f"the record is too short: every start month needs {fewest} complete {length}-month "
            "segments; give a longer period, or one with fewer gaps",
        ),
        (~np.isnan(found.eigenvalues).any((-2, -1)), CONSTANT),
    )
    record.note_gaps()

    eigenvalues, variance = only(usable, found.eigenvalues), only(usable, found.variance)
    eofs = only(usable, found.eofs)
    independent = np.maximum(found.n, 1) * min(1, 12 / length)
    error = Z_95 * np.sqrt(2 / independent)[..., None] * eigenvalues
    low, high = np.maximum(eigenvalues - error, 0), eigenvalues + error
    next_high = np.concatenate([high[..., 1:], np.full_like(high[..., :1], np.nan)], -1)
    by_mode, by_lead = ("start_month", "mode"), ("start_month", "lead")
    monthly = eofs**2 / np.where(variance > 0, variance, np.nan)[..., None, :]
    data = record.label(
        {
            "eof": ((*by_mode, "lead"), eofs),
            "pc": ((*by_mode, "year"), only(usable, found.pcs.mT)),
            "variance_fraction": (by_mode, eigenvalues[..., :modes] / variance.sum(-1)[..., None]),
            "monthly_fraction": ((*by_mode, "lead"), monthly),
            "eigenvalue": (by_mode, eigenvalues[..., :modes]),
            "eigenvalue_low": (by_mode, low[..., :modes]),
            "eigenvalue_high": (by_mode, high[..., :modes]),
            "degenerate": (by_mode, (low <= next_high)[..., :modes]),
            "mean_segment": (by_lead, only(usable, found.mean)),
            "monthly_variance": (by_lead, variance),
            "n": (["start_month"], found.n),
        },
        {
            "start_month": CALENDAR,
            "mode": range(1, modes + 1),
            "lead": range(length),
            "year": _years(record),
        },
    )
    if "units" in data.attrs:
        data["eof"].attrs["units"] = data["mean_segment"].attrs["units"] = data.attrs["units"]
    return TrajectoryEOFs(data.assign(record=record.series))


def fewest_segments(modes: int) -> int:
    """The complete segments that an analysis of so many modes needs."""
    return max(FEWEST_YEARS, modes + 2)


def aligned(field: xr.DataArray) -> xr.DataArray:
    """A field on ``(start_month, lead)`` laid along calendar months, as in the paper's figures.

    ``month`` runs from 1, the first January, to 23 for twelve-month segments.
    """
    month = np.arange(1, field.sizes["lead"] + 12)
    lead = xr.DataArray(month, {"month": month}, "month") - field["start_month"]
    inside = (lead >= 0) & (lead < field.sizes["lead"])
    placed = field.drop_vars("lead").isel(lead=lead.where(inside, 0)).where(inside)
    return placed.transpose(..., "start_month", "month")


def _check_alike(own: xr.DataArray, other: xr.DataArray) -> None:
    remedy = "project the kind that the EOFs were computed from"
    if is_absolute(own) != is_absolute(other):
        raise InputError(f"one series holds full values and the other anomalies; {remedy}")
    for key in ("averaging", "units", "base_period"):
        if len(stated := {str(s.attrs[key]) for s in (own, other) if key in s.attrs}) > 1:
            raise InputError(f"the series differ in {key} ({listed(sorted(stated))}); {remedy}")


def _segments_by_start(record: Record, length: int) -> list[Floats]:
    """Segments ``(..., year, month)`` of all calendar years, NaN beyond the record."""
    rows = year_windows(record.values, record.first, 11 + length, np.nan)
    return [rows[..., start : start + length] for start in range(12)]


def _years(record: Record) -> range:
    first, last = months.year([record.first, record.first + record.values.shape[-1] - 1])
    return range(first, last + 1)
