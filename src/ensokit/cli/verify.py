"""``ensokit verify``: score forecasts against observations and against each other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensokit.cli import options
from ensokit.core.options import ObsOptions, ReadOptions

if TYPE_CHECKING:
    from ensokit.verification.cases import Cases

_SCORED, _INTERVALS = "What is scored", "Intervals"
_TITLES = {
    "skill": "Skill (low and high are the 95% limits of the RPSS)",
    "differences": "Comparisons (a ratio under 1 is better; low and high are its 95% limits)",
    "confidence": "Sharpening exponent (above 1, the forecast was underconfident)",
    "confidence_differences": "Differences in the sharpening exponent",
    "models": "Each model against the mean of the others, on its own cases (ratio of RMSE)",
}
_WRITTEN_ONLY = "years mse log_score spread crps_low crps_high correlation_low correlation_high"
_MOST_ROWS_BY_LEAD = 40

_JOINED = "Files or stored names. Files under one name are joined, the later winning."
_KEYS = "Also group by lead, year, start_month, target_month, season."
_METHOD = "The percentile bootstrap is too narrow."
_DRIFT = "Subtract from each forecast of values its mean error in the other years."


@dataclass
class VerifyOptions:
    obs: options.Obs = None
    issues: options.Issues = None
    leads: options.Leads = None
    older: Annotated[
        list[str] | None, Option(metavar="NAME", help="Take this forecast from the month before.")
    ] = None
    split: Annotated[
        str | None, Option(metavar="MONTH", help="Also score the issues before and from here.")
    ] = None
    by: Annotated[str | None, Option(metavar="KEY,...", help=_KEYS)] = None
    blend: Annotated[
        list[str] | None, Option(metavar="A+B", help="Also score the mean of these forecasts.")
    ] = None
    categories: Annotated[
        str | None,
        Option(metavar="enso|strength|none|EDGES", help="Edges as -1,1.", rich_help_panel=_SCORED),
    ] = None
    scheme: Annotated[
        str | None,
        Option(metavar="fixed|quartile", help="The kind of category.", rich_help_panel=_SCORED),
    ] = None
    any_index: options.AnyIndex = False
    remove_drift: Annotated[
        bool, Option("--remove-drift", help=_DRIFT, rich_help_panel=_SCORED)
    ] = False
    interval: Annotated[
        str, Option(metavar="jackknife|percentile", help=_METHOD, rich_help_panel=_INTERVALS)
    ] = "jackknife"
    resamples: Annotated[
        int | None,
        Option(help="The bootstrap's draws, 2000 by default.", rich_help_panel=_INTERVALS),
    ] = None
    seed: Annotated[
        int | None, Option(min=0, help="Their seed, 0 by default.", rich_help_panel=_INTERVALS)
    ] = None


def verify(
    forecasts: Annotated[list[str], Argument(metavar="[NAME=]FORECAST...", help=_JOINED)],
    *,
    given: VerifyOptions,
    read: ReadOptions,
    obs_read: ObsOptions,
    output: options.Output,
) -> None:
    """Score forecasts on identical cases, and say who is ahead."""
    import ensokit as ek
    from ensokit.cli.output import present

    cases = ek.run_verify(*forecasts, **vars(given), **read, **obs_read)
    present(cases, output, display=_display, figures=_figures)


def _display(cases: "Cases") -> None:
    from ensokit.cli.output import say, show

    findings = cases.findings()
    say(findings.pop("verdict") + "\n")
    say("\n".join(findings.pop(topic) for topic in ("matched", "provenance") if topic in findings))

    for name, table in cases.main_tables.items():
        if table.empty:
            continue
        if "leads" in table:
            unasked = name == "differences" and not cases.layout.leads
            if unasked or len(table) > _MOST_ROWS_BY_LEAD:
                table = table[table["leads"] == "all"]
            elif table["leads"].nunique() == 2:  # one group, which "all" repeats
                table = table[table["leads"] != "all"]
        table = table.drop(columns=_WRITTEN_ONLY.split(), errors="ignore").dropna(axis=1, how="all")
        if "ratio_low" in table:  # the interval that decides the verdict
            table = table.drop(columns=["low", "high"])
            table = table.rename(columns={"ratio_low": "low", "ratio_high": "high"})
        table = table.rename(columns={"temperature": "exponent"}).replace("temperature", "exponent")
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        show(table, "Skill" if name == "skill" and "low" not in table else title)
    say("\n" + "\n".join(findings.values()))


def _figures(cases: "Cases") -> dict[str, object]:
    from ensokit.plot.skill import verification_figures

    return verification_figures(cases)
