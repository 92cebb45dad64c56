"""What the words in a file say of its numbers: their index, averaging, quantity and units."""

import re
import unicodedata
from functools import lru_cache

import xarray as xr

from ensokit.core.description import CELSIUS, Description, Quantity, describe, labelled
from ensokit.core.indices import INDICES, Index, index_called
from ensokit.core.units import is_units
from ensokit.indices.sst import DEGREES

MAX_LABEL = 5_000
_DATASETS = r"ersst[ ._]?v\d|oisst[ ._]?v\d(?:\.1)?|hadisst|oras5|oiv2|godas"
_SUFFIXES: dict[str, Quantity] = {"anom": "anomaly", "norm": "standardised"}
_ANOMALY = r"anom(s|aly|alies|alia|alias|alie|alien)?"
_STANDARDISED = r"norm|z|zscore|(normal|standard)i[sz]ed"
# Headings that do not say what a column holds, so that the title may.
_GENERIC = re.compile(
    r"|valor|tos|data|total|volume|temp|(ensemble_)?mean|mu|forecast|predict(ion|ed)|members"
)
# With one of these words, a heading names something derived from an index, and not the index.
_DERIVED = re.compile(
    r"(lag|lagged|lead|t|prev|previous|next|err|error|diff|delta|change|trend|bias|clim.*|vs|minus"
    r"|sd|std|min|max|lower|upper|rank|flag|phase|class|category|scaled|x|f|sq|squared"
    r"|ma|rm|roll.*|smooth.*|lowpass|filtered|annual|yearly)\d*"
)
# A Niño region is a place as well as an index, and other things are measured there.
_NO_SST = re.compile(r"rain(fall)?|precip.*|lluvia|winds?|pressure|slp|salinity|d20|z20|ssh")
_MISSING = re.compile(
    r"^(-\d{2,5}(?:\.\d+)?)$"  # alone on a line, as in PSL's footer
    r"|(?:missing|undef|fill|no.?data)[a-z _]{0,12}[ :=]*(-\d+(?:\.\d+)?|99[\d.]*\d|99\b)",
    re.IGNORECASE | re.MULTILINE,
)
_MONTHS = r"(?<![^_])(\d+|three|five|tres)_?(?:months?|mo|mon|mth|m|meses|mois)(?![^_])"
_RUNNING_MEAN = r"(running|moving|rolling)_(mean|av)|media_mov[ie]l|moyenne_(mobile|glissante)"
# Before or after the name of an index, these words make another index of it.
_BEFORE_ANOTHER = ("coastal_", "atlantic_", "indian_", "modoki_", "equatorial_", "non_", "not_")
_AFTER_ANOTHER = ("_like", "_costero", "_modoki")
_TROPICAL_MEAN = r"(relative_to|minus)_(the_)?(tropic|20_?[sn]_20_?[sn])"
_RELATIVE_HEADING = r"(?<!no[nt]_)relativ[eoa](?!_(to|a|al|ao)_)"
_RELATIVE_TITLE = rf"^([a-z]+_)?relative_(sst|nino)|{_TROPICAL_MEAN}"
_UNITS = {
    CELSIUS: rf"{DEGREES}(c|celsius(_scale)?|centigrade)",
    "K": rf"{DEGREES}(k|kelvins?)",
    "degF": rf"{DEGREES}(f|fahrenheit)",
    "mm": r"mm|millimet(re|er)s?",
    "mm/month": r"mm/month",
    "mm/day": r"mm/d(ay)?",
    "inches": r"inch(es)?",
    "m": r"m|met(re|er)s?",
    "hPa": r"hpa|mb",
}
_ANY_UNITS = "|".join(_UNITS.values())
# In brackets or after a degree sign; and, if they cannot be a stray letter, as the last word.
_UNITS_IN_TEXT = re.compile(
    rf"[(\[]\s*(?P<bracketed>{_ANY_UNITS})\s*[)\]]|(?P<degrees>[°º]\s*[cfk])\b"
    r"|(?<=[ _])(?P<word>deg(ree)?s?[ _]?[cfk]|celsius|kelvin|fahrenheit"
    r"|(?<!y.)mm(/month|/day)?)\b",  # but not yyyy_mm
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A name reduced for matching: ``Niño 3.4 (°C)`` gives ``nino34``."""
    bare = unicodedata.normalize("NFKD", _UNITS_IN_TEXT.sub(" ", name))
    bare = re.sub(r"[\u0300-\u036f]|\(percent\)", "", bare.casefold())
    bare = re.sub(r"nin[oa]\W?_?(\d)(?:\W?[_+&]?\W?([24])(?!\d))?", r"nino\1\2", bare)
    return re.sub(r"[\W_]+", "_", bare).strip("_")


def words(text: str) -> str:
    """The `key` of a label, with abbreviations that are run together set apart."""
    spoken = key(text[:MAX_LABEL]).replace("ssta", "sst_anom")
    spoken = re.sub(r"(nino\d+)a(?![^_])", r"\1_anom", spoken)
    return re.sub(r"(?<=[^_])(anom|sst(?![^_]))", r"_\1", spoken)


@lru_cache(maxsize=256)
def index_named(text: str) -> Index | None:
    """The first index of the table that a text names; of two at one place, the longer name.

    A text that begins by listing two, as "ONI and RONI", names neither.
    """
    spoken = words(text)
    first, start, end = _first_index(spoken)
    qualified = spoken[:start].endswith(_BEFORE_ANOTHER) or spoken[end:].startswith(_AFTER_ANOTHER)
    if first is None or qualified:
        return None
    beside = [*spoken[:start].split("_"), *spoken[end:].split("_")[:2]]
    if first.is_sst and any(map(_NO_SST.fullmatch, beside)):
        return None
    if first.has_phases and re.search(_TROPICAL_MEAN, spoken):
        return _relative(first)
    rest = re.sub(r"^_(and_|or_|vs_|versus_)?", "", spoken[end:])
    second, _, _ = _first_index(rest, at_start=True)
    if second and second.averaged(1) != first.averaged(1):
        return None
    return second if second and second.monthly else first  # as in "Niño 3.4 (ONI)"


def index_stated(text: str | None) -> Index | None:
    """The index that a cell or an option states. A name that is not known is the user's own."""
    return described(text or "").index or index_called(text)


def dataset_name(text: str) -> str | None:
    """The first data set that a text mentions, such as ``ERSSTv5``."""
    text = re.sub("extended reconstructed (sst|sea surface temperature)", "ersst", text, flags=re.I)
    if not (found := re.search(_DATASETS, text, re.IGNORECASE)):
        return None
    name = re.sub(r"[ _]|\.(?!1)", "", found[0]).upper().replace("V", "v")
    return {"HADISST": "HadISST", "OIv2": "OISSTv2"}.get(name, name)


def known_units(text: str) -> str | None:
    """The usual spelling of these units, if they are known: ``degrees Celsius`` gives ``degC``."""
    spelt = (name for name, form in _UNITS.items() if re.fullmatch(form, text, re.IGNORECASE))
    return next(spelt, None)


def usual_units(units: str) -> str:
    """Any units, in their usual spelling if they have one."""
    return known_units(units.strip()) or units.strip()


def stated_units(text: str) -> str | None:
    """The units that a label states, in their usual spelling; None if it is anything else."""
    text = text.strip().rstrip(".")
    if not text:
        return None
    return known_units(text) or (text if is_units(text) else None)


@lru_cache(maxsize=256)
def missing_codes(text: str) -> list[float]:
    """The numbers that a text says stand for a missing value."""
    return [float(alone or named) for alone, named in _MISSING.findall(text[:MAX_LABEL])]


def is_generic(heading: str) -> bool:
    """Whether a heading, such as ``value`` or ``anomaly``, leaves open what is measured."""
    return bool(_GENERIC.fullmatch(_stem_and_suffix(heading)[0]))


def described(
    heading: str, title: str = "", footnote: str = "", *, alone: bool = False
) -> Description:
    """What a column or variable holds, by its heading.

    The title names the index for a heading such as ``value``, and the footnote does if the title
    is silent. The title also adds to the heading of a column that is ``alone`` of its kind.
    """
    stem, suffix = _stem_and_suffix(heading)
    dataset = dataset_name(f"{title} {footnote}")
    is_derived = not _is_prose(heading) and any(map(_DERIVED.fullmatch, stem.split("_")))
    index = None if is_derived else index_named(heading)
    if is_generic(heading):
        index = index_named(title) or index_named(footnote)
    elif not alone:
        title = ""
    titled = index_named(title)
    if index and titled and titled.relative and index.region == titled.region:
        index = _relative(titled if titled.monthly else index)
    elif index and index.has_phases and _says_relative(heading, title):
        index = _relative(index)
    spoken = words(f"{heading}\n{title}")
    span = _months_averaged(stem, spoken)
    averaging = {"1": 1, "3": 3, "three": 3, "tres": 3}.get(span)
    if span and averaging is None and index and index.is_sst:
        index = None  # a five-month mean is not the index
    if not span and re.search(_RUNNING_MEAN, spoken) and index and not index.monthly:
        index = None  # nor is a mean of doubtful length
    return Description(
        index=index,
        quantity="standardised" if re.search("standardi[sz]ed", spoken) else _SUFFIXES.get(suffix),
        averaging=averaging,
        units=units_in(heading) or units_in(title),
        dataset=dataset_name(heading) or dataset,
    )


def series_name(heading: str, title: str = "", footnote: str = "") -> str:
    """A heading as a variable's name, such as ``nino34_anom``; a title names a bare ``value``."""
    stem, suffix = _stem_and_suffix(heading)
    index = described(heading, title, footnote).index
    if index and (is_generic(heading) or _is_prose(heading) or re.fullmatch(index.spellings, stem)):
        stem = index.key
    stem = stem or ("sst" if "sst" in words(heading) else "value")
    return f"{stem}_{suffix}" if suffix else stem


def label(series: xr.DataArray, title: str = "") -> xr.DataArray:
    """A named series with what its name and title say, where its attributes say nothing."""
    said = described(str(series.name), title).attrs() | describe(series).attrs()
    return labelled(series.assign_attrs(said))


def _first_index(spoken: str, *, at_start: bool = False) -> tuple[Index | None, int, int]:
    """The index that is named first, and where its name starts and ends."""
    find = re.match if at_start else re.search
    spans = {}
    for index in INDICES.values():
        if found := find(rf"(?<![^_])({index.spellings}|{index.key})(?![^_])", spoken):
            spans[index] = found.span()
    first = min(spans, key=lambda index: (spans[index][0], -spans[index][1]), default=None)
    return (first, *spans[first]) if first else (None, 0, 0)


def _says_relative(heading: str, title: str) -> bool:
    """Whether the tropical mean is taken off. An anomaly "relative to 1991-2020" is a plain one."""
    return bool(
        re.search(_RELATIVE_HEADING, words(heading)) or re.search(_RELATIVE_TITLE, words(title))
    )


def _relative(index: Index) -> Index | None:
    """The index less the tropical mean, which has a name only for Niño 3.4."""
    return INDICES["roni" if index.monthly else "rnino34"] if index.region == "nino34" else None


def _months_averaged(stem: str, spoken: str) -> str:
    """The length of a mean, as it is written. A bare "3 months" in a title may be a lead."""
    if re.search(_RUNNING_MEAN, spoken):
        found = re.search(_MONTHS, spoken)
    else:
        found = re.search(f"{_MONTHS}_(run|mov|roll|mean|av)", spoken)
    if found and "monthly" in spoken[: found.start()]:  # the mean may then be only a remark
        return ""
    found = found or re.search(f"{_MONTHS}$", stem)
    return found[1] if found else ""


def _stem_and_suffix(heading: str) -> tuple[str, str]:
    """``Niño 3.4 SST anomaly`` as ``nino34`` and ``anom``."""
    stem, suffix = [], ""
    for word in words(heading).split("_"):
        if re.fullmatch(_STANDARDISED, word):
            suffix = "norm"
        elif re.fullmatch(_ANOMALY, word):
            suffix = suffix or "anom"
        elif word not in ("sst", "index", "value", "values"):
            stem.append(word)
    return "_".join(stem), suffix


def _is_prose(heading: str) -> bool:
    return len(heading.split()) > 4


@lru_cache(maxsize=256)
def units_in(text: str) -> str | None:
    """The usual units that stand anywhere in a heading or a title."""
    found = _UNITS_IN_TEXT.search(text[:MAX_LABEL])
    return usual_units(found["bracketed"] or found["degrees"] or found["word"]) if found else None
