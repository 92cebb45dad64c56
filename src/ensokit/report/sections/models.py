"""The models: the plume's members, and how realistic, skilful and correctable each ensemble is."""

from typing import Any

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.words import counted
from ensokit.diagnosis.methods import METHODS
from ensokit.plot.colours import IRI, OBSERVED, SERIES
from ensokit.report.common import LEAD_AXIS, LOW_TO_HIGH, ZERO, stacked
from ensokit.report.parts import Axis, Chart, Heatmap, Mark, Panel, chosen_by
from ensokit.verification.verdicts import BY_CHANCE, Standing, judge_each
from ensokit.workflows.report.studies import Diagnosis, ModelsSection

_MONTHS = np.array(months.MONTH_ABBREVIATIONS)
_MODEL = Mark("dots", SERIES[0], width=3)


def content(section: ModelsSection) -> dict[str, Any]:
    scores = section.plume_scores
    ensembles = {
        name: (_about(found), [show(found) for show in _ENSEMBLE_PANELS])
        for name, found in section.diagnoses.items()
    }
    return {"plume": [] if scores is None else [Panel([_ranking(scores)])], "ensembles": ensembles}


def _ranking(scores: pd.DataFrame) -> Chart:
    ranked = scores.dropna(subset="low")
    verdicts = judge_each(ranked["low"], ranked["high"], better="lower", even=1)
    ahead = ", ".join(ranked["model"][verdicts == Standing.AHEAD]) or "none"
    return Chart(
        "plume_models",
        "The models of IRI's plume",
        f"Of the {len(ranked)} models in the newest twelve plumes with a long enough record, "
        f"{(verdicts == Standing.BEHIND).sum()} are behind the mean of the others. Ahead of it: "
        f"{ahead}. {BY_CHANCE}",
        ranked,
        Axis(
            "ratio", "Error over that of the others' mean, with 95% interval", rules={1: OBSERVED}
        ),
        Axis("model"),
        {"statistical": Mark("dots", IRI, width=3, symbol="diamond")},
        series="model_type",
        others=Mark("dots", IRI, width=3),
    )


def _caption(findings: dict[str, str], *keys: str) -> str:
    return " ".join(findings[key] for key in keys if key in findings)


def _about(diagnosis: Diagnosis) -> str:
    corrected = _caption(diagnosis.correction.findings(), "gain", "baseline", "models")
    return f"{diagnosis.fidelity.findings()['data']} {corrected}"


def _distances(diagnosis: Diagnosis) -> Panel:
    fidelity = diagnosis.fidelity
    ranking = fidelity.ranking().set_index("model")
    names = {"emd": "Distance", "sampling_emd_95": "The most that chance would give (95%)"}
    table = stacked({name: ranking[key].reset_index(name="emd") for key, name in names.items()})
    chance = Mark("dots", OBSERVED, width=2.5, symbol="diamond")
    chart = Chart(
        "distances",
        "How far each model evolves from the observations",
        _caption(fidelity.findings(), "distance", "sampling", "relation"),
        table,
        Axis("emd", f"Earth mover's distance ({fidelity.units})", rules=ZERO),
        Axis("model"),
        dict(zip(names.values(), (_MODEL, chance), strict=True)),
    )
    return Panel([chart])


def _gains(diagnosis: Diagnosis) -> Panel:
    table = diagnosis.correction.methods().query("against == 'raw'")
    table = table.assign(correction=table["correction"].map(METHODS))
    is_ahead = judge_each(table["low"], table["high"], better="higher") == Standing.AHEAD
    clear = pd.Series(is_ahead, table.index).groupby(table["correction"]).agg(["sum", "count"])
    about = [
        f"With {method}, {better} of {counted(models, 'model')} are ahead of the raw forecast."
        for method, better, models in clear.itertuples()
    ]
    chart = Chart(
        "gains",
        "What correction gains",
        clear.index.to_frame(index=False).assign(text=about),
        table,
        Axis("gain", "Fall in mean square error, with 95% interval", rules=ZERO),
        Axis("model"),
        dict.fromkeys(METHODS.values(), _MODEL),
        series="correction",
    )
    return chosen_by(chart, {"correction": "Method"}, correction=METHODS["eof"])


def _patterns(diagnosis: Diagnosis) -> Panel:
    eofs = diagnosis.fidelity.data["eof"].sel(source=["members", "observed"])
    table = eofs.reset_coords(drop=True).to_dataframe().dropna().reset_index()
    whose = table["source"].map({"members": "Model", "observed": "Observed"})
    table = table.assign(
        series=whose + " EOF" + table["mode"].astype(str), start=_MONTHS[table["start_month"] - 1]
    )
    marks = {}
    for name, colour in (("Observed", OBSERVED), ("Model", SERIES[0])):
        marks[f"{name} EOF1"] = Mark("line", colour)
        marks[f"{name} EOF2"] = Mark("line", colour, dash="dash")
    chart = Chart(
        "model_patterns",
        "A model's patterns of evolution",
        "Its two leading patterns (EOFs), beside the observed ones.",
        table[["model", "start", "series", "lead", "eof"]],
        LEAD_AXIS,
        Axis("eof", "EOF", rules=ZERO),
        marks,
    )
    return chosen_by(chart, {"model": "Model", "start": "Start"})


def _skill(diagnosis: Diagnosis) -> Panel:
    skill = diagnosis.skill.assign(month=_MONTHS[diagnosis.skill["target_month"] - 1])
    spans = skill.groupby("model")["correlation"].agg(["min", "max"])
    about = [
        f"For the mean of {model}'s members it ranges from {least:z.2f} to {most:z.2f}."
        for model, least, most in spans.itertuples()
    ]
    heatmap = Heatmap(
        "model_skill",
        "Correlation with the observations",
        pd.DataFrame({"model": spans.index, "text": about}),
        skill[["model", "target_month", "month", "lead", "n", "correlation", "low", "high"]],
        LEAD_AXIS,
        Axis("target_month", "Target", names="month"),
        Axis("correlation", "correlation", limits=(-1, 1)),
        LOW_TO_HIGH,
    )
    return chosen_by(heatmap, {"model": "Model"})


_ENSEMBLE_PANELS = _distances, _gains, _patterns, _skill
