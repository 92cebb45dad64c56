"""The data sets that the store knows, each declared once."""

from datetime import timedelta
from functools import partial

from ensokit.core import months
from ensokit.core.description import CELSIUS, Description, Quantity
from ensokit.core.indices import INDICES
from ensokit.io.read import read_weekly
from ensokit.store import parsers
from ensokit.store.source import Archive, Landmarks, Source

_CPC = "NOAA Climate Prediction Center"
_PSL = "NOAA Physical Sciences Laboratory"
_HADLEY = f"Met Office Hadley Centre, via {_PSL}"
_IRI = "International Research Institute for Climate and Society (CC BY 4.0)"
_C3S = "ENSOscope (I. Abdelkader Di Carlo, CC BY 4.0), from Copernicus C3S"

_INDICES = "https://www.cpc.ncep.noaa.gov/data/indices"
_MONITORING = "https://www.cpc.ncep.noaa.gov/products/analysis_monitoring"
_NMME = "https://forecast.ccsr.columbia.edu/data/NMME"

_BY_THE_5TH = timedelta(days=5)
_BY_THE_10TH = timedelta(days=10)
_BY_MONDAY = timedelta(days=2)  # a week ends on Saturday
# A season is dated by its centre month, so it waits for one more.
_AFTER_THE_SEASON = timedelta(days=31) + _BY_THE_5TH

# All lie before 2011, beyond the reach of monthly revisions and of ONI's five-yearly base periods.
_ONI_VERSIONS = {
    "ERSSTv5": {"1950-02": -1.34, "1950-10": -0.44, "1997-07": 1.60, "2010-09": -1.56},
    "ERSSTv6": {"1950-02": -1.20, "1950-10": -0.62, "1997-07": 1.48, "2010-09": -1.43},
}
_RONI_VERSIONS = {
    "ERSSTv5": {"1950-02": -1.27, "1997-07": 1.69, "1997-09": 2.25, "2010-09": -1.68},
    "ERSSTv6": {"1950-02": -1.08, "1997-07": 1.50, "1997-09": 2.07, "2010-09": -1.54},
}
_OISST_VERSIONS = {"OISSTv2": {"1997-12": 29.26}, "OISSTv2.1": {"1997-12": 28.74}}
# Only the first row tells CPC's two files of the Niño regions apart.
_REGIONS = r"^YR MON NINO1\+2 ANOM NINO3 ANOM NINO4 ANOM NINO3.4 ANOM"
_IN_NINODATA = "wwv_w", "wwv_e", "u850_w", "u850_c", "u850_e", "olr"
_VOLUME = "Warm Water Volume .{0,20}"
_TABLE_OF_PHASES = r"^(?!\S*weak).{0,99}(issue|init|start).{0,99}la.?ni.{0,30}neutral"
_TABLE_OF_STRENGTHS = r"^\S*(issue|init|start)\S*(m0\.5|weak)"


def _sst(index: str, quantity: Quantity = "anomaly", averaging: int | None = 1) -> Description:
    return Description(INDICES[index], quantity, averaging, CELSIUS)


def _anomaly(units: str) -> Description:
    return Description(quantity="anomaly", averaging=1, units=units)


_HEAT_FEEDS = "Warm water stored below the surface feeds El Niño, months later."
_BOXES = (
    "The Niño regions are boxes of sea surface along the Pacific's equator, from Niño 4 in the "
    "west to Niño 1+2 off Peru."
)
_NINO_REGIONS = {
    f"{key}_anom": INDICES[key].title for key in ("nino4", "nino34", "nino3", "nino12")
}
_NINO34 = {"nino34": _sst("nino34", "absolute"), "nino34_anom": _sst("nino34")}


def _wind(place: str, *, predictor: bool) -> Source:
    return Source(
        f"u850_{place}",
        f"850 hPa trade wind, {place} Pacific",
        _CPC,
        {f"u850_{place[0]}_anom": _anomaly("m s-1")},
        urls=(f"{_INDICES}/{place[0]}pac850",),
        delay=_BY_THE_5TH,
        heading=f"^850 MB TRADE WIND INDEX.{{0,30}} {place} PACIFIC",
        predictor=predictor,
        subject="trade winds",
        indicator=f"Trade wind, {place}",
        meaning="Weak trade winds (negative) go with El Niño.",
    )


