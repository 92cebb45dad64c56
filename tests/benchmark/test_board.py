import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter

import ensokit as ek
from ensokit.core import months

MEMORY, LEADS = 0.9, np.arange(12)


def red_noise(years, seed=0):
    shocks = np.random.default_rng(seed).normal(0, np.sqrt(1 - MEMORY**2), 12 * years)
    time = {"time": months.stamps(np.arange(12 * years))}
    return xr.DataArray(lfilter([1], [1, -MEMORY], shocks), time, attrs={"index": "oni"})


def damped(observed, memory=MEMORY, issues=slice("1980", None), provenance="past-only"):
    last = observed.shift(time=2).rename(time="issue").sel(issue=issues)
    mean = last * xr.DataArray(memory ** (LEADS + 2), {"lead": LEADS})
    return ek.as_forecast(mean.drop_attrs(), target_index="oni", provenance=provenance)


@pytest.fixture(scope="module")
def world():
    observed = red_noise(50)
    chances = ek.probabilities(damped(observed).assign(sd=0.7))
    return observed, {
        "best": damped(observed),
        "persistence": damped(observed, 1.0),
        "short": damped(observed, 0.8, slice("2015", "2016"), "issued"),
        "chances": ek.as_forecast(chances, target_index="oni", provenance="issued"),
        "hindsight": damped(observed, 0.85, provenance="cross-validated"),
    }


@pytest.fixture(scope="module")
def board(world):
    return ek.leaderboard(world[1], world[0], reference="persistence", leads="0-5,6-11")


def overall(board):
    return board.to_pandas().query("leads == 'all'").set_index("entrant")


def test_a_short_entrant_costs_the_others_no_case(board):
    table = overall(board)
    assert table.loc["short", "n"] == 24 * 12
    assert table.loc["best", "n"] == 480 * 12 - LEADS.sum()


@pytest.mark.parametrize("name", ["best", "short"])
def test_a_row_is_the_match_of_that_entrant_and_the_reference(board, world, name):
    observed, forecasts = world
    cases = ek.match({key: forecasts[key] for key in (name, "persistence")}, observed)
    row = overall(board).loc[name]
    pair = cases.compare(name, "persistence").iloc[0]
    assert row["verdict"] == pair["verdict"]
    for column in ("difference", "low", "high", "ratio", "ratio_low", "ratio_high"):
        assert row[column] == pytest.approx(pair[column], nan_ok=True)
    assert row["rmse"] == pytest.approx(cases.skill()["rmse"][0])
    assert row["correlation"] == pytest.approx(cases.skill()["correlation"][0])


def test_groups_are_ranked_apart(board):
    table = overall(board)
    assert table["group"].tolist() == ["issued", "issued", "past-only", "past-only", "other"]
    ranks = {"chances": 1, "best": 1, "persistence": 2, "hindsight": 1}
    assert table["rank"].dropna().to_dict() == ranks
    assert table.loc["chances", "score"] == "rps"
    assert "best is ahead of persistence" in board.findings()["standing"]
    assert "short has too few years" in board.findings()["standing"]


def test_pairs_mirror_each_other(board):
    pairs = board.tables()["pairs"].set_index(["entrant", "against", "leads"])
    one, other = pairs.loc["best", "hindsight", "0-5"], pairs.loc["hindsight", "best", "0-5"]
    assert (one["difference"], one["low"]) == (-other["difference"], -other["high"])


def test_the_horizon_is_that_of_theory(board):
    # The correlation is 0.9 ** (lead + 2), which is last above 0.5 at lead 4.
    horizon = board.tables()["horizon"].set_index("entrant")
    assert horizon.loc["best", "low"] <= 4 <= horizon.loc["best", "high"] < 11
    assert np.isnan(horizon.loc["short", "horizon"])


def test_a_mean_alone_gets_the_widths_of_its_earlier_errors_only(board, world):
    observed, forecasts = world
    sd = board.data["sd"].sel(forecast="best")
    expected = np.sqrt(1 - MEMORY ** (2 * (LEADS + 2)))
    np.testing.assert_allclose(sd.sel(issue="2015-01-01"), expected, rtol=0.12)
    spoilt = observed.where(observed["time"] < np.datetime64("2000-01"), 0.5 * observed)
    other = ek.leaderboard({"best": forecasts["best"]}, spoilt, reference="best", leads="0-11")
    early = slice(None, "2000-12")
    np.testing.assert_array_equal(other.data["sd"][0].sel(issue=early), sd.sel(issue=early))


def test_it_is_saved_whole(board, tmp_path):
    board.to_netcdf(tmp_path / "board.nc")
    assert ek.Benchmark.from_netcdf(tmp_path / "board.nc").to_dict() == board.to_dict()


def test_an_entrant_without_cases_is_noted_and_one_of_another_index_refused(world):
    observed, forecasts = world
    board = ek.leaderboard(forecasts, observed, reference="best", issues="1990:1991")
    assert "short" not in board.names
    assert any(note.startswith("short is left out") for note in board.notes)
    relative = ek.as_forecast(forecasts["best"], target_index="roni")
    with pytest.raises(ek.InputError, match="forecasts RONI, not ONI"):
        ek.leaderboard({"best": forecasts["best"], "other": relative}, observed, reference="best")
    asked = ek.leaderboard({"other": relative}, observed, reference="other", other_index="allow")
    assert any("on request" in note for note in asked.notes)
    with pytest.raises(ek.InputError, match="short cannot be scored"):
        ek.leaderboard(forecasts, observed, reference="short", issues="1990:1991")


def test_a_verdict_does_not_depend_on_who_else_is_listed(board, world):
    observed, forecasts = world
    pair = {name: forecasts[name] for name in ("best", "persistence")}
    alone = overall(ek.leaderboard(pair, observed, reference="persistence")).loc["best"]
    columns = ["ratio_low", "ratio_high", "verdict", "correlation_low", "correlation_verdict"]
    assert alone[columns].tolist() == overall(board).loc["best", columns].tolist()
    assert alone["correlation_verdict"] == "ahead"
    assert "by chance alone" in board.findings()["method"]
