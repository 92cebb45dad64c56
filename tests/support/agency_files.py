"""SYNTHETIC files in the agencies' layouts, made from the built-in record. None is real.

The record is continued past its end by repeating it. Other series are multiples of it, and a
forecast is the later record, damped, with seeded noise: its skill means nothing.
"""

import json
from functools import cache

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

import ensokit as ek
from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, round_decimal

MODELS = {f"SYNTH {k}": "Dynamical" if k <= 4 else "Statistical" for k in range(1, 8)}
PHASES = ("La Niña", "Neutral", "El Niño")
LEADS = np.arange(9)
FIRST = months.ordinal("1950-01")
REPEATS_AFTER = 40 * 12


def _continued(series):
    """A series by month ordinal, repeated for a century past its end."""
    values = np.concatenate([series.values, np.resize(series.values[-REPEATS_AFTER:], 1200)])
    return pd.Series(values, months.ordinal(series["time"].values[0]) + np.arange(values.size))


@cache
def record():
    """Niño 3.4 as ``sst``, ``anomaly``, ``oni``, ``relative`` and ``roni``, with ``depth``."""
    sst = _continued(ek.load("nino34_long")).loc[FIRST - 2 :]
    base = sst.loc[months.ordinal("1991-01") : months.ordinal("2020-12")]
    anomaly = sst - base.groupby(base.index % 12).mean()[sst.index % 12].to_numpy()
    relative = 1.1 * anomaly - 0.1
    series = {"sst": sst, "anomaly": anomaly, "relative": relative}
    seasons = {"total": sst, "oni": anomaly, "roni": relative}
    series |= {name: monthly.rolling(3, center=True).mean() for name, monthly in seasons.items()}
    return pd.DataFrame(series).assign(depth=_continued(ek.load("oras5")["wwv"]))


def _noise(shape, *seed):
    return np.random.default_rng(seed).standard_normal(shape)


def _year_and_month(month):
    return f"{months.year(month)} {months.calendar_month(month):3}"


def _season(month):
    return f"  {months.season_label(month)}"


def _row_a_month(heading, date, table, cell="{:8.2f}"):
    rows = [date(month) + "".join(map(cell.format, row)) for month, *row in table.itertuples()]
    return "\n".join([heading, *rows, ""])


def _row_a_year(series, cell, missing):
    years = range(months.year(series.index[0]), months.year(series.index[-1]) + 1)
    whole = series.reindex(range((years[0] - 1970) * 12, (years[-1] - 1969) * 12))
    rows = whole.fillna(missing).to_numpy().reshape(-1, 12)
    lines = [f"{y}{''.join(map(cell.format, row))}\n" for y, row in zip(years, rows, strict=True)]
    return "".join(lines)


def _stacked(title, anomaly):
    heading = "YEAR" + "".join(f"{name.upper():>6}" for name in months.MONTH_ABBREVIATIONS)
    tables = {"ANOMALY": anomaly, "STANDARDIZED    DATA": anomaly / anomaly.std()}
    return "".join(
        f"{title}\n{'':20}{kind}\n\n{heading}\n{_row_a_year(values, '{:6.1f}', -999.9)}\n"
        for kind, values in tables.items()
    )


def _psl(series, footer):
    years = f" {months.year(series.index[0])} {months.year(series.index[-1])}\n"
    return f"{years}{_row_a_year(series, '{:8.2f}', -99.99)}  -99.99\n{footer}\n"


def _pmel(title, column, normal, anomaly):
    heading = f"{title}\nGTMBA Project Office/NOAA/PMEL/Seattle\n\n date     {column}       Anomaly"
    table = pd.DataFrame({"total": normal + anomaly, "anomaly": anomaly})
    return _row_a_month(heading, lambda m: months.label(m).replace("-", ""), table, " {:.6E}")


def _weekly(table, title, columns):
    days = pd.date_range("1990-01-03", months.label(table.index[-1] + 1), freq="7D")[:-1]
    values = table.loc[months.ordinals(days), list(columns.values())].to_numpy()
    cells = ["     " + "".join(f"{value:4.1f}" for value in row) for row in values]
    rows = [f" {day:%d%b%Y}".upper() + 4 * cell for day, cell in zip(days, cells, strict=True)]
    regions = "                Nino1+2      Nino3        Nino34        Nino4"
    heading = " Week     " + 4 * f"     {' '.join(columns)}"
    return "\n".join(
        [f"{title} data starts week centered on 3Jan1990", "", regions, heading, *rows, ""]
    )