def _pmel(
    name: str,
    title: str,
    heading: str,
    series: str,
    units: str = "m3",
    *,
    predictor: bool = False,
    indicator: str = "",
) -> Source:
    return Source(
        name,
        title,
        "GTMBA Project Office, NOAA/PMEL",
        {series: _anomaly(units)},
        urls=(f"https://www.pmel.noaa.gov/tao/wwv/data/{name}.dat",),
        delay=_BY_THE_10TH,
        heading=f"^{heading}.{{0,99}} Project Office/NOAA/PMEL",
        predictor=predictor,
        subject="ocean heat content",
        indicator=indicator,
        meaning=_HEAT_FEEDS,
    )


def _cpc_archive(product: str) -> Archive:
    def addresses(issue: int) -> list[str]:
        query = f"type={product}&month={months.calendar_month(issue):02}&year={months.year(issue)}"
        return [f"{_MONITORING}/enso/roni/archives/?{query}"]

    return Archive(f"CPC's {product}", addresses, "2026-04")


def _charts(figure: int, issue: int) -> list[str]:
    """IRI has counted the months from 1 since October 2026, and from 0 before."""
    folder = f"https://ensoforecast.iri.columbia.edu/figure{figure}_plot/{months.year(issue)}"
    return [f"{folder}/{issue % 12 + january}" for january in (1, 0)]


# OPeNDAP data sets of SST, and their models.
ERSST_MONTHS = (
    "https://www.ncei.noaa.gov/data/sea-surface-temperature-extended-reconstructed/v6/access/"
    "ersst.v6."
)
NMME_MODELS = {
    f"{_NMME}/COLA-RSMAS/CCSM4/tos": "CCSM4",
    f"{_NMME}/COLA-RSMAS/CESM1/tos": "CESM1",
    f"{_NMME}/ECCC/CanSIPS-IC4/hindcast/tos": "CanSIPS-IC4",
    f"{_NMME}/ECCC/CanSIPS-IC4/forecast/tos": "CanSIPS-IC4",
    f"{_NMME}/NOAA-GFDL/SPEAR/hindcast/tos": "SPEAR",
    f"{_NMME}/NOAA-GFDL/SPEAR/forecast/tos": "SPEAR",
    f"{_NMME}/NASA-GMAO/GEOSS2S/hindcast/tos": "GEOSS2S",
    f"{_NMME}/NASA-GMAO/GEOSS2S/forecast/tos": "GEOSS2S",
    f"{_NMME}/NOAA-NCEP/CFSv2/pentad_samples/hindcast/tos": "CFSv2",
    f"{_NMME}/NOAA-NCEP/CFSv2/pentad_samples/forecast/tos": "CFSv2",
}

