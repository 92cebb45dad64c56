"""How much of an estimate to keep, given its t and those of all the other places.

Each t is taken to come from one of three Gaussians: that of no effect, of a modest one or of a
strong one. Their shares are learnt from the field, so in a field of noise nothing is kept.
"""

import numpy as np

from ensokit.core.arrays import Floats

VARIANCES = 1 + np.array([0.0, 1.5, 3.5]) ** 2  # of t, in each kind
# The prior is worth ten places, and decides when there are few real ones.
PRIOR_COUNTS = np.array([7.0, 1.5, 1.5])
ROUNDS = 30


def learnt_shares(t: Floats) -> Floats:
    """The shares of the three kinds among these places, by expectation and maximisation."""
    likelihood = _likelihood(t)
    shares: Floats = PRIOR_COUNTS / PRIOR_COUNTS.sum()
    for _ in range(ROUNDS):
        places = PRIOR_COUNTS + shares * (likelihood @ (1 / (shares @ likelihood)))
        shares = places / places.sum()
    return shares


def posterior_share(t: Floats, shares: Floats, most_doubt: float) -> Floats:
    """The fraction of each estimate to keep; none if the chance of no effect is ``most_doubt``."""
    weighted = shares[:, None] * _likelihood(t)
    chances = weighted / weighted.sum(0)
    return np.where(chances[0] < most_doubt, (1 - 1 / VARIANCES) @ chances, 0.0)


def _likelihood(t: Floats) -> Floats:
    """Of each ``(kind, place)``."""
    squares = np.minimum(t**2, 400)  # so that the widest kind never underflows
    variances = VARIANCES[:, None]
    likelihood: Floats = np.exp(-squares / (2 * variances)) / np.sqrt(variances)
    return likelihood