@cache
def observed(last="2022-04"):
    """The text of each file of observations up to the month ``last``, by its name on the server."""
    table = record().loc[FIRST : months.ordinal(last)]
    seasons, recent = table[:-1], table.loc[months.ordinal("1982-01") :]
    warm = recent["anomaly"] + 0.3 * _noise(1200, 1)[: len(recent)]
    other = pd.Series(0.3 * _noise(1200, 2)[: len(recent)], recent.index)
    depth = recent["depth"]
    regions = "YR MON  NINO1+2   ANOM   NINO3    ANOM   NINO4    ANOM NINO3.4    ANOM"
    four = ["sst", "anomaly"] * 4
    oisst = recent[four] + np.array([-2.4, 0, -1, 0, 1, 0, 0.05, 0.05])
    ersst = table[four] + np.array([-2.4, 0, -1, 0, 1, 0, 0, 0])
    ersst.iloc[0, 0], oisst.iloc[0, 0] = 23.01, 24.28  # only these tell CPC's two files apart
    detrended = table.assign(normal=table["sst"] - table["anomaly"])[["sst", "normal", "anomaly"]]
    volume = "Warm Water Volume (m**3,5N-5S,{})".format
    wind = "850 MB TRADE WIND INDEX({})5N 5S  {} PACIFIC".format
    return {
        "oni.ascii.txt": _row_a_month(
            " SEAS  YR   TOTAL   ANOM", _season, seasons[["total", "oni"]]
        ),
        "RONI.ascii.txt": _row_a_month("SEAS   YR  ANOM", _season, seasons[["roni"]]),
        "Rnino34.ascii.txt": _row_a_month("YR   MTH   ANOM", _year_and_month, table[["relative"]]),
        "detrend.nino34.ascii.txt": _row_a_month(
            " YR   MON  TOTAL ClimAdjust ANOM", _year_and_month, detrended
        ),
        "ersst5.nino.mth.91-20.ascii": _row_a_month(regions, _year_and_month, ersst),
        "sstoi.indices": _row_a_month(regions, _year_and_month, oisst),
        "sstoi.atl.indices": _row_a_month(
            "YR MON  NATL ANOM SATL ANOM TROP ANOM",
            _year_and_month,
            pd.concat([26 + other, other] * 3, axis=1),
        ),
        "wksst9120.for": _weekly(recent, " Weekly SST", {"SST": "sst", "SSTA": "anomaly"}),
        "rel_wksst9120.txt": _weekly(recent, "Weekly Relative SST", {"SSTA": "relative"}),
        "heat_content_index.txt": _row_a_month(
            "Equtorial Upper 300m temperature Average anomaly based on 1981-2010 Climatology "
            "(deg C)\nYR    MON   130E-80W   160E-80W   180W-100W",
            _year_and_month,
            pd.concat([depth / 15] * 3, axis=1),
        ),
        "soi": _stacked("(STAND TAHITI - STAND DARWIN)  SEA LEVEL PRESS", -1.5 * warm),
        "olr": _stacked("OUTGOING LONG WAVE RADIATION EQUATOR/160E-160W", -15 * (warm + other)),
        "wpac850": _stacked(wind("135E-180W", "WEST"), -warm + 3 * other),
        "cpac850": _stacked(wind("175W-140W", "CENTRAL"), -2 * warm - other),
        "epac850": _stacked(wind("135W-120W", "EAST"), -warm - 2 * other),
        "wwv.dat": _pmel(volume("120E-80W"), "Volume", 2.5e15, 2e13 * depth),
        "wwv_west.dat": _pmel(volume("120E-155W"), "Volume", 1.7e15, 1e13 * (depth - 5 * warm)),
        "wwv_east.dat": _pmel(volume("155W-80W"), "Volume", 8e14, 1e13 * (depth + 5 * warm)),
        "t300.dat": _pmel(
            "Depth Averaged Temps (0/300m,deg C,5N-5S,120E-80W)", "T300", 20, depth / 15 + other / 9
        ),
        "tna.data": _psl(other, " TNAa\n Tropical Northern Atlantic Index\n NOAA/PSL"),
        "meiv2.data": _psl(
            warm, "Multivariate ENSO Index Version 2 (MEI.v2)\nhttps://www.psl.noaa.gov/enso/mei"
        ),
        "dmi.had.long.data": _psl(
            0.1 * warm - other, "DMI HadISST1.1\nTimeseries output created at NOAA PSL"
        ),
    }