# The order is that of the outlook's state. Of equally new records of an indicator, the first is
# quoted. The series that are not predictors added nothing to the others on the years before 2003.
_SOURCES = (
    Source(
        "oni", "ONI", _CPC, {"oni": _sst("oni", averaging=3)},
        urls=(f"{_INDICES}/oni.ascii.txt",), delay=_AFTER_THE_SEASON,
        heading="^SEAS YR TOTAL ANOM ", version=Landmarks("oni", _ONI_VERSIONS), reading=True,
    ),
    Source(
        "oni_tenths", "ONI as published in tenths", _CPC, {"oni": _sst("oni", averaging=3)},
        urls=(f"{_MONITORING}/enso/oni/v5/", f"{_MONITORING}/enso/oni/v6/"),
        delay=_AFTER_THE_SEASON,
        markup=("html",), likeness=r"^\S*\boni\b", version=Landmarks("oni", _ONI_VERSIONS),
    ),
    Source(
        "roni", "RONI", _CPC, {"roni": _sst("roni", averaging=3)},
        urls=(f"{_INDICES}/RONI.ascii.txt",), delay=_AFTER_THE_SEASON,
        heading="^SEAS YR ANOM ", version=Landmarks("roni", _RONI_VERSIONS), reading=True,
    ),
    Source(
        "roni_tenths", "RONI as published in tenths", _CPC, {"roni": _sst("roni", averaging=3)},
        urls=(f"{_MONITORING}/enso/roni/",), delay=_AFTER_THE_SEASON,
        markup=("html",), likeness=r"^\S*\broni\b", version=Landmarks("roni", _RONI_VERSIONS),
    ),
    Source(
        "nino34_cpc", "Niño 3.4 behind ONI", _CPC, _NINO34,
        urls=(f"{_INDICES}/detrend.nino34.ascii.txt",), delay=_BY_THE_5TH,
        heading="^YR MON TOTAL ClimAdjust ANOM ",
        version=Landmarks("nino34_anom", _ONI_VERSIONS, smoothed=True),
        reading=True, indicator={"nino34_anom": "Niño 3.4"},
    ),
    Source(
        "ersst5", "Niño regions, ERSSTv5", _CPC, _NINO34,
        urls=(f"{_INDICES}/ersst5.nino.mth.91-20.ascii",), delay=_BY_THE_5TH,
        heading=rf"{_REGIONS} 1950 1 23\.0", likeness=_REGIONS, version="ERSSTv5",
        reading=True, indicator=_NINO_REGIONS, meaning=_BOXES,
    ),
    Source(
        "oisst", "Niño regions, OISST", _CPC, _NINO34,
        urls=(f"{_INDICES}/sstoi.indices",), delay=_BY_THE_5TH,
        heading=rf"{_REGIONS} 1982 1 24\.[23]", likeness=_REGIONS,
        version=Landmarks("nino34", _OISST_VERSIONS),
        reading=True, indicator=_NINO_REGIONS, meaning=_BOXES,
    ),
    Source(
        "rnino34", "Relative Niño 3.4", _CPC, {"rnino34": _sst("rnino34")},
        urls=(f"{_INDICES}/Rnino34.ascii.txt",), delay=_BY_THE_5TH,
        heading="^YR MTH ANOM ", version=Landmarks("rnino34", _RONI_VERSIONS, smoothed=True),
        reading=True, predictor=True, subject="relative Niño 3.4", indicator="Relative Niño 3.4",
    ),
    Source(
        "oisst_reynolds", "Niño 3.4, Reynolds OISST", "NOAA, via climpred-data", _NINO34,
        likeness=r"Reyn_SmithOIv2.* sst\(time\)", version="OISSTv2", reading=True,
    ),
    Source(
        "nino34_long", "Niño 3.4 from 1871", "NOAA NCEI", {"nino34": _sst("nino34", "absolute")},
        version="ERSSTv5",
    ),
    Source(
        "hadisst", "Niño 3.4, HadISST", _HADLEY, _NINO34, delay=timedelta(days=60),
        heading=r" 2\d\.\d\d .* NINA34 .* HadISST", reading=True,
    ),
    Source(
        "nino34_psl", "Niño 3.4 anomaly, PSL", _PSL, {"nino34": _sst("nino34")},
        delay=_BY_THE_10TH, heading="Nino Anom 3.4 Index .* from CPC", reading=True,
    ),
    Source(
        "nino34_knmi", "Niño 3.4 anomaly, KNMI", "NOAA, via KNMI Climate Explorer",
        {"nino34": _sst("nino34")},
        delay=_BY_THE_10TH, heading=r"^# .*climexp\.knmi\.nl.*ersst_nino3\.4a", reading=True,
    ),
    Source(
        "weekly", "Weekly Niño regions", _CPC,
        {"nino34": _sst("nino34", "absolute", None), "nino34_anom": _sst("nino34", averaging=None)},
        "weekly", read_weekly, urls=(f"{_INDICES}/wksst9120.for",), delay=_BY_MONDAY,
        heading="^Weekly SST data starts week", reading=True, meaning=_BOXES,
        indicator={series: f"Weekly {title}" for series, title in _NINO_REGIONS.items()},
    ),
    Source(
        "weekly_relative", "Weekly relative Niño regions", _CPC,
        {"rnino34": _sst("rnino34", averaging=None)},
        "weekly", read_weekly, urls=(f"{_INDICES}/rel_wksst9120.txt",), delay=_BY_MONDAY,
        heading="^Weekly Relative SST data starts week", reading=True,
    ),
    _pmel(
        "wwv", "Warm water volume", f"{_VOLUME}120E-80W", "wwv_anom",
        predictor=True, indicator="Warm water volume",
    ),
    _pmel(
        "wwv_west", "Warm water volume, west", f"{_VOLUME}120E-155W", "wwv_w_anom", predictor=True,
    ),
    _pmel("wwv_east", "Warm water volume, east", f"{_VOLUME}155W-80W", "wwv_e_anom"),
    _pmel(
        "t300", "Upper 300 m temperature", "Depth Averaged Temps .{0,30}120E-80W", "t300_anom",
        CELSIUS, indicator="Upper 300 m, Pacific",
    ),
    Source(
        "heat_content", "Upper ocean heat content", _CPC, {"heat_content_anom": _anomaly(CELSIUS)},
        urls=(f"{_MONITORING}/ocean/index/heat_content_index.txt",), delay=_BY_THE_5TH,
        heading="YR MON 130E-80W 160E-80W 180W-100W",
        indicator="Heat content", meaning=_HEAT_FEEDS,
    ),
    _wind("west", predictor=True),
    _wind("central", predictor=True),
    _wind("east", predictor=False),
    Source(
        "olr", "Outgoing longwave radiation", _CPC, {"olr_anom": _anomaly("W m-2")},
        urls=(f"{_INDICES}/olr",), delay=_BY_THE_5TH, heading="^OUTGOING LONG WAVE RADIATION EQ",
        indicator="OLR at the date line",
        meaning="Low outgoing longwave radiation (OLR) means more cloud, as in El Niño.",
    ),
    Source(
        "soi", "Southern Oscillation Index", _CPC,
        {"soi": Description(INDICES["soi"], "standardised", averaging=1)},
        urls=(f"{_INDICES}/soi",), delay=_BY_THE_5TH, heading=r"^\(STAND TAHITI - STAND DARWIN\)",
        predictor=True, subject="SOI", indicator="SOI",
        meaning="The Southern Oscillation Index (SOI), of air pressure, is negative in El Niño.",
    ),
    Source(
        "atlantic", "Atlantic and tropical SST", _CPC,
        urls=(f"{_INDICES}/sstoi.atl.indices",), delay=_BY_THE_5TH,
        heading="^YR MON NATL ANOM SATL ANOM TROP",
    ),
    Source(
        "mei", "Multivariate ENSO Index", _PSL, {"mei": Description(INDICES["mei"], units="1")},
        urls=("https://psl.noaa.gov/enso/mei/data/meiv2.data",), delay=_BY_THE_10TH,
        heading=r"psl\.noaa\.gov/enso/mei", indicator="MEI",
        meaning="The Multivariate ENSO Index (MEI), of ocean and air, is positive in El Niño.",
    ),
    Source(
        "dmi", "Dipole Mode Index", _HADLEY, {"dmi": _sst("dmi")},
        urls=("https://psl.noaa.gov/data/timeseries/month/data/dmi.had.long.data",),
        delay=timedelta(days=60), heading="DMI HadISST.* NOAA PSL", predictor=True, subject="DMI",
    ),
    Source(
        "tna", "Tropical North Atlantic SST", _PSL, {"tna": _sst("tna")},
        urls=("https://psl.noaa.gov/data/correlation/tna.data",), delay=_BY_THE_10TH,
        heading="Tropical Northern Atlantic Index.*PSL", predictor=True, subject="TNA",
    ),
    Source(
        "ninodata", "Predictors gathered by ninodata", "A. Huang (MIT licence), from PMEL and CPC",
        delay=_BY_THE_10TH, heading="^,t300_e,t300_e_anom,t300_w,",
        stands_in={
            "wwv_anom": "wwv_c_anom",
            "t300_anom": "t300_c_anom",
            **{series: series for series in _NINO_REGIONS},
            **{f"{key}_anom": f"{key}_anom" for key in _IN_NINODATA},
        },
    ),
    Source(
        "oras5", "Ten ORAS5 indices", "Zhao et al. (2024), from ECMWF ORAS5 (CC BY 4.0)",
        likeness=r"ATL3\(time\) IOB\(time\) .* WWV\(time\)", version="ORAS5",
    ),
    Source(
        "cpc", "Official probabilities", f"{_CPC}; archive: {_IRI}",
        kind="forecast", parse=parsers.official,
        urls=(f"{_MONITORING}/enso/roni/probabilities/",),
        archives=(_cpc_archive("probabilities"),), delay=timedelta(days=14),
        heading='^{.*"probabilities"', markup=("html",), likeness=_TABLE_OF_PHASES,
    ),
    Source(
        "cpc_strengths", "Official strength probabilities", _CPC,
        kind="forecast", parse=parsers.strengths,
        urls=(f"{_MONITORING}/enso/roni/strengths/",),
        archives=(_cpc_archive("strengths"),), delay=timedelta(days=14),
        markup=("html",), likeness=_TABLE_OF_STRENGTHS,
    ),
    Source(
        "cpc_percentiles", "Official percentiles of RONI", _CPC,
        kind="forecast", parse=parsers.percentiles,
        urls=(f"{_MONITORING}/enso/roni/outlook/",), delay=timedelta(days=14), markup=("html",),
    ),
    Source(
        "iri", "IRI's objective probabilities", _IRI, kind="forecast", parse=parsers.objective,
        archives=(Archive("IRI's probability charts", partial(_charts, 3), "2003-06"),),
        delay=timedelta(days=19),
        heading='^{.*"probabilities"', markup=("html", "svg"), likeness=_TABLE_OF_PHASES,
    ),
    Source(
        "plume", "IRI's model plume", _IRI, kind="forecast", parse=parsers.plume,
        archives=(Archive("IRI's plume charts", partial(_charts, 4), "2003-01"),),
        delay=timedelta(days=19),
        heading='^{.*"models"|^.{0,500}First/Last', markup=("svg",), likeness=r"^\S*model\S*type",
    ),
    Source(
        "nmme_ccsr", "NMME hindcasts", "NMME, via Columbia CCSR",
        kind="ensemble", parse=parsers.ensemble, delay=timedelta(days=9), large=True,
    ),
    Source(
        "nmme_june", "NMME, June starts", "Tippett and Becker (2026), doi:10.5281/zenodo.21432181",
        kind="ensemble", parse=partial(parsers.ensemble, variable="ssta"),
        heading="NMME forecast Nino-3.4 and GMST anomaly, June starts",
    ),
    Source(
        "seas5", "C3S ensemble, SEAS5", _C3S,
        kind="ensemble", parse=parsers.ensemble, likeness="^ENSOscope ",
    ),
    Source(
        "cfsv2", "C3S ensemble, CFSv2", _C3S,
        kind="ensemble", parse=parsers.ensemble, likeness="^ENSOscope ",
    ),
    Source(
        "ersst_grid", "ERSST grid", f"NOAA NCEI, via {_PSL}", kind="grid", parse=parsers.grid,
        urls=("https://downloads.psl.noaa.gov/Datasets/noaa.ersst.v6/sst.mnmean.nc",),
        delay=_BY_THE_5TH,
        heading=r"NOAA Extended Reconstructed S.* sst\(time,lat,lon\).* lon=180 ",
    ),
    Source("sst_modes", "SST modes and the tropical mean", "NOAA NCEI, from its ERSST grid"),
    Source("sea_level", "Sea level grid, GODAS", "NOAA NCEP", kind="grid", parse=parsers.grid),
    Source(
        "world_rain", "Land rain anomalies, GHCN", "NOAA NCEI",
        kind="grid", parse=parsers.grid, outcome=True,
    ),
    Source(
        "us_rain", "Rain of US climate divisions", "NOAA NCEI, nClimDiv",
        parse=parsers.outcome, outcome=True,
    ),
    Source(
        "rain", "Rainfall grid, GPCP", f"Global Precipitation Climatology Project, via {_PSL}",
        kind="grid", parse=partial(parsers.grid, variable="precip"),
        urls=("https://downloads.psl.noaa.gov/Datasets/gpcp/precip.mon.mean.nc",),
        delay=timedelta(days=45), large=True, outcome=True,
        heading=r"GPCP Version 2\.\d Combined .* precip\(time,lat,lon\).* lon=144 ",
    ),
    Source(
        "temperature", "Temperature grid, GISTEMP", f"NASA GISS, via {_PSL}",
        kind="grid", parse=partial(parsers.grid, variable="air"),
        urls=(
            "https://downloads.psl.noaa.gov/Datasets/gistemp/combined/1200km/"
            "air.2x2.1200.mon.anom.comb.nc",
        ),
        delay=timedelta(days=45), large=True, outcome=True,
        likeness=r"GIS(S|TEMP).* air\(time,lat,lon\)",
    ),
)  # fmt: skip
SOURCES = {source.name: source for source in _SOURCES}

# Names that stand for the freshest of several data sets, the preferred one first.
CHOICES = {
    "nino34": (
        "nino34_cpc", "ersst5", "oisst", "hadisst", "oisst_reynolds", "nino34_psl", "nino34_knmi",
    ),
    "oni": ("oni", "oni_tenths"),
    "roni": ("roni", "roni_tenths"),
    "nmme": ("nmme_ccsr", "nmme_june"),
}  # fmt: skip


def choices(name: str) -> tuple[str, ...]:
    """The data sets that a name stands for."""
    return CHOICES.get(name, (name,))
