"""How an outlook's event probabilities would have done: python benchmarks/event_skill.py.

It reads the store, so run `ensokit data update` or `ensokit data import` first.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ensokit.core import months
from ensokit.core.categories import ENSO, category_label
from ensokit.core.errors import collect_notes
from ensokit.forecasting import models
from ensokit.forecasting.hindcast import predict
from ensokit.forecasting.observations import as_observations
from ensokit.forecasting.splits import PastOnly
from ensokit.outlook.events import HISTORY, PHASES, events, trajectories
from ensokit.verification.intervals import estimate, year_sums
from ensokit.workflows.forecast_data import forecast_data

ISSUES = "2003-01", "2024-06"  # the last has 22 observed seasons after it
MEMBERS = 2000


def cases(name: str) -> Iterator[tuple[str, int, float, float]]:
    """The event, issue, chance given and outcome of each past-only forecast."""
    model = models.named(name)
    record = as_observations(*forecast_data([model]))
    today = record.as_of(int(record.time[-1]) + 1).recorded()
    issues = np.arange(months.ordinal(ISSUES[0]), months.ordinal(ISSUES[1]) + 1)
    for issue, prediction in predict(model, record, PastOnly(*ISSUES), issues)[3].items():
        past = record.as_of(issue)
        said = events(*trajectories(prediction, past, MEMBERS, issue), issue)
        time = np.arange(issue - HISTORY, issue + prediction.leads[-1] + 1)
        # Enough copies of the one true path for its peak to be reported.
        came = events(np.tile(today.seasons[time - today.time[0]], (20, 1)), time, issue)
        for phase, sign in PHASES.items():
            ours, truth = said.sel(phase=phase), came.sel(phase=phase)
            if ENSO.classify(past.seasons[-2]) - 1 != sign:
                event = f"A new {category_label(phase)} episode"
                yield event, issue, ours.episode.item(), truth.episode.item()
                low, high = ours.peak.values[[0, -1]]
                if truth.episode and np.isfinite(low):
                    yield "Its peak is in the 90% range", issue, 0.9, low <= truth.peak[0] <= high
            elif truth.episode:
                chance = ours.ended[6].item() / max(ours.episode.item(), 1 / MEMBERS)
                yield "An episode is over by lead 6", issue, chance, truth.ended[6].item()
        last_winter = months.ordinal(said.winter.values[0]) - 12
        if ENSO.classify(today.seasons[last_winter - today.time[0]]) == 0:
            twice = said.second_year_la_nina[0].item(), came.second_year_la_nina[0].item()
            yield "A La Niña winter is followed by another", issue, *twice


def rows(name: str) -> Iterator[tuple[str, ...]]:
    """Brier skill against each event's frequency in the same calendar month of the other years."""
    table = pd.DataFrame(cases(name), columns=["event", "issue", "chance", "came"])
    for event, group in table.astype({"came": float}).groupby("event"):
        same_month = group.groupby(group.issue % 12).came
        usual = (same_month.transform("sum") - group.came) / (same_month.transform("size") - 1)
        terms = np.ones(len(group)), (group.chance - group.came) ** 2, (usual - group.came) ** 2
        sums = [year_sums(term, months.year(group.issue)) for term in terms]
        skill = estimate(lambda _, ours, base: 1 - ours / base, *sums, bounds=(-np.inf, 1))
        brier = "{:z.2f} ({:z.2f} to {:z.2f})".format(*map(float, skill[:3]))
        rates = f"{group.chance.mean():.0%}", f"{group.came.mean():.0%}"
        yield name, event, str(len(group)), *rates, brier * (group.chance.nunique() > 1)


if __name__ == "__main__":
    print("| Model | Event | Cases | Mean chance | Came | Brier skill (95% interval) |")
    print("|---|---|---|---|---|---|")
    with collect_notes():
        for model_name in models.BEST_FIRST:
            for row in rows(model_name):
                print("|", " | ".join(row), "|")