@cache
def sst_grid(last="2022-04"):
    """A coarse ``sst (time, lat, lon)`` from 1950, whose Niño 3.4 is the record's.

    Elsewhere there is a weaker echo of it, and each cell has slow noise of its own.
    """
    table = record().loc[FIRST : months.ordinal(last)]
    lat, lon = np.arange(47.5, -50, -5), np.arange(5.0, 360, 10)
    noise = _noise((len(table) + 2, lat.size, lon.size), 5)
    noise = 0.4 * (noise[:-2] + noise[1:-1] + noise[2:])
    sst, anomaly = (table[name].to_numpy()[:, None, None] for name in ("sst", "anomaly"))
    inside = (abs(lat[:, None]) < 5) & (lon > 190) & (lon < 240)
    values = np.where(inside, sst, 26 + 0.2 * anomaly + noise).astype(np.float32)
    cells = {"time": months.stamps(table.index), "lat": lat, "lon": lon}
    return xr.DataArray(values, cells, name="sst", attrs={"units": "degC"})


def psl_grid(sst, version=6):
    """The bytes of PSL's file of the whole record."""
    title = f"NOAA Extended Reconstructed SST V{version}"
    return bytes(sst.to_dataset().assign_attrs(title=title).to_netcdf(engine="scipy"))


def ncei_month(field, version=6):
    """The bytes of NCEI's file of one month: stamped mid-month, on a level, from south to north."""
    middle = field["time"].values + np.timedelta64(14, "D")
    sst = field.drop_vars("time").expand_dims(time=[middle], lev=[0.0]).sortby("lat")
    data = xr.Dataset({"sst": sst, "ssta": sst - 26}, attrs={"title": f"NOAA ERSSTv{version}"})
    return bytes(data.to_netcdf(engine="scipy"))


def plume(issue):
    """Each model's values ``(model, lead)`` for the nine seasons from lead 1."""
    later = record()["oni"].loc[issue + 1 : issue + 9].to_numpy()
    shared = np.cumsum(_noise(9, issue, 3)) * 0.17
    own = np.cumsum(_noise((len(MODELS), 9), issue, 4), axis=1) * 0.12
    return np.round(later * (1 - 0.04 * LEADS) + shared + own, 2)


def percentages(issue, first_lead, categories=ENSO):
    """A row ``(season, percent, ...)`` for each of nine seasons."""
    leads = first_lead + LEADS
    mean = np.interp(leads, 1 + LEADS, plume(issue).mean(0)) + 0.1 * _noise(1, issue, first_lead)
    shares = categories.from_gaussian(mean, 0.25 + 0.06 * leads)
    whole = np.diff(np.round(100 * shares.cumsum(1)), prepend=0).astype(int).tolist()
    return [(months.SEASONS[(issue + k) % 12], *row) for k, row in zip(leads, whole, strict=True)]


def _archive(issues, entry):
    first, last = months.span(issues)
    years = {}
    for issue in range(first, last + 1):
        years.setdefault(1970 + issue // 12, []).append({"month": issue % 12, **entry(issue)})
    return json.dumps({"years": [{"year": y, "months": held} for y, held in years.items()]})


def probability_archive(issues, first_lead):
    """IRI's JSON of the official forecasts (from lead 0) or of its own (from lead 1)."""

    def entry(issue):
        keys = ("season", "lanina", "neutral", "elnino")
        rows = percentages(issue, first_lead)
        return {"probabilities": [dict(zip(keys, row, strict=True)) for row in rows]}

    return _archive(issues, entry)


def plume_archive(issues):
    def entry(issue):
        models = zip(MODELS.items(), plume(issue).tolist(), strict=True)
        return {"models": [{"model": m, "type": kind, "data": row} for (m, kind), row in models]}

    return _archive(issues, entry)


def fixed_width_plume(issues):
    first, last = months.span(issues)
    lines = ["Forecast", "First/Last"]
    for issue in range(first, last + 1):
        lines.append(f"Forecast issued {months.month_label(issue)}")
        for (model, kind), row in zip(MODELS.items(), plume(issue), strict=True):
            lines.append("".join(f"{round(100 * v):4}" for v in row) + f"  {kind[0]} {model}")
    return "\n".join([*lines, ""])


def _html_table(rows):
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table>{body}</table>"


def cpc_page(issue, *, strengths=False):
    """CPC's official probabilities, of the three phases or the nine strengths."""
    edges = STRENGTH.edges
    bounds = [" to ".join(f"{edge:.1f}" for edge in edges[max(k - 1, 0) : k + 1]) for k in range(9)]
    heading = ("Season", *(bounds if strengths else PHASES))
    table = _html_table([heading, *percentages(issue, 0, STRENGTH if strengths else ENSO)])
    title = (
        f"<h1>Official NOAA CPC ENSO Probabilities</h1><h2>Issued {months.month_label(issue)}</h2>"
    )
    return f"<html><body>{title}{table}</body></html>"


def quick_look(issue, tables=None):
    """IRI's monthly page. ``tables`` gives the rows under each heading."""
    if tables is None:
        tables = {"Official": percentages(issue, 0), "Model-Based": percentages(issue, 1)}
    body = ""
    for heading, rows in tables.items():
        body += f"<h3>{heading}</h3><h4>Published: May 8, 1999</h4>"
        body += _html_table([("Season", *PHASES), *rows])
    title = f"{months.year(issue)} {months.MONTH_NAMES[issue % 12]} Quick Look"
    return f"<html><body><p>IRI</p><h2>{title}</h2>{body}</body></html>"


def tenths_page(title, values):
    """CPC's one-decimal table of seasons from DJF 1950."""
    tenths = round_decimal(values)
    rows = []
    for year, start in enumerate(range(0, tenths.size, 12), 1950):
        rows += [["Year", *months.SEASONS]] * (year % 10 == 0)
        rows.append([year, *(f"<b>{value:.1f}</b>" for value in tenths[start : start + 12])])
    inner = f"<h1>{title}</h1>{_html_table(rows)}"
    return f"<html><body><table><tr><td>{inner}</td></tr></table></body></html>"


def _label(text):
    return f'<g id="text_1"><!-- {text} --></g>'


def _marks(places, shape="tick"):
    uses = "".join(f'<use xlink:href="#{shape}" x="{x}" y="{y:.6f}"/>' for x, y in places)
    return f'<g id="line2d_1"><g>{uses}</g></g>'


def _chart(title, issue, ticks, drawing, legend):
    """The groups of a Matplotlib SVG. Lead k is at x = 50k, and a value v at y = 500 - 4v."""
    seasons = [(50 * k, months.SEASONS[(issue + k) % 12]) for k in 1 + LEADS]
    across = "".join(f'<g id="xtick_1">{_marks([(x, 0)])}{_label(s)}</g>' for x, s in seasons)
    up = "".join(f'<g id="ytick_1">{_marks([(0, 500 - 4 * v)])}{_label(v)}</g>' for v in ticks)
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink">'
        f'<g id="figure_1"><g id="axes_1"><g id="matplotlib.axis_1">{across}{up}</g>'
        f'{drawing}{_label(title)}<g id="legend_1">{legend}</g></g></g></svg>'
    )


