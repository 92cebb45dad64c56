"""The parts that a column can play, and the usual headings of each, likeliest first."""

from itertools import product


def _headings(stems: str, endings: tuple[str, ...] = ("",)) -> tuple[str, ...]:
    return tuple(stem + ending for stem, ending in product(stems.split(), endings))


_ISSUE = "issue issued init start initial initialization initialisation"
_TARGET = "target valid verification"
_DATED = ("", "_date", "_time", "_month", "_season")

ROLES = {
    "time": _headings("date time dates datetime yyyymm year_month period week fecha datum tanggal")
    + _headings("epi_week epiweek week_start week_end week_ending semana semaine"),
    "year": _headings("year yr yyyy years yy anio ano annee jahr anno jaar tahun 年"),
    "month": _headings("month mon mth mo mon_mmm mes mois monat mese maand bulan 月"),
    "season": _headings("season seas trimestre"),
    "day": _headings("day dd dy dia jour"),
    "day_of_year": _headings("doy day_of_year dayofyear yday jday julian_day"),
    "dekad": _headings("dekad dekade dek"),
    "quarter": _headings("quarter qtr"),
    "lat": _headings("lat latitude latitud"),
    "lon": _headings("lon longitude long lng longitud"),
    "end": _headings("end end_date"),
    "place": _headings("place region station site location country entity variable series"),
    "issue": _headings(_ISSUE, _DATED)
    + _headings("forecast_reference_time forecast_date init_lead issue_lead"),
    "issue_year": _headings(_ISSUE, ("_year",)),
    "target": _headings(_TARGET, _DATED),
    "target_year": _headings(_TARGET, ("_year",)),
    "lead": _headings("lead lead_time leadtime horizon forecastmonth", ("", "_month", "_months")),
    "model": _headings("model model_name"),
    "model_type": _headings("model_type type"),
    "member": _headings(
        "member ensemble_member ensemble ens realization realisation number", ("", "_id", "_number")
    ),
    "value": _headings("mean ensemble_mean mu forecast prediction predicted value members"),
    "sd": _headings("sd std stdev std_dev stddev sigma standard_deviation spread"),
    "category": _headings("category phase"),
    "probability": _headings("probability prob chance"),
    "la_nina": (),
    "neutral": (),
    "el_nino": (),
    "index": _headings("target_index index"),
    "units": _headings("units unit"),
    **{name: (name,) for name in ("averaging", "quantity", "dataset", "base_period")},
    **{name: (name,) for name in ("provenance", "scheme", "edges")},
}
