"""``ensokit impacts``: what ENSO means for a rain, river or crop."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ensokit.cli import options
from ensokit.cli.index import Region, Scheduler
from ensokit.core.options import ObsOptions, ReadOptions

if TYPE_CHECKING:
    from ensokit.impacts.result import Impacts

_OUTCOME = "A file of days, months or years; rain or temperature; or the example us_rain."
_SEASON = "As OND,Jun-Sep; by default four. For yearly values, ENSO's season."


def _text(metavar: str, text: str, panel: str | None = None) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=panel)


def _trigger(metavar: str, text: str) -> Any:
    return _text(metavar, text, "A trigger")


@dataclass
class ImpactsOptions:
    season: Annotated[str | None, _text("SEASON,...", _SEASON)] = None
    enso_season: Annotated[
        str | None, _text("SEASON", "ENSO's season, if not the middle three months.")
    ] = None
    place: Annotated[str | None, _text("NAME", "One place of a table, or a country of a grid.")] = (
        None
    )
    at: Annotated[str | None, _text("LAT,LON", "One cell of a grid, as 17.8S,31.0E.")] = None
    region: Region = None
    areas: Annotated[
        str | None, _text("FILE", "Average a grid over a GeoJSON file, a shapefile or countries.")
    ] = None
    area_name: Annotated[str | None, _text("PROPERTY", "What names the areas in it.")] = None
    below: Annotated[
        str | None, _text("AMOUNT", "Give the chance of less than this, or than a percentile: p20.")
    ] = None
    above: Annotated[str | None, _text("AMOUNT", "Give the chance of more than this.")] = None
    predictor: Annotated[
        list[str] | None, _text("FILE|NAME", "An index to use beside ENSO, as dmi; repeatable.")
    ] = None
    statistic: Annotated[
        str | None, _text("total|mean", "Of a season's months. By default, as the units suggest.")
    ] = None
    detrend: Annotated[bool, Option(help="Remove the outcome's trend.")] = True
    obs: Annotated[str | None, _text("FILE|NAME", "The Niño index. By default ONI.")] = None
    forecast: Annotated[
        str | None, _text("FILE|NAME", "ENSO's forecast, as cpc or iri. By default the outlook.")
    ] = None
    issue: Annotated[str | None, _text("MONTH", "The forecast's month, as 2015-09.")] = None
    period: Annotated[str | None, _text("A:B", "Years to use, as 1950:2019.")] = None
    test_years: Annotated[str | None, _text("A:B", "Years to test on, as 1981:2019.")] = None
    leads: Annotated[str | None, _text("A-B,...", "Leads of the track record, as 0-8.")] = None
    scheduler: Scheduler = None
    probability: Annotated[float | None, _trigger("FRACTION", "Act at this chance or more.")] = None
    return_period: Annotated[float | None, _trigger("YEARS", "Or act once in so many.")] = None
    issue_months: Annotated[str | None, _trigger("MONTH,...", "When to look, as Sep,Oct.")] = None
    event: Annotated[str | None, _trigger("below|above", "That amount, or else tercile.")] = None
    cost_loss: Annotated[
        float | None, _trigger("FRACTION", "The cost of acting over the loss it prevents; 0.3.")
    ] = None


def impacts(
    outcome: Annotated[str, Argument(metavar="OUTCOME", help=_OUTCOME)],
    *,
    given: ImpactsOptions,
    read: ReadOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """What ENSO means for your rain, river or crop: the link, the odds, and their track record."""
    import ensokit as ek
    from ensokit.cli.output import present

    found = ek.run_impacts(outcome, **vars(given), **read, **obs_read)
    present(found, output, display=_display, figures=lambda found: ek.plot.impacts_figures(found))


def _display(found: "Impacts") -> None:
    from ensokit.cli.output import say, show
    from ensokit.impacts.brief import brief_tables

    say(found.summary())
    for title, table in brief_tables(found.data).items():
        show(table, title, decimals=2)
