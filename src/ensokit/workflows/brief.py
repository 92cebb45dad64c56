"""The one-page brief, as ``ensokit report --brief`` writes it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ensokit.brief.alerts import AlertRule
from ensokit.brief.language import find_language
from ensokit.brief.page import MARK, Signatory, brief_page
from ensokit.core.pages import check_page, save_page
from ensokit.outlook.result import Outlook
from ensokit.workflows.outlook import best_outlook

if TYPE_CHECKING:
    from ensokit.impacts.result import Impacts


def write_brief(
    path: str | os.PathLike[str],
    outlook: Outlook | None = None,
    *,
    impacts: "Impacts | None" = None,
    issuer: str = "",
    paragraph: str = "",
    language: str | os.PathLike[str] = "en",
    watch: float = AlertRule.watch,
    alert: float = AlertRule.alert,
    within: int = AlertRule.within,
) -> str:
    """Write a brief that prints on one A4 or Letter page, and return its opening sentences.

    Parameters
    ----------
    path
        The page, ending in ``.html``. A browser prints it, or saves it as a PDF.
    outlook
        The outlook to describe. By default, `best_outlook`.
    impacts
        The result of `run_impacts` for one place, from the same issue.
    issuer
        The name of the service or agency that sends it out.
    paragraph
        The forecaster's own comment, as plain text. It is refused if it does not fit.
    language
        ``en``, ``es`` or ``pt``; one of those with a country, such as ``es_PE``, for its numbers
        and dates; or your own gettext catalogue, a ``.po`` file.
    watch, alert, within
        El Niño or La Niña is under watch or alert if its chance reaches that fraction in any
        season up to ``within`` months after the issue.

    Examples
    --------
    >>> past = ek.best_outlook(issue="1997-07", model="ar2")
    >>> print(ek.write_brief("brief.html", past, issuer="Servicio Nacional", language="es"))
    Perspectiva pasada: lo que ensokit habría dicho en julio de 1997.
    Alerta de El Niño. ...
    """
    check_destination(Path(path))
    signatory, rule = Signatory(issuer, paragraph), AlertRule(watch, alert, within)
    chosen_language = find_language(language)
    outlook = best_outlook() if outlook is None else outlook
    page, opening = brief_page(outlook, impacts, signatory, rule, chosen_language)
    save_page(Path(path), page)
    return opening


def check_destination(path: Path) -> None:
    """Refuse a name that is not that of a web page, or a file that is not an untouched brief."""
    check_page(path, "brief", MARK)
