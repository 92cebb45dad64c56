"""What whole trajectories say and seasonal tables cannot: episodes, their timing and their peak."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints, Seed
from ensokit.core.categories import Categories
from ensokit.forecasting.protocol import Past, Prediction
from ensokit.indices.definitions import CPC, Definition
from ensokit.indices.episodes import episode_signs
from ensokit.outlook.history import LEVELS

PHASES = {"la_nina": -1, "el_nino": 1}
WINDOW = 12  # seasons in which an episode is counted
HISTORY = 48  # seasons kept, enough to hold the longest episode


def trajectories(
    prediction: Prediction, past: Past, size: int, seed: Seed, definition: Definition = CPC
) -> tuple[Floats, Ints]:
    """Observed seasons joined to sampled ones ``(size, season)``, and the seasons' ordinals.

    A straight line bridges any seasons that are neither observed nor forecast.
    """
    sampled = prediction.sample(size, np.random.default_rng(seed))
    start = past.issue + prediction.first_lead
    observed = definition.smoothed(past.values[:, 0])
    seen = ~np.isnan(observed) & (past.time < start)
    end = int(np.flatnonzero(seen)[-1]) + 1
    history = observed[:end][-HISTORY:]
    gap = start - past.time[end - 1]
    bridge = history[-1] + (sampled[:, :1] - history[-1]) * np.arange(1, gap) / gap
    paths = np.hstack([np.broadcast_to(history, (size, history.size)), bridge, sampled])
    return paths, past.issue + prediction.leads[-1] - np.arange(paths.shape[1])[::-1]


def events(paths: Floats, time: Ints, issue: int, definition: Definition = CPC) -> xr.Dataset:
    """Events in trajectories ``(member, season)`` that join observed seasons to forecast ones.

    ``time`` holds the seasons' ordinals. A trajectory's episode of each phase is its first that
    includes a season at leads 0 to 11; it may be under way already. The window is shorter if the
    trajectories end too soon to tell whether a run lasts long enough.

    - ``episode (phase)``: the chance of one
    - ``begun``, ``ended (phase, season)``: that its first season is that one or earlier, and that
      its last is earlier
    - ``peak_class (phase, strength)``: that it peaks in each class
    - ``peak (phase, level)``: quantiles of its peak, if there is one
    - ``peak_in (phase, peak_season)``: that it peaks in each season, observed or to come; the last
      holds the peaks that are later
    - ``second_year_la_nina (winter)``: that a DJF and the one before are both La Niña
    """
    lead = time - issue
    told = (lead >= 0) & (lead <= lead[-1] - definition.duration + 1)
    window = told & (lead < WINDOW)
    signs = episode_signs(paths, definition)
    strengths = definition.strengths or definition.categories
    by_phase = [_episode(paths, signs == s, window, s, strengths) for s in PHASES.values()]
    found = xr.concat(by_phase, "phase")

    winters = np.flatnonzero((time % 12 == 0) & (lead >= -1) & (time >= time[0] + 12))
    cold = definition.categories.classify(paths[:, [winters - 12, winters]]) == 0
    twice = np.where(np.isnan(paths[0, winters - 12]), np.nan, cold.all(1).mean(0))
    found["second_year_la_nina"] = "winter", twice
    found = found.assign_coords(
        phase=list(PHASES),
        season=months.stamps(time),
        peak_season=months.stamps(time),
        strength=list(strengths.names),
        level=list(LEVELS),
        winter=months.stamps(time[winters]),
    )
    return found.isel(season=told).assign_attrs(window=int(window.sum()))


def passing(paths: Floats, lead: Ints, values: Sequence[float]) -> xr.Dataset:
    """The chance that trajectories ``(member, season)`` pass each value, away from zero.

    ``passing (threshold, lead)`` is for each season, and ``passing_once (threshold)`` for at least
    one from the season under way to the last of the `WINDOW`.
    """
    threshold = np.array(values)[:, None, None]
    ahead = lead >= -1
    is_beyond = np.sign(threshold) * (paths[:, ahead] - threshold) > 0
    once = is_beyond[..., lead[ahead] < WINDOW].any(-1)
    return xr.Dataset(
        {
            "passing": (("threshold", "lead"), is_beyond.mean(1)),
            "passing_once": ("threshold", once.mean(1)),
        },
        {"threshold": list(values), "lead": lead[ahead]},
    )


def _episode(
    paths: Floats, in_episode: Bools, window: Bools, sign: int, strengths: Categories
) -> xr.Dataset:
    """The chances of one phase's episode, of its timing and of its peak."""
    occurs = (in_episode & window).any(1)
    inside, season = in_episode[occurs], np.arange(window.size)
    # Seasons of one run share the count of the seasons outside any episode before them.
    run = np.cumsum(~inside, 1)
    anchor = (inside & window).argmax(1, keepdims=True)
    during = inside & (run == np.take_along_axis(run, anchor, 1))
    begun = season >= during.argmax(1, keepdims=True)
    size = np.where(during, sign * paths[occurs], 0)
    peak = sign * size.max(1)
    timing = np.bincount(size.argmax(1), minlength=season.size)
    classes = np.bincount(strengths.classify(peak), minlength=len(strengths.names))
    quantiles = np.quantile(peak, LEVELS) if peak.size >= 20 else np.full(len(LEVELS), np.nan)
    return xr.Dataset(
        {
            "episode": occurs.mean(),
            "begun": ("season", begun.sum(0) / len(paths)),
            "ended": ("season", (begun & ~during).sum(0) / len(paths)),
            "peak_class": ("strength", classes / len(paths)),
            "peak": ("level", quantiles),
            "peak_in": ("peak_season", timing / len(paths)),
        }
    )
