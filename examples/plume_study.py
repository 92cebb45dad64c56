"""Forecasters against the model plume: the study's numbers and figures, and what it left undone."""

import pandas as pd
from arguments import folders

import ensokit as ek
from ensokit.plot import plume as plume_figures
from ensokit.plot import verification
from ensokit.plot import verification as figures

ISSUES, SPLIT, OBJECTIVE_ERA = "2013-08:2025-04", "2020-11", "2011-12:2025-12"
AS_IN_THE_STUDY = ek.Intervals("percentile", resamples=5000)


def show(title, table):
    text = table if isinstance(table, str) else table.round(3).to_string(index=False)
    print(f"\n{title}\n{text}")


def the_study(pair, oni, roni):
    cases = ek.match(pair, oni, issues=ISSUES)
    older = ek.match(pair, oni, issues=ISSUES, older="objective")
    for title, matched, leads in (("Same month", cases, "1-2"), ("Older", older, "0-2")):
        leads += ",3-5,6-8"
        show(f"{title}: skill", matched.blend().skill(leads=leads))
        show(f"{title}: differences", matched.compare(leads=leads))
        show(
            "... by the percentile bootstrap",
            matched.compare(leads=leads, intervals=AS_IN_THE_STUDY),
        )
        print(matched.verdict(leads=leads))
    show("Each year, and without it", cases.by_year())
    show("Probability against frequency", cases.events())
    for intervals in (ek.Intervals(), AS_IN_THE_STUDY):
        show(f"Temperature, {intervals.method}", cases.confidence(split=SPLIT, intervals=intervals))
        show(
            "... differences", cases.compare(score="temperature", split=SPLIT, intervals=intervals)
        )
    relative = ek.match(pair, roni, issues=ISSUES, other_index="allow")
    show("On RONI", relative.skill())
    print(relative.verdict(), relative.verdict(intervals=AS_IN_THE_STUDY), sep="\n")

    by_lead, earlier = older.skill("lead"), {"objective": "objective, a month older"}
    both = pd.concat(
        [by_lead.replace(earlier), cases.skill("lead").query("forecast == 'objective'")]
    )
    return {
        "skill": figures.skill_by_lead(both.drop(columns=["low", "high"]), score="rpss"),
        "years": figures.difference_by_year(cases.by_year()),
        "probabilities": verification.history_panels(cases, lead=3),
        "confidence": figures.temperatures(cases.confidence(split=SPLIT)),
        "reliability": verification.reliability_panels(cases.reliability()),
    }


def the_plume(objective, plume, oni):
    alone = ek.match({"objective": objective}, oni, issues=OBJECTIVE_ERA)
    show(
        "The objective forecast alone",
        alone.skill().merge(alone.confidence()[["forecast", "temperature"]]),
    )
    show("Width against error", ek.width_against_error(objective, plume, oni, issues=OBJECTIVE_ERA))
    rivals = {
        "objective": objective,
        "recipe": ek.plume_recipe(plume, ek.implied_width(objective, plume, issues=OBJECTIVE_ERA)),
        "recalibrated": ek.recalibrate(
            ek.plume_mean(plume), oni, split=ek.PastOnly("2011-12", every=1)
        ),
    }
    cases = ek.match(rivals, oni, issues=OBJECTIVE_ERA)
    show("The recipe rebuilt, and recalibration", cases.skill())
    show("... differences", cases.compare(b="objective"))
    types = {kind: ek.plume_mean(plume, kind) for kind in ("dynamical", "statistical")}
    by_type = ek.match(types, oni)
    show("Means by type", by_type.skill(leads="1-3,4-6,7-9"))
    print(by_type.verdict(leads="1-3,4-6,7-9"))
    models = ek.model_scores(plume, oni)
    show("Model by model", models)
    return {
        "plume": plume_figures.plume_chart(plume, oni, issue="2024-04"),
        "models": plume_figures.model_ranking(models),
    }


def the_rest(pair, strengths, oni, roni):
    judgment = ek.match({"judgment": pair["objective"]}, oni, scheme="quartile")
    show("Judgment forecasts on quartiles", judgment.skill(leads="1-3,4-6,7-10"))
    show("... temperature", judgment.confidence())
    show("... events", judgment.events())
    show("Official forecasts of RONI", ek.match({"official": pair["official"]}, roni).summary())
    nine = ek.match({"strengths": strengths}, roni, categories=ek.STRENGTH)
    show("CPC's strength probabilities", nine.summary())
    show(
        "... as Gaussians",
        ek.match({"strengths": ek.implied_gaussian(strengths)}, roni).to_pandas(),
    )


def main():
    data, out = folders(__doc__)
    iri, cpc = data / "issued/iri", data / "observed/cpc"
    pair = {
        "official": ek.read_forecast(iri / "enso_cpc_prob.json"),
        "objective": ek.read_forecast(
            iri / "enso_iri_prob.json", iri / "objective_as_published.csv"
        ),
    }
    plume = ek.read_forecast(iri / "enso_plumes.json")
    strengths = ek.read_forecast(data / "issued/2026/cpc_strengths_2026-05_to_11.csv")
    oni, roni = ek.read(cpc / "oni_v5_tenths.csv"), ek.read(cpc / "RONI_v6_toMJJ2026.ascii.txt")
    drawn = the_study(pair, oni, roni) | the_plume(pair["objective"], plume, oni)
    the_rest(pair, strengths, oni, roni)
    for name, figure in drawn.items():
        ek.plot.save(figure, out / f"verification_{name}.png", dpi=130)


if __name__ == "__main__":
    main()
