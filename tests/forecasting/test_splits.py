import numpy as np
import pandas as pd
import pytest

import ensokit as ek
from ensokit.core import months
from ensokit.forecasting.splits import refit

TIME = np.arange(months.ordinal("1990-01"), months.ordinal("2010-01"))
SERIES = ek.as_series(pd.Series(TIME, months.stamps(TIME)))


@pytest.mark.parametrize(("averaging", "gap"), [(1, 1), (3, 2)])
def test_a_past_only_fit_sees_only_what_was_complete(averaging, gap):
    series = SERIES.assign_attrs(averaging=averaging)
    split = ek.PastOnly("2005-06", "2007-02")
    seen = refit(split, TIME, series, lambda past, fold: (past.max(), fold), last_lead=11)
    assert [months.label(fold.test[0]) for _, fold in seen] == ["2005-06", "2006-01", "2007-01"]
    assert all(latest == fold.test[0] - gap for latest, fold in seen)


def test_left_out_years_hide_every_month_that_they_forecast():
    junes = TIME[5::12]
    seen = refit(ek.LeaveYearsOut(5), junes, SERIES, lambda *both: both, last_lead=11)
    assert np.concatenate([fold.test for _, fold in seen]).tolist() == junes.tolist()
    for training, fold in seen:
        assert not np.isin(fold.test[:, None] + np.arange(12), training).any()
