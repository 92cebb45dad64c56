"""How much of an estimate to keep, given its t and those of all the other places.

Each t is taken to come from one of three Gaussians: that of no effect, of a modest one or of a
strong one. Their shares are learnt from the field, so in a field of noise nothing is kept. The
present state can explain nearly everything, and mostly does so with one sign, so its correlations
are taken to come from a longer list, whose shares are learnt likewise.
"""

import numpy as np

from ensokit.core.arrays import Floats

VARIANCES = 1 + np.array([0.0, 1.5, 3.5]) ** 2  # of t, in each kind
# The prior is worth ten places, and decides when there are few real ones.
PRIOR_COUNTS = np.array([7.0, 1.5, 1.5])
ROUNDS = 30

_STEPS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 1.8, 2.1, 2.5, 3])
_FISHER = np.concatenate([-_STEPS[::-1], [0], _STEPS])
CORRELATIONS = np.tanh(_FISHER)
# Priors that are worth ten places. An outcome's own state persists or is forgotten.
PERSISTING = np.select([_FISHER == 0, _FISHER > 0], [5, 5 / _STEPS.size])
EITHER_SIGN = np.where(_FISHER == 0, 3, 3.5 / _STEPS.size)
STATE_DOUBT = 0.5  # a predictor is dropped at this chance of its having no effect
SLIGHT = 0.1  # or if its correlation is less than this


def learnt_shares(t: Floats) -> Floats:
    """The shares of the three kinds among these places, by expectation and maximisation."""
    likelihood = _likelihood(t)
    shares: Floats = PRIOR_COUNTS / PRIOR_COUNTS.sum()
    for _ in range(ROUNDS):
        places = PRIOR_COUNTS + shares * (likelihood @ (1 / (shares @ likelihood)))
        shares = places / places.sum()
    return shares


def posterior_share(t: Floats, shares: Floats, most_doubt: Floats | float) -> Floats:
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


def learnt_correlations(correlation: Floats, cases: Floats, counts: Floats) -> Floats:
    """The shares ``(..., size)`` of the `CORRELATIONS` among places ``(..., place)``.

    ``cases`` is one over the variance of Fisher's z, and ``counts`` is the prior.
    """
    likelihood = _of_correlations(correlation, cases)
    counted = (cases > 0)[..., None, :]
    shares = np.broadcast_to(counts, (*cases.shape[:-1], CORRELATIONS.size))
    for _ in range(ROUNDS if cases.shape[-1] > 1 else 0):
        evidence = (likelihood @ shares[..., None]).swapaxes(-1, -2)
        shares = counts + shares * ((counted / evidence) @ likelihood)[..., 0, :]
    learnt: Floats = shares / shares.sum(-1, keepdims=True)
    return learnt


def posterior_correlation(correlation: Floats, cases: Floats, shares: Floats) -> Floats:
    """The correlation to expect of each place; 0 if it is probably none, or is slight."""
    weighted = shares[..., None, :] * _of_correlations(correlation, cases)
    total = weighted.sum(-1)
    expected = weighted @ CORRELATIONS / total
    is_doubted = weighted[..., CORRELATIONS == 0][..., 0] > STATE_DOUBT * total
    return np.where(is_doubted | (np.abs(expected) < SLIGHT) | (cases <= 0), 0.0, expected)


def _of_correlations(correlation: Floats, cases: Floats) -> Floats:
    """The likelihood ``(..., place, size)`` of each of the `CORRELATIONS`, by Fisher's z."""
    found = np.arctanh(correlation.clip(*CORRELATIONS[[0, -1]]))[..., None]
    squares = (found - _FISHER) ** 2 * cases[..., None]
    likelihood: Floats = np.exp(-np.minimum(squares, 600) / 2)
    return likelihood
