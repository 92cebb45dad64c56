"""The options of ``ensokit report --brief``."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

_LANGUAGE = "en, es or pt; with a country, as es_PE; or your own catalogue."


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="With --brief")


@dataclass
class BriefOptions:
    """Each is None unless it was given, so that `write_brief` has the defaults."""

    issuer: Annotated[str | None, _option("NAME", "The service or agency that sends it.")] = None
    paragraph: Annotated[str | None, _option("TEXT", "The forecaster's own comment.")] = None
    language: Annotated[str | None, _option("CODE|FILE.po", _LANGUAGE)] = None
    watch: Annotated[float | None, _option("CHANCE", "For a watch. By default 0.5.")] = None
    alert: Annotated[float | None, _option("CHANCE", "For an alert. By default 0.7.")] = None
    within: Annotated[
        int | None, _option("MONTHS", "How far ahead a watch or alert looks. By default 6.")
    ] = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}
