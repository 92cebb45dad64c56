import threading
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from typing import NamedTuple

import cloudpickle
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor

import ensokit as ek
from ensokit import load
from ensokit.benchmark import wording
from ensokit.core import months

ORAS5 = ek.load("oras5")[["nino34", "wwv"]]
SST = ORAS5["nino34"]
FIRST = months.ordinal("1979-01")


class Adds:
    """Damped persistence, and a hundredth of whatever ``extra`` knows of the issue month."""

    def __init__(self, extra):
        self.extra = extra

    def fit(self, past):
        return lambda now: ek.Prediction(
            [0.8 * now.values[-1, 0] + self.extra(now.issue) / 100] * 3
        )


class TrainsOnEverything:
    def __init__(self, read):
        self.read = read

    def fit(self, past):
        whole = self.read().values
        slope = np.polyfit(whole[:-1], whole[1:], 1)[0]
        return lambda now: ek.Prediction(now.values[-1, 0] * slope ** np.arange(1, 4))


def holding(data, look_up):
    return Adds(lambda issue: look_up(data, issue))


def imports_it():
    import ensokit

    return ensokit.load("oras5", variable="nino34")


def verdict(model):
    return ek.check_look_ahead(model, ORAS5, issues="1997-06").verdict


CHEATS = {
    "a global": Adds(lambda issue: SST.sel(time=months.label(issue)).item()),
    "a dataset": holding(ORAS5, lambda data, issue: data["wwv"].values[issue - FIRST]),
    "a series": holding(SST.to_series(), lambda data, issue: data.iloc[issue - FIRST + 6]),
    "a table": holding(ORAS5.to_dataframe(), lambda data, issue: data.iloc[issue - FIRST, 0]),
    "an array": holding(SST.values.copy(), lambda data, issue: data[issue - FIRST]),
    "a list": holding(SST.values.tolist(), lambda data, issue: data[issue - FIRST]),
    "columns": holding(ORAS5.to_dataframe().to_numpy(), lambda data, issue: data[issue - FIRST, 0]),
    "the last season": holding(
        ek.seasonal_mean(SST), lambda data, issue: data.sel(time=months.label(issue - 1)).item()
    ),
    "training on a closure": TrainsOnEverything(lambda: SST),
    "training on ek.load": TrainsOnEverything(lambda: ek.load("oras5", variable="nino34")),
    "training on load": TrainsOnEverything(lambda: load("oras5", variable="nino34")),
    "training on a late import": TrainsOnEverything(imports_it),
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_model_that_holds_or_loads_the_future_is_caught(name):
    before = SST.copy()
    assert verdict(CHEATS[name]) == "failed"
    assert ek.load is load
    assert SST.equals(before)
    assert ek.load("oras5", variable="nino34").equals(before)


@pytest.mark.parametrize(
    "read",
    [
        lambda stem: pd.read_csv(f"{stem}.csv")["nino34"],
        lambda stem: pd.Series(np.load(f"{stem}.npy")),
        lambda stem: xr.open_dataarray(f"{stem}.nc", engine="netcdf4"),
        lambda stem: pd.Series(netCDF4.Dataset(f"{stem}.nc")["nino34"][:]),
    ],
    ids=["csv", "npy", "xarray", "netCDF4"],
)
def test_a_model_that_opens_data_of_its_own_is_not_cleared(tmp_path, read):
    stem = str(tmp_path / "future")
    SST.to_series().to_csv(f"{stem}.csv")
    np.save(f"{stem}.npy", SST.values)
    SST.to_netcdf(f"{stem}.nc")
    found = ek.check_look_ahead(TrainsOnEverything(lambda: read(stem)), ORAS5, issues="1997-06")
    assert found.verdict == "unclear"
    assert "opens data of its own" in found.reason


def test_a_file_that_is_read_once_and_kept_is_seen_on_the_board(tmp_path):
    SST.to_series().to_csv(tmp_path / "future.csv")
    model = TrainsOnEverything(cache(lambda: pd.read_csv(tmp_path / "future.csv")["nino34"]))
    board = ek.run_benchmark({"mine": model}, issues="2001:2002", leads=1, rivals="ar2")
    assert board.tables()["look_ahead"]["verdict"].tolist() == ["unclear"]
    assert board.to_pandas().set_index("entrant").loc["mine", "group"].tolist() == ["other"] * 2


def test_a_forecast_that_depends_on_the_year_is_not_cleared():
    found = ek.check_look_ahead(Adds(lambda issue: issue), ORAS5, issues="1997-06")
    assert found.verdict == "unclear"
    assert "other dates" in found.reason


def test_classes_of_any_make_are_copied():
    class Strength(Enum):
        WEAK = 0.5

    class Base(ABC):
        @abstractmethod
        def factor(self): ...

        def fit(self, past):
            return lambda now: ek.Prediction([self.factor() * now.values[-1, 0]] * 3)

    @dataclass(frozen=True, slots=True)
    class Options:
        strength: Strength = Strength.WEAK

    class Point(NamedTuple):
        scale: float

    @dataclass
    class Damped(Base):
        options: Options = field(default_factory=Options)
        point: Point = field(default_factory=lambda: Point(1.0))

        def factor(self):
            return self.options.strength.value * self.point.scale

        def fit(self, past):
            return super().fit(past)

    assert ek.check_look_ahead(Damped(), ORAS5, issues="1997-06").reason == wording.PASSED


def test_a_function_that_refers_to_ensokit_can_be_sent_to_a_worker():
    assert cloudpickle.loads(cloudpickle.dumps(lambda: ek.outlook))() is ek.outlook


def test_a_random_model_is_not_cleared_and_not_accused():
    assert verdict(Adds(lambda issue: np.random.default_rng().normal())) == "unclear"
    assert verdict(holding(np.random.default_rng(0), lambda rng, issue: rng.normal())) == "passed"


def test_holding_the_future_without_using_it_is_not_failed():
    last_month = holding(SST, lambda data, issue: data.sel(time=months.label(issue - 1)).item())
    assert verdict(last_month) == "unclear"
    assert verdict(holding(SST, lambda data, issue: 1.0)) == "passed"


@pytest.mark.parametrize(
    "model",
    [
        ek.PeriodicAR(),
        ek.Multivariate(),
        ek.Regression(Ridge(), months=3),
        ek.Regression(ExtraTreeRegressor(), months=3),
    ],
)
def test_honest_models_pass(model):
    assert verdict(model) == "passed"


def test_full_values_pass_although_their_base_periods_go_by_date():
    assert (
        ek.check_look_ahead(ek.PeriodicAR(), ek.load("nino34"), issues="1997").verdict == "passed"
    )


def test_a_model_that_cannot_be_copied_is_not_cleared():
    assert verdict(holding(threading.Lock(), lambda lock, issue: 0.0)) == "unclear"


class Peeks:
    def fit(self, past):
        return lambda now: ek.Prediction(SST.values[now.issue - FIRST :][:3])


def test_the_check_leaves_the_model_s_class_as_it_was():
    fit = Peeks.fit
    assert verdict(Peeks()) == "failed"
    assert Peeks.fit is fit


PREPARED = {
    "a scaler": holding(
        StandardScaler().fit(SST.values[:, None]), lambda scaler, _: scaler.transform([[1]]).item()
    ),
    "a climatology": holding(
        SST.groupby("time.month").std(), lambda normal, issue: normal.values[issue % 12]
    ),
    "a centred mean": holding(
        SST.rolling(time=5, center=True).mean().to_series(),
        lambda smooth, _: smooth["1997-05-01"],
    ),
}


@pytest.mark.parametrize("name", PREPARED)
def test_what_was_prepared_from_the_whole_record_is_not_cleared(name):
    found = ek.check_look_ahead(PREPARED[name], ORAS5, issues="1997-06")
    assert found.verdict == "unclear"
    assert "outside fit" in found.reason


def test_a_fitted_estimator_that_is_fitted_anew_passes():
    scaler = StandardScaler().fit(SST.values[:, None])

    class Scales:
        def fit(self, past):
            scaler.fit(past.values[:, :1])
            return self.predict

        def predict(self, now):
            return ek.Prediction(scaler.transform(now.values[-3:, :1]).ravel())

    assert verdict(Scales()) == "passed"


@pytest.mark.parametrize("kind", [np.array, list])
def test_a_plain_copy_of_another_series_is_not_cleared(kind):
    other = kind(ORAS5["wwv"].values.tolist())
    assert verdict(holding(other, lambda data, issue: data[len(data) // 2])) == "unclear"


def test_a_file_that_another_thread_reads_is_seen(tmp_path):
    (tmp_path / "future.csv").write_text("1.5")

    def in_a_thread(path, issue):
        with ThreadPoolExecutor() as pool:
            return float(pool.submit(path.read_text).result())

    assert verdict(holding(tmp_path / "future.csv", in_a_thread)) == "unclear"
