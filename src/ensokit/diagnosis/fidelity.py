"""What `diagnose` finds."""

import numpy as np
import pandas as pd

from ensokit.core.result import Result
from ensokit.diagnosis import wording
from ensokit.diagnosis.distance import ERROR_TERMS
from ensokit.ensembles.members import units_of

_FEWEST_TO_CORRELATE = 4


class Fidelity(Result):
    """How far each model's ENSO evolution is from the observed, by ``(model, start_month)``.

    Parameters
    ----------
    data
        As `diagnose` makes it:

        - ``emd``: the earth mover's distance, in the units of the index, from ``n`` years
        - ``emd_equal_years``: the same if years with more members count no more than others
        - ``sampling_emd``, ``sampling_emd_95``: its median and 95th percentile for a perfect model
        - ``eof(source, ..., mode, lead)``, ``variance_fraction``: of the ``observed``
          trajectories, the ``members`` and the ensemble ``mean``
        - for hindcasts, the ensemble mean's ``mse``, and equation 12 for its first mode:
          ``unexplained``, ``amplitude_error`` and ``pattern_error``, from ``pc_correlation``,
          ``amplitude_ratio`` and ``pattern_correlation``

    Examples
    --------
    >>> sst = ek.load("nino34")
    >>> len(ek.diagnose(sst, sst, resamples=100).to_pandas())
    12
    """

    @property
    def units(self) -> str:
        """The units of the distances, as people write them."""
        return units_of(self.data)

    def tables(self) -> dict[str, pd.DataFrame]:
        """``fidelity``, the `ranking`, and the `portrait` or `run_diagnose`'s skill tables."""
        return {"fidelity": self.to_pandas(), "ranking": self.ranking(), **self.kept_tables()}

    def to_pandas(self) -> pd.DataFrame:
        """One row for each model and start month."""
        measures = [name for name, v in self.data.items() if v.dims == ("model", "start_month")]
        table = self.data[measures].to_dataframe().reset_index()
        table = table[table["n"] > 0].reset_index(drop=True)
        first = ["model", "start_month", "emd", "mse", "n"]
        table = table.reindex(columns=[*first, *table.columns.drop(first, errors="ignore")])
        return table.assign(units=self.units)

    def ranking(self) -> pd.DataFrame:
        """One row a model, the most realistic first, over all its start months.

        Distances are root mean squares and errors are means. ``beyond_sampling`` counts the start
        months, out of ``start_months``, whose distance exceeds ``sampling_emd_95``.
        """
        data = self.data
        squares = data[["emd", "emd_equal_years", "sampling_emd", "sampling_emd_95"]] ** 2
        table = (squares.mean("start_month") ** 0.5).assign(
            beyond_sampling=(data["emd"] > data["sampling_emd_95"]).sum("start_month"),
            start_months=data["emd"].count("start_month"),
        )
        if "mse" in data:
            table.update(data[["mse", *ERROR_TERMS]].mean("start_month"))
        return table.to_dataframe().sort_values("emd").reset_index()

    def portrait(self) -> pd.DataFrame:
        """The standard measures of free-running simulations of SST; otherwise empty.

        Each ``model`` and ``measure`` has its ``value``, with the 95% range ``low`` to ``high``,
        and the same for the ``observed`` record. The ``verdict`` on their difference is
        ``higher``, ``lower`` or ``unclear``. The measures are of detrended anomalies:

        - ``amplitude`` and ``skewness``: their standard deviation and skewness
        - ``period``: the geometric mean of the periods from 1.5 to 8 years, weighted by power
        - ``locking``: the standard deviation in NDJ over that in MAM
        - ``barrier``: August's correlation with the next February, minus February's with August
        - ``el_nino_length``, ``la_nina_length``: the mean months of `episodes` beyond half of the
          series' own NDJ standard deviation
        - ``multi_year``: the share of La Niña events that span two winters or more
        """
        return self.kept_tables().get("portrait", pd.DataFrame())

    def relation(self) -> dict[str, float]:
        """The correlation of squared EMD with MSE: ``across_models`` and ``across_start_months``.

        The second has one point for each model and start month. Either is NaN on under 4 points.
        """
        tables = {"across_models": self.ranking(), "across_start_months": self.to_pandas()}
        correlations = dict.fromkeys(tables, np.nan)
        for name, table in tables.items():
            if "mse" in self.data and len(table) >= _FEWEST_TO_CORRELATE:
                correlations[name] = float((table["emd"] ** 2).corr(table["mse"]))
        return correlations

    def findings(self) -> dict[str, str]:
        """Sentences on the ``data``, the ``distance`` and how it compares with ``sampling``.

        Where they apply, ``ensemble_size``, ``error`` and ``relation`` follow, or for a
        `portrait` its ``faults``, with those of the ``closest`` and ``furthest`` of several models.
        """
        correlation = self.relation()["across_models"]
        ranking, portrait = self.ranking(), self.portrait()
        found = wording.fidelity(self.data, ranking, correlation, self.units)
        if portrait.empty:
            return found
        return found | wording.portrait(portrait, ranking["model"].tolist(), self.units)
