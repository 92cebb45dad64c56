"""A language: its sentences from a gettext catalogue, and its months and numbers from Babel."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel import Locale, UnknownLocaleError, dates, lists, numbers
from babel.messages.catalog import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po

from ensokit.core import months, words
from ensokit.core.categories import round_decimal
from ensokit.core.errors import InputError, note, reading

CATALOGUES = Path(__file__).with_name("catalogues")
TEMPLATE = CATALOGUES / "brief.pot"
_PLACEHOLDER = re.compile(r"%\((\w+)\)s")


@dataclass(frozen=True)
class Language:
    """Writes sentences, numbers and dates. Months are ordinals, and chances are fractions."""

    locale: Locale
    translations: NullTranslations

    def gettext(self, english: str, **values: object) -> str:
        """A sentence, with the ``values`` in place of its ``%(name)s``."""
        return _filled(self.translations.gettext(english), values)

    def ngettext(self, singular: str, plural: str, count: int, **values: object) -> str:
        """The form of a sentence that suits its ``%(count)s``."""
        sentence = self.translations.ngettext(singular, plural, count)
        return _filled(sentence, values | {"count": count})

    def listed(self, items: Sequence[str]) -> str:
        return lists.format_list(items, locale=self.locale)

    def number(self, value: float, decimals: int, *, signed: bool = False) -> str:
        digits = "#,##0" + ("." + "0" * decimals if decimals else "")
        pattern = f"{'+' if signed else ''}{digits};−{digits}"
        rounded = float(f"{value:z.{decimals}f}")  # as the commands round it
        return numbers.format_decimal(rounded, pattern, locale=self.locale)

    def rewritten(self, english: str) -> str:
        """A number that has been written in English, with the same digits."""
        value = numbers.parse_decimal(english, locale="en")
        return self.number(float(value), max(0, -int(value.as_tuple().exponent)))

    def anomaly(self, value: float, decimals: int = 1) -> str:
        """A value of the index with its sign, rounded as the agencies round it."""
        return self.number(float(round_decimal(value, decimals)), decimals, signed=True)

    def degrees(self, value: float, decimals: int = 1) -> str:
        return f"{self.anomaly(value, decimals)}\N{NO-BREAK SPACE}°C"

    def share(self, fraction: float) -> str:
        """A whole percentage, which may be 0 or 100."""
        return numbers.format_percent(round(100 * fraction) / 100, locale=self.locale)

    def chance(self, chance: float) -> str:
        """A percentage that is never rounded to certainty: ``>99%``."""
        *side, percentage = words.percent(chance).split()
        sign = {"over": ">", "under": "<"}[side[0]] if side else ""
        return sign + self.share(int(percentage.removesuffix("%")) / 100)

    def day(self, day: date) -> str:
        return dates.format_date(day, "long", locale=self.locale)

    def month(self, month: int) -> str:
        """Such as ``noviembre de 2026``."""
        first_day = date(int(months.year(month)), month % 12 + 1, 1)
        return dates.format_skeleton("yMMMM", first_day, locale=self.locale)

    def month_name(self, month: int, *, short: bool = False) -> str:
        names = dates.get_month_names(
            "abbreviated" if short else "wide", "stand-alone", self.locale
        )
        return str(names[month % 12 + 1]).rstrip(".")

    def month_range(self, first: int, last: int) -> str:
        return "–".join(self.month_name(month, short=True) for month in sorted({first, last}))

    def span(self, first: int, last: int) -> str:
        """Months in a row, as ``dic–feb 2026/27``."""
        years = months.span_label(first, last).split()[-1]
        return f"{self.month_range(first, last)} {years}"

    def season(self, centre: int, length: int) -> str:
        return self.span(centre - length // 2, centre + length // 2)


def find_language(language: str | os.PathLike[str]) -> Language:
    """The language of a code such as ``es`` or ``es_PE``, or of a ``.po`` file."""
    path = Path(language)
    if path.suffix.lower() == ".po":
        with reading(path):
            return _from_catalogue(path)
    codes = ["en", *sorted(file.stem for file in CATALOGUES.glob("*.po"))]
    unknown = InputError(
        f"the brief has no language {str(language)!r}; choose {', '.join(codes)}, or translate a "
        f"copy of {TEMPLATE} and give it as `language='FILE.po'`"
    )
    try:
        locale = Locale.parse(str(language).replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise unknown from None
    if locale.language not in codes:
        raise unknown
    if locale.language == "en":
        return Language(locale, NullTranslations())
    return Language(locale, _compiled(_read(CATALOGUES / f"{locale.language}.po")))


def _from_catalogue(path: Path) -> Language:
    """A user's own catalogue, which may be unfinished but may not lose a number."""
    catalogue = _read(path)
    if catalogue.locale is None:
        raise InputError('its header names no known language; add one, as "Language: fr\\n"')
    untranslated = 0
    for english in filter(lambda message: message.id, _read(TEMPLATE)):
        message = catalogue.get(english.id)
        if message is None or message.fuzzy or not any(_forms(message.string)):
            untranslated += 1
        else:
            _check_placeholders(message, english)
    if untranslated:
        texts = words.counted(untranslated, "text")
        note(f"{path.name} lacks the translation of {texts}, for which the brief uses English.")
    return Language(catalogue.locale, _compiled(catalogue))


def _read(path: Path) -> Catalog:
    try:
        with path.open("rb") as file:
            return read_po(file, abort_invalid=True)
    except (PoFileError, ValueError, LookupError) as error:
        raise InputError(f"this is not a gettext catalogue ({error})") from error


def _compiled(catalogue: Catalog) -> GNUTranslations:
    binary = io.BytesIO()
    write_mo(binary, catalogue)
    binary.seek(0)
    return GNUTranslations(binary)


def _check_placeholders(message: Message, english: Message) -> None:
    wanted = set(_PLACEHOLDER.findall(_forms(english.id)[-1]))
    optional = {"count"} if english.pluralizable else set()  # a singular may spell out its number
    for form in filter(None, _forms(message.string)):
        if set(_PLACEHOLDER.findall(form)) | optional != wanted:
            names = words.listed([f"%({name})s" for name in sorted(wanted)], 9) or "none"
            raise InputError(
                f"the translation at line {message.lineno} must have the same placeholders as "
                f"the English, which has {names}"
            )


def _forms(text: str | Sequence[str] | None) -> Sequence[str]:
    """The singular and the plurals of a message, or its only form."""
    return [text or ""] if text is None or isinstance(text, str) else text


def _filled(sentence: str, values: dict[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), sentence)
