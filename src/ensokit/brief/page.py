"""Lay the brief out on one page, and refuse what would not fit."""

from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from ensokit.brief import fan, outlook_wording, room
from ensokit.brief.alerts import AlertRule
from ensokit.brief.language import Language
from ensokit.core.errors import InputError
from ensokit.core.pages import templates_of
from ensokit.core.text import printable
from ensokit.core.words import counted
from ensokit.outlook.result import Outlook
from ensokit.plot.colours import ENSOKIT, OBSERVED, PHASE

if TYPE_CHECKING:
    from ensokit.impacts.result import Impacts

MARK = '<meta name="generator" content="ensokit brief">'
LEAST_FOR_COMMENT = 3  # lines
MOST_ISSUER_LINES = 3


class Paragraph(NamedTuple):
    heading: str
    text: str


@dataclass(frozen=True)
class Signatory:
    """Who sends the brief out, and what they add in their own words."""

    issuer: str = ""
    paragraph: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "issuer", printable(" ".join(self.issuer.split())))
        parts = (" ".join(line.split()) for line in self.paragraph.splitlines())
        object.__setattr__(self, "paragraph", printable("\n".join(filter(None, parts))))
        if room.lines([self.issuer], room.ISSUER) > MOST_ISSUER_LINES:
            raise InputError(
                f"the issuer's name takes more than {MOST_ISSUER_LINES} lines; shorten `issuer=`"
            )


def brief_page(
    outlook: Outlook,
    impacts: "Impacts | None",
    signatory: Signatory,
    rule: AlertRule,
    language: Language,
) -> tuple[str, str]:
    """The page, and its opening sentences."""
    _, notices = language.gettext, rule.notices(outlook)
    titles = {outlook_wording.notice_title(notice, language): notice for notice in notices}
    status = ". ".join(titles) or _("No watch or alert")
    title = _("El Niño and La Niña outlook for %(month)s", month=language.month(outlook.issue))
    age = outlook_wording.age(outlook, language)
    reasons = outlook_wording.notice_reasons(notices, rule, outlook, language)
    state = Paragraph(_("The state of ENSO"), outlook_wording.state(outlook, language))
    trust = Paragraph(_("How far to trust it"), outlook_wording.trust(outlook, language))
    cautions = Paragraph(_("Keep in mind"), " ".join(outlook_wording.cautions(outlook, language)))
    outcome = None
    if impacts is not None:
        from ensokit.brief import outcome_wording  # it brings SciPy, which is slow to import

        outcome = outcome_wording.outcome(impacts, outlook, language)
    credit = _credit(language)

    parts = filter(None, [state, trust, cautions, outcome])
    paragraphs = [f"{part.heading}. {part.text}" for part in parts if part.text]
    table = [outcome.columns, *(row.cells for row in outcome.rows)] if outcome else []
    left = room.lines_left(
        age, signatory.issuer, [title, status], [reasons, *paragraphs], table, credit
    )
    _check_room(signatory.paragraph, left)

    templates = templates_of("ensokit.brief")
    page = templates.get_template("brief.html").render(
        _=_,
        language=language,
        title=title,
        signatory=signatory,
        age=age,
        notices=titles,
        status=status,
        reasons=reasons,
        state=state,
        fan=fan.fan(outlook, language),
        frame={"left": fan.LEFT, "right": fan.RIGHT, "top": fan.TOP, "bottom": fan.BOTTOM},
        seasons=outlook_wording.chances(outlook, language),
        outcome=outcome,
        trust=trust,
        cautions=cautions,
        credit=credit,
        colours=PHASE | {"observed": OBSERVED, "forecast": ENSOKIT},
    )
    opening = [age, f"{status}. {reasons}", state.text]
    return page, "\n".join(filter(None, opening))


def _credit(language: Language) -> str:
    """Whose forecast it is, and who made the translation."""
    _ = language.gettext
    made = _(
        "The numbers are from ensokit %(version)s, and were not issued by NOAA or IRI. "
        "Prepared on %(day)s.",
        version=version("ensokit"),
        day=language.day(date.today()),
    )
    # Translators: say here, in a sentence, who made the translation.
    translators = _("translator-credits")
    return made if translators == "translator-credits" else f"{made} {translators}"


def _check_room(paragraph: str, lines_left: int) -> None:
    if lines_left < LEAST_FOR_COMMENT:
        raise InputError(
            "this brief does not fit on one page; give fewer seasons in `season=`, a shorter "
            "`issuer=`, or a shorter translation"
        )
    needed = room.lines(paragraph.split("\n"))
    if needed > lines_left:
        raise InputError(
            f"the paragraph takes {counted(needed, 'line')}, and this page has room for "
            f"{lines_left}, of about {room.LETTERS} characters each; shorten `paragraph=`"
        )
