"""The model plume, weighted and corrected by its own record, and joined to a statistical model."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from ensokit.forecasting.models.consolidated_correction import (
    Correction,
    error_signs,
    fit_correction,
)
from ensokit.forecasting.models.consolidated_weights import consensus, skill_weights
from ensokit.forecasting.models.multivariate import Multivariate
from ensokit.forecasting.models.plume import PLUME_LEADS, members, paths
from ensokit.forecasting.models.plume_index import LONGEST_GAP, delay
from ensokit.forecasting.protocol import Forecaster, Past, Prediction

# Leads, and the statistical model's share of the mean. It rises where dynamical models run out.
SHARE = (5, 9), (0.2, 0.5)
LATE_SHARE = (5, 9), (0.0, 0.5)  # a start from old observations says little of the next months


@dataclass(frozen=True)
class Consolidated:
    """The best forecast at hand on the day IRI issues its plume, for seasons from lead -1.

    The plume's models are weighted by their past skill, their mean is corrected by a ridge
    regression on its own past errors, and `Multivariate` is blended in and carries it on.
    """

    needs: ClassVar[tuple[str, ...]] = ("plume",)
    uses: ClassVar[tuple[str, ...]] = ("weekly",)

    def fit(self, past: Past) -> Forecaster:
        from_plume, statistical = _fit_plume(past), Multivariate().fit(past)

        def forecast(now: Past) -> Prediction | None:
            near = from_plume(now)
            if near is None:
                return None
            # With late observations the statistical model has to start earlier.
            start = now.before(now.issue - late) if (late := delay(now)) else now
            far = statistical(start)
            return near if far is None else joined(near, far.seasonal(start), late)

        return forecast


def _fit_plume(past: Past) -> Forecaster:
    earlier = members(past)
    skill = skill_weights(past, earlier)
    centres = consensus(earlier, skill)
    standing = dict(zip(earlier.names, skill[:, -1:], strict=True)) if skill.size else {}
    unproven = np.ones((1, PLUME_LEADS.size))

    @cache
    def fitted(late: int, at_hand: tuple[bool, ...]) -> Correction:
        # The past is made to lack what the issue lacks, so that the widths allow for it.
        guess = paths(past, earlier.issues, centres, late)
        signs = error_signs(past, earlier.issues, guess, late)[..., list(at_hand)]
        return fit_correction(past, earlier.issues, guess, signs, late)

    def forecast(now: Past) -> Prediction | None:
        newest = members(now, since=now.issue - 1)
        centre = consensus(newest, np.array([standing.get(n, unproven) for n in newest.names]))
        late = delay(now)
        if late > LONGEST_GAP or not np.isfinite(centre[newest.issues == now.issue, 0]).any():
            return None
        guess = paths(now, newest.issues, centre, late)
        signs = error_signs(now, newest.issues, guess, late)[-1]
        at_hand = np.isfinite(signs).any(0)
        return fitted(late, tuple(at_hand))(now, guess[-1], signs[:, at_hand])

    return forecast


def joined(near: Prediction, far: Prediction, late: int = 0) -> Prediction:
    """Seasons from ``near``, carried on by those of ``far``, which began ``late`` months earlier.

    Later seasons follow the distribution of ``far`` given the last season of ``near`` and the
    one three months before it, so trajectories run on without a jump.
    """
    first = near.first_lead + late - far.first_lead
    mean, covariance = far.mean[first:], far.covariance[first:, first:]
    size = near.mean.size
    if mean.size <= size:
        return near
    share = np.interp(near.leads, *(LATE_SHARE if late else SHARE))
    shift = (near.mean - mean[:size]) * (1 - share)
    given = [max(size - 4, 0), size - 1]
    carry = np.eye(mean.size, size)
    slopes = np.linalg.lstsq(covariance[np.ix_(given, given)], covariance[given, size:])[0]
    carry[size:, given] = slopes.T
    spread = carry @ near.covariance @ carry.T
    spread[size:, size:] += covariance[size:, size:] - carry[size:] @ covariance[:size, size:]
    return Prediction(mean + carry @ shift, spread, averaging=3, first_lead=near.first_lead)
