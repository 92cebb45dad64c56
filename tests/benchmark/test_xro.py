import numpy as np
import pytest

import ensokit as ek
from ensokit.benchmark.xro import XRO

package = pytest.importorskip("XRO")


@pytest.mark.filterwarnings("ignore")
def test_it_is_the_package_s_forecast_whatever_month_the_record_starts_in():
    indices = ek.load("oras5")[["nino34", "wwv", "iod"]]
    model = package.XRO(ncycle=12, ac_order=2)
    training = indices.sel(time=slice("1980", "2014"))
    fitted = model.fit_matrix(training, maskb=["iod"], maskNT=["T2", "TH"])
    start = indices.sel(time=slice("2015-05", "2015-05"))
    expected = model.reforecast(fitted, start, n_month=12, noise_type="zero")["nino34"]
    from_april = indices.sel(time=slice("1979-04", None))
    june = ek.PastOnly("2015-06", "2015-06")
    ours = ek.hindcast(XRO(), from_april, split=june, averaging=1, last_lead=11)
    np.testing.assert_allclose(ours["mean"][0], expected.values.ravel()[1:], atol=1e-6)
