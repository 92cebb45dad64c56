"""One start month's trajectories of each model, against the observed ones. Plain NumPy."""

from dataclasses import dataclass

import numpy as np

from ensokit.core.arrays import Floats
from ensokit.core.eofs import leading_eofs
from ensokit.diagnosis import distance
from ensokit.ensembles.members import FEWEST_YEARS, mean_of
from ensokit.evolution.segments import EOFs, decompose

Measures = dict[str, Floats]  # each on (model, [mode, [lead]])


@dataclass(frozen=True)
class Comparison:
    """How many EOFs are compared, and how the years are drawn again."""

    rank: int
    resamples: int
    random: np.random.Generator

    def of_hindcasts(self, members: Floats, truth: Floats, month: int) -> Measures:
        """``members (model, year, lead, member)`` against ``truth (year, lead)``."""
        present = np.asarray((~np.isnan(members).any(-2)).any(-1, keepdims=True))
        means = np.where(present, mean_of(members), np.nan)
        # Each model meets the observations of its own years; most often those are the same years.
        truth = np.where(present[:1] if (present == present[0]).all() else present, truth, np.nan)
        draws = self._draws(truth.shape[1])
        forecast, observed = decompose(means, self.rank, month), decompose(truth, self.rank, month)
        return {
            **self._distances(members, truth, observed, draws, draws),
            "mean_eof": _signed_like(forecast.eofs, observed.eofs),
            "mean_variance_fraction": self._fractions(forecast),
            "mse": mean_of((means - truth) ** 2, -2).mean(-1),
            **distance.error_terms(forecast, observed),
        }

    def of_segments(self, segments: Floats, truth: Floats, month: int) -> Measures:
        """A simulation's ``segments (model, segment, lead)`` against ``truth (year, lead)``."""
        observed = decompose(truth[None], self.rank, month)
        draws = self._draws(segments.shape[1]), self._draws(len(truth))
        return self._distances(segments[..., None], truth[None], observed, *draws)

    def _draws(self, years: int) -> Floats:
        """How often each year is drawn, ``(draw, year)``."""
        counts = self.random.multinomial(years, np.full(years, 1 / years), self.resamples)
        return counts.astype(np.float64)

    def _fractions(self, modes: EOFs) -> Floats:
        fractions: Floats = modes.eigenvalues[:, : self.rank] / modes.variance.sum(-1)[:, None]
        return fractions

    def _distances(
        self, members: Floats, truth: Floats, observed: EOFs, draws: Floats, truth_draws: Floats
    ) -> Measures:
        ours, theirs = distance.moments(members), distance.moments(truth[..., None])
        covariance = distance.covariance(ours)[:, 0]
        eofs = _signed_like(leading_eofs(covariance, self.rank), observed.eofs)
        equal_years = distance.covariance(ours, 1 / np.maximum(ours.size, 1)[:, None])[:, 0]
        equal_eofs = leading_eofs(equal_years, self.rank)
        chance = distance.sampling_distances(ours, theirs, self.rank, draws, truth_draws)
        typical, high = np.quantile(chance, [0.5, 0.95], axis=-1)
        variance = np.trace(covariance, axis1=-2, axis2=-1)[:, None]
        fractions = (eofs**2).sum(-1) / np.where(variance > 0, variance, np.nan)
        return {
            "n": np.where(observed.n < FEWEST_YEARS, 0.0, (ours.size > 0).sum(-1)),
            "emd": distance.earth_movers_distance(eofs, observed.eofs),
            "emd_equal_years": distance.earth_movers_distance(equal_eofs, observed.eofs),
            "sampling_emd": typical,
            "sampling_emd_95": high,
            "observed_eof": np.broadcast_to(observed.eofs, eofs.shape),
            "observed_variance_fraction": np.broadcast_to(
                self._fractions(observed), fractions.shape
            ),
            "members_eof": eofs,
            "members_variance_fraction": fractions,
        }


def _signed_like(eofs: Floats, observed: Floats) -> Floats:
    return np.where((eofs * observed).sum(-1, keepdims=True) < 0, -eofs, eofs)
