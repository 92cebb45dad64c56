"""``ensokit report``."""

from collections.abc import Mapping
from copy import copy
from dataclasses import field, make_dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Exit, Option

from ensokit.cli import options
from ensokit.cli.brief import BriefOptions
from ensokit.cli.impacts import ImpactsOptions
from ensokit.cli.outlook import OutlookOptions, SourceOptions
from ensokit.core.errors import InputError
from ensokit.core.options import ObsOptions, ReadOptions


def _own(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Add your own")


def _borrowed(group: type, names: Mapping[str, str], panel: str) -> Any:
    """A group of another command's options, each under the name that it has here."""
    fields = []
    for name, (annotation, default) in options.members(group).items():
        if name in names:
            kind, option = map(copy, get_args(annotation))
            option.rich_help_panel = option.rich_help_panel or panel
            fields.append((names[name], Annotated[kind, option], field(default=default)))
    return make_dataclass(group.__name__, fields)


_OUT = "The page to write. By default ensokit-report.html, or ensokit-brief.html."
_OF_OUTLOOK = {name: name for name in ("issue", "definition", "seed", "add", "without")}
# The whole page has one issue, and --forecast is a forecast to score.
_OF_IMPACTS = {name: name for name in options.members(ImpactsOptions) if name not in _OF_OUTLOOK}
_OF_IMPACTS["forecast"] = "impacts_forecast"
OutlookGroup: Any = _borrowed(OutlookOptions, _OF_OUTLOOK, "The outlook")
SourcesGroup: Any = _borrowed(SourceOptions, _OF_OUTLOOK, "The outlook")
ImpactsGroup: Any = _borrowed(ImpactsOptions, _OF_IMPACTS, "With --impacts")


def report(
    out: Annotated[Path | None, Option(metavar="FILE.html", help=_OUT)] = None,
    brief: Annotated[bool, Option("--brief", help="Write one printed page, to sign.")] = False,
    update: Annotated[bool, Option("--update", help="Download today's data first.")] = False,
    series: Annotated[str | None, _own("FILE", "Observations whose evolution to study.")] = None,
    forecast: Annotated[list[str] | None, _own("[NAME=]FILE", "A forecast to score.")] = None,
    ensemble: Annotated[list[str] | None, _own("[NAME=]FILE", "Hindcasts to diagnose.")] = None,
    impacts: Annotated[
        str | None, _own("FILE|NAME", "A rain, river or crop to relate to the outlook.")
    ] = None,
    *,
    of_outlook: OutlookGroup,
    of_sources: SourcesGroup,
    of_brief: BriefOptions,
    of_impacts: ImpactsGroup,
    read: ReadOptions,
    obs_read: ObsOptions,
) -> None:
    """Write one web page: the outlook, past forecasts, the track record and impacts."""
    from ensokit.cli.data import refresh
    from ensokit.cli.output import say
    from ensokit.workflows.report.choices import OutlookChoices

    if brief:
        from ensokit.workflows.brief import check_destination, write_brief

        if series or forecast or ensemble:
            raise InputError(
                "the brief has no place for `series=`, `forecast=` or `ensemble=`; leave them "
                "out, or leave out `brief=True`"
            )
    else:
        from ensokit.report.page import check_destination, write_page

        for name in of_brief.given():
            raise InputError(f"`{name}=` applies only to the brief; add `brief=True`")
    out = out or Path("ensokit-brief.html" if brief else "ensokit-report.html")
    check_destination(out)
    choices = OutlookChoices(**vars(of_outlook), **vars(of_sources))
    asked = {
        theirs: getattr(of_impacts, ours)
        for theirs, ours in _OF_IMPACTS.items()
        if getattr(of_impacts, ours) != getattr(ImpactsGroup, ours)
    }
    complete = refresh() if update else True
    outcome = None
    if not brief or any([impacts, choices.add, asked, read, obs_read]):
        from ensokit.workflows.report.additions import read_additions  # slow to import

        own = read_additions(
            series, forecast or [], ensemble or [], impacts, asked, choices, **read, **obs_read
        )
        choices, outcome = own.choices, own.impacts
    if brief:
        outlook = choices.outlook(choices.own_index or "ONI")
        headline = write_brief(out, outlook, impacts=outcome, **of_brief.given())
    else:
        headline = write_page(out, own, parallel=True)
    say(f"{headline}\n\nWrote {out}")
    if not complete:
        raise Exit(1)
