"""A section's results as HTML, through the module and the template of its name."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment
from markupsafe import Markup, escape

from ensokit.core.errors import collect_notes
from ensokit.core.pages import templates_of
from ensokit.report.packing import packed_panel
from ensokit.report.sections import (
    calibration,
    detail,
    evolution,
    forecasts,
    headline,
    leaderboard,
    models,
    ocean,
    outlook,
    past,
    record,
    sea,
    sources,
)
from ensokit.report.sections.impacts import whole as impacts
from ensokit.workflows.report.section import Section

_CONTENT: dict[str, Callable[[Any], dict[str, Any]]] = {
    "headline": headline.content,
    "outlook": outlook.content,
    "forecasts": forecasts.content,
    "past": past.content,
    "record": record.content,
    "ocean": ocean.content,
    "sea": sea.content,
    "impacts": impacts.content,
    "leaderboard": leaderboard.content,
    "sources": sources.content,
    "detail": detail.content,
    "calibration": calibration.content,
    "models": models.content,
    "evolution": evolution.content,
    "data": lambda _: {},
}


class Drawn(NamedTuple):
    html: str
    gaps: list[str]
    notes: list[str]


def draw(section: Section, *names: str) -> dict[str, Drawn]:
    """The parts of the page that show one section's results. The first has its notes and gaps."""
    drawn = {}
    for name in names:
        with collect_notes() as notes:
            html = render(name, section=section, **_CONTENT[name](section))
        kept = section if name == names[0] else Section()
        drawn[name] = Drawn(html, kept.gaps, list(dict.fromkeys(kept.notes + notes)))
    return drawn


def render(template: str, **content: Any) -> str:
    return _templates().get_template(f"{template}.html").render(content)


def layout_checksum() -> str:
    """Changes with any template."""
    templates = _templates()
    assert templates.loader
    texts = [templates.loader.get_source(templates, name)[0] for name in templates.list_templates()]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


@cache
def _templates() -> Environment:
    templates = templates_of("ensokit.report")
    templates.filters.update(code=_code, packed=packed_panel)
    return templates


def _code(text: str) -> Markup:
    """Escaped text, with its `commands` set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
