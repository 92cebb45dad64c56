"""Grids averaged over districts; one trigger at many places; one place of many; maps."""

import json

import numpy as np
import pandas as pd
import pytest
import shapefile
import shapely
import xarray as xr

import ensokit as ek
from ensokit.grids.areas import overlaps
from ensokit.io.areas import read_areas

WEST, EAST = shapely.box(-10, 0, 5, 30), shapely.box(5, 0, 20, 10)


def grid_of(values, lat, lon):
    return xr.DataArray(values, {"time": range(len(values)), "lat": lat, "lon": lon})


def mean_over(grid, shape):
    cells, inside = overlaps(grid, {"one": shape})
    values = cells.values.reshape(len(cells), -1)
    return inside.means(np.arange(values.shape[1]), values)[1][:, 0]


@pytest.mark.parametrize("lon", [np.arange(5.0, 360, 10), np.arange(-175.0, 180, 10)])
@pytest.mark.parametrize("order", [1, -1])
def test_cells_count_by_their_area_inside_on_the_sphere(lon, order):
    lat = np.arange(-85.0, 90, 10)[::order]
    fields = [lat[:, None] > 60, np.cos(np.radians(lon + 5)) > 0.999]  # the second is 10W to 0
    grid = grid_of(np.array([np.broadcast_to(one, (18, 36)) for one in fields], float), lat, lon)
    sines = np.sin(np.radians([0, 60, 75]))
    expected = [(sines[2] - sines[1]) / sines[2], 4 / 16]
    assert mean_over(grid, shapely.box(-4, 0, 12, 75)) == pytest.approx(expected)
    assert mean_over(
        grid.transpose("time", "lon", "lat"), shapely.box(-4, 0, 12, 75)
    ) == pytest.approx(expected)


def test_a_mean_needs_most_of_its_cells():
    values = np.ones((3, 2, 10))
    values[1, :, :1] = values[2, :, :3] = np.nan
    found = mean_over(grid_of(values, [0.5, 1.5], np.arange(10) + 0.5), shapely.box(0, 0, 10, 2))
    np.testing.assert_allclose(found, [1, 1, np.nan])


def test_australias_states_against_the_reference(shared):
    rain = ek.read_outcome(shared.parent / "impacts/awap_rain_2p5deg_1900-2009.nc")
    states = read_areas(shared.parent / "world/australian_states.geojson")
    tenths = ek.read(shared / "observed/cpc/oni_v5_tenths.csv")
    found = ek.enso_impacts(
        rain, tenths, areas=states, season="SON", detrend=False, test_years="2009"
    )
    three = found.data.sel(
        place=["Queensland", "Victoria", "Australian Capital Territory"], season="SON"
    )
    assert three["value"].mean("year").values == pytest.approx([82.3, 175.1, 248.2], rel=0.002)
    assert three["correlation"].values == pytest.approx([-0.568, -0.436, -0.477], abs=0.001)


def write_geojson(path, features):
    features = [
        {"type": "Feature", "properties": properties, "geometry": shape.__geo_interface__}
        for properties, shape in features
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_geojson_and_shapefiles_give_the_same_areas(tmp_path):
    rows = [({"GID_1": "a", "NAME_0": "Land", "NAME_1": "Côte"}, WEST)]
    rows += [({"GID_1": "b", "NAME_0": "Land", "NAME_1": "East"}, EAST)]
    with shapefile.Writer(tmp_path / "areas") as file:
        for name in rows[0][0]:
            file.field(name, "C")
        for properties, shape in rows:
            file.record(*properties.values())
            file.shape(shape)
    for path in (write_geojson(tmp_path / "areas.json", rows), tmp_path / "areas.shp"):
        areas = read_areas(path)
        assert list(areas) == ["Côte", "East"]
        assert areas["Côte"].equals(WEST)
        assert read_areas(path, "NAME_0")["Land"].equals(WEST | EAST)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([({"name": "a"}, shapely.box(0, 0, 5e5, 4e6))], "not degrees"),
        ([({"name": "a"}, shapely.Point(0, 0))], "no polygons"),
        ([({"name": "a"}, WEST), ({"name": "a"}, EAST)], "area_name="),
    ],
)
def test_bad_areas_are_refused(tmp_path, features, message):
    with pytest.raises(ek.InputError, match=message):
        read_areas(write_geojson(tmp_path / "areas.json", features))


@pytest.mark.parametrize("name", ["a.geojson", "a.shp", "a.zip"])
def test_another_file_is_not_taken_for_areas(tmp_path, name):
    (tmp_path / name).write_text("year,rain\n" * 30)
    with pytest.raises(ek.InputError, match="this is not"):
        read_areas(tmp_path / name)


