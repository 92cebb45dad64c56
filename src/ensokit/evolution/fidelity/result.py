"""What `diagnose` finds, as tables and sentences."""

import numpy as np
import pandas as pd

from ensokit.core.result import Result
from ensokit.core.series import units_label
from ensokit.core.words import listed

SOURCES = ("observed", "members", "mean")
ERROR_TERMS = ("unexplained", "amplitude_error", "pattern_error")
_FEWEST_TO_CORRELATE = 4


class Fidelity(Result):
    """How far each model's ENSO evolution is from the observed, by ``(model, start_month)``.

    - ``emd``: the earth mover's distance, in the units of the index, from ``n`` years
    - ``emd_equal_years``: the same if years with more members count no more than others
    - ``sampling_emd``, ``sampling_emd_95``: its median and 95th percentile for a perfect model
    - ``eof(source, ..., mode, lead)``, ``variance_fraction``: of the ``observed`` trajectories,
      the ``members`` and the ensemble ``mean``
    - for hindcasts, the ensemble mean's ``mse``, and equation 12 for its first mode:
      ``unexplained``, ``amplitude_error`` and ``pattern_error``, from ``pc_correlation``,
      ``amplitude_ratio`` and ``pattern_correlation``
    """

    def to_pandas(self) -> pd.DataFrame:
        """One row for each model and start month."""
        table = self.data.drop_dims(["source", "mode", "lead"]).to_dataframe().reset_index()
        table = table[table["n"] > 0].reset_index(drop=True)
        first = ["model", "start_month", "emd", "mse", "n"]
        table = table.reindex(columns=[*first, *table.columns.drop(first, errors="ignore")])
        return table.assign(units=units_label(self.data))

    def ranking(self) -> pd.DataFrame:
        """One row a model, the most realistic first, over all its start months.

        Distances are root mean squares and errors are means. ``beyond_sampling`` counts the start
        months, out of ``start_months``, whose distance exceeds ``sampling_emd_95``.
        """
        data = self.data
        distances = (data[["emd", "emd_equal_years", "sampling_emd", "sampling_emd_95"]] ** 2).mean(
            "start_month"
        )
        errors = data[[key for key in ("mse", *ERROR_TERMS) if key in data]]
        table = (distances**0.5).assign(
            beyond_sampling=(data["emd"] > data["sampling_emd_95"]).sum("start_month"),
            start_months=data["emd"].count("start_month"),
        )
        table.update(errors.map(lambda values: values.mean("start_month")))
        return table.to_dataframe().sort_values("emd").reset_index()

    def relation(self) -> dict[str, float]:
        """The correlation of squared EMD with MSE: ``across_models`` and ``across_start_months``.

        The second has one point for each model and start month. Either is NaN on under 4 points.
        """
        tables = {"across_models": self.ranking(), "across_start_months": self.to_pandas()}
        return {
            key: float((table["emd"] ** 2).corr(table["mse"]))
            if "mse" in self.data and len(table) >= _FEWEST_TO_CORRELATE
            else np.nan
            for key, table in tables.items()
        }

    def findings(self) -> dict[str, str]:
        """Sentences on the ``data``, the ``distance`` and how it compares with ``sampling``.

        Where they apply, ``ensemble_size``, ``error`` and ``relation`` follow.
        """
        attrs, table = self.data.attrs, self.ranking()
        found = {
            "data": f"{attrs['kind'].capitalize()}s starting {attrs['issues']}, leads "
            f"{attrs['leads']}, against {attrs['observations']}.",
            "distance": _distance(table, units_label(self.data)),
            "sampling": _sampling(table),
        }
        uneven = table[(table["emd_equal_years"] - table["emd"]).abs() > 0.05 * table["emd"]]
        if len(uneven):
            pairs = [f"{row.emd_equal_years:.2f} for {row.model}" for row in uneven.itertuples()]
            found["ensemble_size"] = (
                "Years with more members count for more; weighted equally, they give "
                f"{listed(pairs, 3)}."
            )
        if "mse" in self.data and table["unexplained"].notna().any():
            unexplained, amplitude, pattern = table[list(ERROR_TERMS)].mean()
            found["error"] = (
                f"The leading mode's {'mean ' * (len(table) > 1)}error is "
                f"{unexplained + amplitude + pattern:.0%} of its variance: {unexplained:.0%} "
                f"unpredicted, {amplitude:.0%} wrong amplitude and {pattern:.0%} wrong shape."
            )
        if not np.isnan(correlation := self.relation()["across_models"]):
            found["relation"] = (
                f"Across the models, squared distance and MSE correlate at {correlation:.2f}."
            )
        return found

    def summary(self) -> str:
        return "\n".join(self.findings().values())


def _distance(ranking: pd.DataFrame, units: str) -> str:
    best, worst = ranking.iloc[0], ranking.iloc[-1]
    distance = f"{best.emd:.2f} {units}".rstrip()
    if len(ranking) == 1:
        return f"{best.model} lies {distance} from the observed evolution (earth mover's distance)."
    return (
        f"{best.model} evolves most like the observations (earth mover's distance {distance}), "
        f"and {worst.model} least ({worst.emd:.2f})."
    )


def _sampling(ranking: pd.DataFrame) -> str:
    chance = f"Sampling alone would give about {ranking['sampling_emd'].median():.2f}"
    beyond, starts = ranking["beyond_sampling"], ranking["start_months"]
    if len(ranking) > 1:
        often = " in at least half of the start months" if starts.max() > 1 else ""
        count = (2 * beyond >= starts).sum()
        return f"{chance}; {count} of {len(ranking)} models are clearly further{often}."
    if starts[0] > 1:
        return f"{chance}; the model is clearly further in {beyond[0]} of {starts[0]} start months."
    return f"{chance}; the model is {'' if beyond[0] else 'not '}clearly further."
