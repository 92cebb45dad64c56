import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.description import labelled
from ensokit.impacts.outcomes import as_outcome
from ensokit.impacts.seasons import seasons_of


def season(name, enso=None, annual=False):
    return seasons_of(name, enso, annual=annual)[0]


def ones(units, freq="MS"):
    time = pd.date_range("1999-01-01", "2001-12-31", freq=freq)
    name = "rain" if units == "mm" else None
    return labelled(xr.DataArray(np.ones(time.size), {"time": time}, name=name), units=units)


def in_2000(values, name, statistic=None):
    return as_outcome(values, statistic).in_season(season(name), np.array([2000]))[0].item()


@pytest.mark.parametrize(
    ("name", "enso", "label", "index"),
    [
        ("DJF", None, "Dec–Feb 1999/00", "DJF 2000"),
        ("ndj", None, "Nov–Jan 1999/00", "NDJ 1999"),
        ("JJAS", None, "Jun–Sep 2000", "JAS 2000"),
        ("Nov-March", None, "Nov–Mar 1999/00", "DJF 2000"),
        ("July", None, "Jul 2000", "JJA 2000"),
        ("Oct-Sep", None, "Oct–Sep 1999/00", "MAM 2000"),
        ("MAM", "OND", "Mar–May 2000", "OND 1999"),
        ("Jan", "DJF", "Jan 2000", "DJF 2000"),
        ("year", "DJF+1", "2000", "DJF 2001"),
    ],
)
def test_a_season_takes_the_year_of_its_last_month(name, enso, label, index):
    found = season(name, enso)
    assert (found.label(2000), months.season_label(found.centres(2000))) == (label, index)


@pytest.mark.parametrize(
    ("name", "index"), [("DJF", "DJF 2000"), ("NDJ", "NDJ 1999"), ("OND-1", "OND 1999")]
)
def test_yearly_values_meet_the_season_that_ends_in_their_year(name, index):
    assert months.season_label(season(name, annual=True).centres(2000)) == index


@pytest.mark.parametrize("name", ["", "J", "DJM", "Ju-Sep", "Jun-Jul-Aug", "winter"])
def test_what_is_no_season_is_refused(name):
    with pytest.raises(ek.InputError, match="is not a season"):
        seasons_of(f"OND,{name}", None, annual=False)


def test_yearly_values_need_their_season_named(yearly, oni):
    with pytest.raises(ek.InputError, match="name the season of ENSO"):
        ek.enso_impacts(yearly(0.5), oni)


def test_a_forecast_cannot_learn_from_a_year_that_is_not_over():
    assert [season("DJF").years_unseen(lead) for lead in (0, 8, 9)] == [0, 0, 1]
    assert [season("DJF", annual=True).years_unseen(lead) for lead in (0, 1)] == [0, 1]


@pytest.mark.parametrize(
    ("units", "freq", "statistic", "expected"),
    [
        ("mm", "MS", None, 3),
        ("mm/month", "MS", None, 3),
        ("mm", "D", None, 91),
        ("mm/day", "MS", None, 91),
        ("mm/day", "D", None, 91),
        ("kg m-2 s-1", "MS", None, 91 * 86_400),
        ("mm/day", "MS", "mean", 1),
        ("degC", "D", None, 1),
        (None, "MS", None, 1),
        (None, "D", "total", 91),
    ],
)
def test_amounts_add_up_and_the_rest_is_averaged(units, freq, statistic, expected):
    assert in_2000(ones(units, freq), "DJF", statistic) == pytest.approx(expected)


def test_a_models_calendar_counts_its_own_days():
    time = xr.date_range("1999-01-01", periods=720, calendar="360_day")
    assert (
        in_2000(
            labelled(xr.DataArray(np.ones(720), {"time": time}, name="rain"), units="mm"), "DJF"
        )
        == 90
    )


def test_one_missing_day_spoils_its_season():
    days = ones("mm", "D").drop_sel(time="2000-01-17")
    assert np.isnan(in_2000(days, "DJF"))
    assert in_2000(days, "MAM") == 92


@pytest.mark.parametrize("freq", ["10D", "6h"])
def test_other_steps_are_refused(freq):
    with pytest.raises(ek.InputError, match="give one value a day, week, dekad"):
        as_outcome(ones("mm", freq))


def test_incomplete_seasons_are_counted(monthly_rain, oni):
    rain = monthly_rain.drop_sel(time=["1980-01-01", "1990-12-01"])
    found = ek.enso_impacts(rain, oni, season="DJF", test_years="2019")
    assert (found.n.item(), found.left_out.item()) == (67, 3)  # DJF 1950 lacks its December too
    assert "left out as incomplete: 3" in found.findings()["method"]


def test_a_code_for_missing_is_no_rain(monthly_rain):
    coded = monthly_rain.where(monthly_rain["time"] != np.datetime64("2000-01"), -999.0)
    assert np.isnan(in_2000(labelled(coded, units="mm"), "DJF"))