def plume_chart(issue):
    lines, legend = "", ""
    for number, (model, row) in enumerate(zip(MODELS, plume(issue), strict=True)):
        if number in (0, 4):
            legend += '<g id="line2d_1"/>' + _label("STAT MODELS:" if number else "DYN MODELS:")
        legend += _marks([(0, 0)], f"m{number}") + _label(model)
        lines += _marks(zip(50 * (1 + LEADS), 500 - 4 * row, strict=True), f"m{number}")
    title = f"Model Predictions of ENSO from {months.month_label(issue)}"
    return _chart(title, issue, (-2, 0, 2), lines, legend)


def probability_chart(issue):
    bars, legend = "", ""
    for number, phase in enumerate(PHASES):
        fill = f'style="fill: #00000{number}"'
        legend += f'<g id="patch_1"><path {fill}/></g>' + _label(f"{phase} Forecast Probability")
        for lead, row in enumerate(percentages(issue, 1), 1):
            x, top = 50 * lead + 10 * number - 15, 500 - 4 * row[1 + number]
            outline = f"M {x} 500 L {x + 10} 500 L {x + 10} {top} L {x} {top} z"
            bars += f'<g id="patch_1"><path d="{outline}" clip-path="url(#p)" {fill}/></g>'
    title = f"Mid-{months.month_label(issue)} Model-Based Probabilistic ENSO Forecasts"
    return _chart(title, issue, (0, 50, 100), bars, legend)


def write_all(folder):
    """Observations to April 2022, and forecasts issued to May 2022."""
    files = observed() | {
        "cpc.json": probability_archive("2012-01:2022-05", 0),
        "iri.json": probability_archive("2003-06:2022-05", 1),
        "plume.json": plume_archive("2002-02:2022-05"),
        "strengths.html": cpc_page(months.ordinal("2022-05"), strengths=True),
    }
    for name, text in files.items():
        (folder / f"synthetic_{name}").write_text(text, encoding="utf-8")


def percentile_page(issue):
    """CPC's percentiles of RONI: those of a Gaussian of sd 0.4 around the record."""
    percents = 5, 15, 25, 50, 75, 85, 95
    offsets = stats.norm.ppf(np.array(percents) / 100, scale=0.4)
    rows = [
        (months.season_label(target)[:3], *(f"{x:.2f}" for x in record()["roni"][target] + offsets))
        for target in issue + LEADS
    ]
    title = "<h1>Official NOAA Relative Oceanic Niño Index (RONI) Outlook</h1>"
    table = _html_table([("Season", *(f"{percent}%" for percent in percents)), *rows])
    return f"<html><body>{title}<h2>Issued {months.month_label(issue)}</h2>{table}</body></html>"
