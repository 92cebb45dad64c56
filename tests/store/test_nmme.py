import re
from urllib.parse import unquote

import numpy as np
import pytest
import xarray as xr

import ensokit as ek
from ensokit.core import months
from ensokit.core.alignment import at_months
from ensokit.store import manifest, nmme
from ensokit.store.sources import NMME_MODELS

LATITUDES, LONGITUDES = np.arange(-10.0, 11), np.arange(180.0, 260)


def field(starts, values):
    """A model's SST, which is ``values (start, member, lead)`` in Niño 3.4 and 20 °C elsewhere."""
    hours = (months.stamps(starts) - np.datetime64("1960-01-01")) / np.timedelta64(1, "h")
    coords = {
        "S": ("S", hours, {"units": "hours since 1960-01-01"}),
        "M": np.arange(values.shape[1]) + 1,
        "L": np.arange(values.shape[2]),
        "Y": ("Y", LATITUDES, {"units": "degrees_north"}),
        "X": ("X", LONGITUDES, {"units": "degrees_east"}),
    }
    inside = (abs(LATITUDES[:, None]) <= 5) & (abs(LONGITUDES - 215) <= 25)
    return xr.DataArray(np.where(inside, values[..., None, None], 20), coords, list(coords), "sst")


def opendap(field):
    """Answer DAP2 requests for one field, as the NMME server is reported to."""

    def declared(array):
        shape = "".join(f"[{dim} = {size}]" for dim, size in array.sizes.items())
        return f"Dataset {{\n  Float32 {array.name}{shape};\n}} tos;"

    def answer(path):
        request = unquote(path.partition("/tos")[2])
        if request == ".dds":
            return declared(field).encode()
        if request == ".das":
            units = {"sst": "Celsius", **{dim: field[dim].units for dim in "SYX"}}
            blocks = [f'{name} {{ String units "{unit}"; }}' for name, unit in units.items()]
            return f"Attributes {{\n{' '.join(blocks)}\n}}".encode()
        ranges = re.findall(r"\[(\d+):(\d+):(\d+)\]", request)
        parts = [slice(int(first), int(last) + 1, int(step)) for first, step, last in ranges]
        array = field[*parts] if parts else field[request.removeprefix(".dods?")]
        size = np.array([array.size] * 2, ">i4").tobytes()
        return f"{declared(array)}\nData:\n".encode() + size + array.values.astype(">f4").tobytes()

    return answer


@pytest.fixture
def update(mirror, monkeypatch):
    """Serve a field as one model, update, and return how many fields were asked for."""

    def run(model, served):
        url = next(url for url, name in NMME_MODELS.items() if name == model)
        monkeypatch.setattr("ensokit.store.update.NMME_MODELS", {url: model})
        mirror.otherwise = opendap(served)
        mirror.asked.clear()
        assert not ek.run_data_update("nmme").lines("failures")
        return sum("?sst" in path for path in mirror.asked)

    return run


STARTS = months.ordinals(["1990-11", "1990-12", "1991-01"])
TRUTH = 26 + np.arange(3 * 40 * 3).reshape(3, 40, 3) / 256


def members(model):
    held = ek.load("nmme")["members"].sel(model=model).dropna("member", how="all")
    return held.transpose("issue", "member", "lead")


def test_a_year_at_a_time_is_reduced_and_one_of_zeros_is_asked_for_again(mirror, update):
    assert update("CESM1", field(STARTS[:2], TRUTH[:2])) == 1
    whole = field(STARTS, TRUTH)
    mirror.otherwise = opendap(whole.where(whole["S"] < whole["S"][2], 0))
    assert "1991: the server filled a start with zeros" in ek.run_data_update("nmme").summary()
    assert ek.load("nmme").sizes["issue"] == 2
    assert [update("CESM1", whole), update("CESM1", whole)] == [1, 0]
    assert ek.load("nmme").attrs["quantity"] == "absolute"
    assert members("CESM1")["lead"].values.tolist() == [0, 1, 2]
    np.testing.assert_allclose(members("CESM1"), TRUTH)

    mirror.otherwise = lambda path: b"<html>Down</html>"
    assert "not whole OPeNDAP" in ek.run_data_update("nmme").summary()


def test_a_start_with_members_missing_is_completed_and_cansips_is_two_models(update):
    early = TRUTH.copy()
    early[2, :20] = np.nan
    update("CanSIPS-IC4", field(STARTS, early))
    np.testing.assert_allclose(members("CanESM5"), TRUTH[:, 20:])
    assert members("GEM5.2-NEMO")[2].isnull().all()
    stored = manifest.entries()
    assert update("CanSIPS-IC4", field(STARTS, early)) == 1
    assert manifest.entries() == stored
    assert [update("CanSIPS-IC4", field(STARTS, TRUTH)) for _ in range(2)] == [1, 0]
    np.testing.assert_allclose(members("GEM5.2-NEMO"), TRUTH[:, :20])
    np.testing.assert_allclose(members("CanESM5"), TRUTH[:, 20:])


def test_the_stray_first_start_of_ccsm4_is_left_out(update):
    update("CCSM4", field(STARTS - [9, 0, 0], TRUTH))
    np.testing.assert_allclose(members("CCSM4"), TRUTH[1:])


def test_a_field_may_take_longer_than_the_usual_time_out(mirror, update):
    update("CESM1", field(STARTS[:2], TRUTH[:2]))
    answer = opendap(field(STARTS, TRUTH))

    def slowly(path):
        mirror.finished.wait(0.7 * ("?sst" in path))
        return answer(path)

    mirror.otherwise = slowly
    assert not ek.run_data_update("nmme", timeout=0.5).lines("failures")
    assert ek.load("nmme").sizes["issue"] == 3


def test_an_update_with_nmme_leads_to_an_outlook_that_uses_it(update, synthetic_files):
    ek.run_data_import(*synthetic_files.glob("*nino*"))
    starts = months.ordinal("2005-06") + 12 * np.arange(11)
    truth = at_months(ek.load("nino34"), starts[:, None] + np.arange(7))
    noise = np.random.default_rng(0).normal(0, 0.3, (11, 2, 7))
    update("SPEAR", field(starts, truth[:, None] - 1 + noise))
    outlook = ek.best_outlook(issue="2015-06")
    assert "NMME of June 2015" in outlook.findings()["method"]
    assert outlook.tables()["weights"].query("source == 'nmme'")["weight"].min() > 0.2


def test_the_lattice_gives_nino34_within_two_hundredths(shared):
    fine = xr.load_dataset(shared / "observed/gridded/oisst21_nino34box_monthly_2023-2024.nc")[
        "sst"
    ]
    # Means over cells of one degree, centred on whole degrees as NMME's are.
    cells = fine.pad(lat=2, lon=2).coarsen(lat=4, lon=4).mean()
    grid = cells.assign_coords(lat=np.arange(-5.0, 6), lon=np.arange(190.0, 241))
    wanted = nmme.lattice({"Y": grid["lat"].values, "X": grid["lon"].values})
    thinned = grid.isel(lat=wanted["Y"], lon=wanted["X"])
    error = (ek.region_mean(thinned) - ek.region_mean(fine)).values

    assert thinned[0].size == 65
    assert abs(error).max() < 0.02