@pytest.fixture(scope="module")
def grid(oni):
    """Rain over Africa, which El Niño lowers west of 5E. One column is dry, and one is missing."""
    index = oni.sel(time=slice("1970", "2019-08"))
    cells = {"lat": np.arange(-7.5, 30, 5), "lon": np.arange(-7.5, 50, 5)}
    rain = np.random.default_rng(0).gamma(4, 25, (index.size, 8, 12))
    rain[..., :3] *= np.exp(-0.4 * index.values[:, None, None])
    rain[..., 6], rain[..., 7] = rain[..., 6] / 100, np.nan
    return xr.DataArray(
        rain, {"time": index["time"].values, **cells}, name="rain", attrs={"units": "mm"}
    )


@pytest.fixture(scope="module")
def asked(said, foresight):
    return {"season": "DJF", "forecast": said(2.0), "past_forecasts": foresight, "leads": 3}


def test_one_trigger_runs_over_many_places(grid, oni, asked, tmp_path):
    areas = {"west": WEST, "east": EAST, "desert": shapely.box(21, 0, 24, 9)}
    rule = {"below": "p20", "probability": 0.4, "issue_months": "Sep,Oct"}
    ek.enso_impacts(grid, oni, areas=areas, **asked, **rule).to_netcdf(tmp_path / "saved.nc")
    found = ek.Impacts.from_netcdf(tmp_path / "saved.nc")
    table = found.tables()["trigger"].set_index("place")
    assert table["state"].to_dict() == {"west": "met", "east": "not met"}
    assert "in 1 of 2 places: west" in found.findings()["trigger_status"]
    assert found.to_dict()["places_met_at_issue"] == ["west"]
    years = found.tables()["decisions"].query("place == 'west'")
    assert table.loc["west", "hits"] == (years["verdict"] == "acted rightly").sum() > 0

    west = found.of_place("West")
    assert west.tables()["trigger"]["value"].item() == table.loc["west", "value"]
    assert "was met for Dec–Feb 2019/20" in west.findings()["trigger_status"]
    assert "too dry" in found.of_place("desert").summary()
    assert "map_odds_DJF" in ek.plot.impacts_figures(found)


def test_one_place_of_many_has_its_own_numbers(grid, oni, asked):
    found = ek.enso_impacts(grid, oni, **asked)
    one = found.of_place("2.5N 2.5W")
    for name in ("odds", "relation"):
        own = found.tables()[name].query("place == '2.5N 2.5W'").reset_index(drop=True)
        pd.testing.assert_frame_equal(one.tables()[name], own)
    skill = found.rpss.sel(
        {"place": "2.5N 2.5W", "tested": "all", "lead": "3", "method": "ensokit"}
    )
    assert f"(skill {skill.item():.2f}," in one.findings()["trust"]
    assert one.findings()["answer"].startswith(
        "El Niño in Dec–Feb tends to lower rain at 2.5N 2.5W"
    )
    with pytest.raises(ek.InputError, match="this result has no Mars"):
        found.of_place("Mars")

    key = ek.plot.impact_map(found, kind="odds").figure.legends[0]
    assert "Had skill in past years at lead 3" in {text.get_text() for text in key.get_texts()}
    maps = found.maps().sel(season="DJF").isel(coming=0)
    assert (maps["likeliest"][:, :3] == -1).all()
    assert maps["likeliest_chance"].sel(lat=2.5, lon=-2.5) == pytest.approx(
        one.chance.values[0, 0, 0, 0]
    )
    assert maps["has_skill"][:, :3].mean() > 0.4 > maps["has_skill"][:, 8:].mean()
    assert (maps["dry"][:, 6] == 1).all()
    assert maps["dry"][:, 7].isnull().all()


def test_a_country_and_a_map_come_from_the_built_in_borders(grid, said):
    asked = {"season": "DJF", "forecast": said(2.0), "test_years": "2019"}
    assert (
        ek.run_impacts(grid, place="ghana", **asked)
        .summary()
        .startswith("El Niño in Dec–Feb tends to lower rain in Ghana")
    )
    with pytest.raises(ek.InputError, match="does not reach Peru"):
        ek.run_impacts(grid, place="Peru", **asked)
    ax = ek.plot.impact_map(ek.run_impacts(grid, **asked), kind="odds")
    keys = {text.get_text() for text in ax.figure.legends[0].get_texts()}
    assert {"Sea", "Too dry for odds", "No data"} <= keys
