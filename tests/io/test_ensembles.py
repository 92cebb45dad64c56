import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ensokit.core import months
from ensokit.core.alignment import targets
from ensokit.core.errors import DataNote, InputError
from ensokit.io.ensembles import read_ensemble
from ensokit.io.netcdf.axes import forecast_axes, is_ensemble

STARTS = pd.to_datetime(["2001-11-01", "2001-12-01", "2002-03-01"])
SST = 27 + np.random.default_rng(0).normal(size=(3, 3, 4))  # start, lead, member
MONTHS_SINCE = {"units": "months since 1960-01-01", "calendar": "360"}


def layout(dims, lead, values=SST, start=STARTS, **attrs):
    coords = {dims[0]: start, dims[1]: lead, dims[2]: range(1, values.shape[2] + 1)}
    return xr.Dataset({"sst": (dims, values.copy(), attrs)}, coords)


def climpred(lead=(0, 1, 2), **options):
    return layout(("init", "lead", "member"), list(lead), **options)


@pytest.fixture
def saved(tmp_path):
    def save(data, name="model.nc"):
        data.to_netcdf(tmp_path / name)
        return tmp_path / name

    return save


LAYOUTS = {
    "data library": layout(
        ("S", "L", "M"), [0.5, 1.5, 2.5], start=("S", [502.0, 503.0, 506.0], MONTHS_SINCE)
    ).transpose("M", "S", "L"),
    "its successor": layout(("S", "L", "M"), [0, 1, 2]).expand_dims(Z=[0]),
    "c3s": layout(("forecast_reference_time", "forecastMonth", "number"), [1, 2, 3], SST + 273.15),
    "c3s from grib": layout(("time", "forecastMonth", "number"), [1, 2, 3], SST + 273.15),
    "climpred": climpred(),
    "mid-month": climpred(start=STARTS + pd.Timedelta(days=14)),
    "reversed": climpred().isel(init=[2, 0, 1], lead=[2, 1, 0]),
    "kelvin called Celsius": climpred(values=SST + 273.15, units="Celsius_scale"),
    "Celsius called kelvin": climpred(units="K"),
    "leads from 1 with targets": climpred([1, 2, 3]).assign_coords(
        valid_time=(("init", "lead"), months.stamps(months.ordinals(STARTS)[:, None] + range(3)))
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_forecast(name, saved):
    assert is_ensemble(LAYOUTS[name])
    forecast = read_ensemble(saved(LAYOUTS[name]))
    np.testing.assert_allclose(forecast["members"].transpose("issue", "lead", "member"), SST)
    assert [months.label(m) for m in targets(forecast).values[0]] == [
        "2001-11",
        "2001-12",
        "2002-01",
    ]
    assert (forecast.quantity, forecast.units) == ("absolute", "degC")
    for in_memory in (LAYOUTS[name], LAYOUTS[name]["sst"]):
        xr.testing.assert_equal(read_ensemble(in_memory), forecast)


def test_one_saved_forecast_keeps_its_labels(saved):
    forecast = read_ensemble(saved(climpred(values=SST - 27, units="1", long_name="Nino 3.4")))
    one = forecast.isel(issue=[0], lead=[1, 2])
    xr.testing.assert_identical(read_ensemble(saved(one)), one)


def test_zarr(tmp_path):
    climpred().to_zarr(tmp_path / "model.zarr", zarr_format=2)
    np.testing.assert_allclose(read_ensemble(tmp_path / "model.zarr")["members"], SST)


def test_leads_from_one_are_never_guessed(saved):
    path = saved(climpred([1, 2, 3]))
    with pytest.raises(InputError, match=r"model\.nc: .*lead_convention="):
        read_ensemble(path)
    assert read_ensemble(path, lead_convention="one")["lead"].values.tolist() == [0, 1, 2]
    assert read_ensemble(path, lead_convention="zero")["lead"].values.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="own lead convention is half"):
        read_ensemble(saved(LAYOUTS["data library"]), lead_convention="one")


def test_cpc_real_time_files_join_by_model_and_start(saved):
    def cpc(first, k):
        target = "target", first + np.arange(3.0), {"units": "months since 1960-01-01 00:00:00"}
        values = ("ensmem", "target"), SST[k].T - 27, {"units": "K"}
        return xr.Dataset({"fcst": values}, {"target": target})

    forecast = read_ensemble(
        saved(cpc(502, 0), "CFSv2.tmpsfc.200111.anom.nc"),
        saved(cpc(503, 1), "CFSv2.tmpsfc.200112.anom.nc"),
        saved(cpc(503, 2), "GEM5.2_NEMO.tmpsfc.200111.anom.nc"),
    )
    assert (forecast.quantity, forecast.units) == ("anomaly", "degC")
    np.testing.assert_allclose(forecast["members"].sel(model="CFSv2")[:, :3], SST[:2] - 27)
    np.testing.assert_allclose(forecast["members"].sel(model="GEM5.2_NEMO")[0, 1:], SST[2] - 27)
    with pytest.raises(InputError, match="no start"):
        read_ensemble(saved(cpc(502, 0)))
    dated = cpc(502, 0).assign(initial_time=("one", [502.0], MONTHS_SINCE))
    assert read_ensemble(saved(dated))["lead"].values.tolist() == [0, 1, 2]


@pytest.mark.parametrize("dim", ["init", "member", "lead"])
def test_files_that_split_one_model_are_joined(dim, saved):
    whole = climpred([0.5, 1.5, 2.5])
    paths = [saved(whole.isel({dim: k}), f"{k}.nc") for k in range(whole.sizes[dim])]
    np.testing.assert_allclose(read_ensemble(*paths)["members"], SST)


def test_padding_and_repeated_starts_do_not_make_two_models(saved):
    whole = climpred()
    early, late = whole.where(whole["init"] < STARTS[2]), whole.isel(init=[1, 2])
    joined = read_ensemble(saved(early, "hindcast.nc"), saved(late, "forecast.nc"))
    np.testing.assert_allclose(joined["members"], SST)


def test_overlapping_files_are_separate_models(saved):
    short = climpred(values=SST + 1).isel(lead=[0, 1], member=[0])
    with pytest.warns(DataNote, match="separate models"):
        members = read_ensemble(saved(climpred(), "a.nc"), saved(short, "b.nc"))["members"]
    assert members.count(["issue", "lead", "member"]).to_series().to_dict() == {"a": 36, "b": 6}
    with pytest.raises(InputError, match="differ in quantity"):
        read_ensemble(saved(climpred(), "a.nc"), saved(climpred(values=SST - 27), "b.nc"))


@pytest.mark.parametrize("offset", [0, -27, 273.15])
@pytest.mark.parametrize("fault", [0, -999, -99.9, 1e20, np.inf])
def test_blank_and_corrupt_members_are_missing(offset, fault, saved):
    values = SST + offset
    values[1, :, 2] = values[2, 0] = fault
    with pytest.warns(DataNote, match=r"7 values in model\.nc"):
        members = read_ensemble(saved(climpred(values=values, units="K")))["members"]
    np.testing.assert_array_equal(members.isnull(), values == fault)


def test_a_member_far_from_all_the_others_is_corrupt(saved):
    values = SST.copy()
    values[1, 1] = 28, 27, 28, 20
    with pytest.warns(DataNote, match="1 values"):
        members = read_ensemble(saved(climpred(values=values)))["members"]
    np.testing.assert_array_equal(members.isnull(), values == 20)


def test_a_zero_filled_file_among_many_is_left_out(saved):
    values = SST.copy()
    values[1] = 0
    paths = [saved(climpred(values=values).isel(init=[k]), f"{k}.nc") for k in range(3)]
    with pytest.warns(DataNote, match=r"zero-filled or empty: .*1\.nc"):
        np.testing.assert_allclose(read_ensemble(*paths)["members"], SST[[0, 2]])


def test_a_table_of_means_is_checked_too(tmp_path):
    values = SST + 273.15
    values[1] = 0
    means = climpred(values=values).isel(member=0, drop=True).rename(init="issue")
    means.to_dataframe().to_csv(tmp_path / "means.csv")
    found = read_ensemble(tmp_path / "means.csv")["mean"]
    np.testing.assert_allclose(found, np.where(values == 0, np.nan, SST)[..., 0])


def test_a_forecast_of_oni_is_of_seasons(saved):
    assert read_ensemble(saved(climpred(values=SST - 27).rename(sst="oni"))).averaging == 3


def test_a_lone_zero_anomaly_is_data(saved):
    values = SST - 27
    values[0, 0, 0] = 0
    assert read_ensemble(saved(climpred(values=values)))["members"].notnull().all()


def test_tidy_csv(tmp_path):
    rows = climpred(values=SST - 27).to_dataframe().reset_index().rename(columns={"init": "issue"})
    pd.concat([rows.assign(model="A"), rows.assign(model="B")]).to_csv(
        tmp_path / "a.csv", index=False
    )
    members = read_ensemble(tmp_path / "a.csv")["members"].sel(model="B")
    np.testing.assert_allclose(members.transpose("issue", "lead", "member"), SST - 27)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (climpred().expand_dims(lat=[0, 1]), "ensokit index"),
        (climpred().assign_coords(lead=("lead", [0, 1, 2], {"units": "years"})), "in years"),
        (climpred(start=pd.date_range("2001-01-01", periods=3, freq="5D")), "one month"),
        (climpred().drop_vars("lead"), "has no values"),
        (climpred().rename(sst="a").assign(b=lambda d: d["a"]), "one of a, b with `variable=`"),
        (climpred(values=10 * (SST - 27)), "units="),
        (climpred(values=SST * np.nan), "no sea temperatures"),
        (xr.concat([climpred(), climpred() - 27], "model"), "full temperatures and others"),
        (xr.Dataset({"sst": ("time", SST[0, 0, :3])}, {"time": STARTS}), "free_running="),
    ],
)
def test_refusals_name_the_remedy(data, message, saved):
    with pytest.raises(InputError, match=message):
        read_ensemble(saved(data))


def test_a_reanalysis_is_no_ensemble():
    assert not is_ensemble(
        xr.Dataset({"sst": ("valid_time", SST[0, 0, :3])}, {"valid_time": STARTS})
    )


def test_axes_are_renamed_without_reading():
    renamed = forecast_axes(LAYOUTS["data library"]["sst"].chunk())
    assert renamed.dims == ("member", "issue", "lead")
    assert renamed.chunks is not None


def test_real_files(shared):
    nmme = read_ensemble(shared / "ensembles/nmme_june_starts.nc", variable="ssta")
    assert nmme["members"].sel(model="NASA-GEOSS2S", issue="1991-06").count() == 4 * 9
    assert (nmme.quantity, nmme.units, nmme["target_index"][0]) == ("anomaly", "degC", "nino34")
    cfs = read_ensemble(shared / "ensembles/c3s_cfsv2_all_starts.nc")
    assert (cfs.quantity, cfs.units) == ("standardised", "1")
    assert cfs["members"].count() == 16612 * 6
