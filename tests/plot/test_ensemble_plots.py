import io

import numpy as np
import pytest

from ensokit.core.errors import InputError
from ensokit.diagnosis.correct import correct
from ensokit.diagnosis.diagnose import diagnose
from ensokit.diagnosis.skill import hindcast_cases, skill_tables
from ensokit.io.ensembles import read_ensemble
from ensokit.io.read import read_series
from ensokit.plot import diagnosis as plot
from ensokit.plot.diagnosis import correction_figures, diagnosis_figures
from ensokit.plot.style import save


@pytest.fixture(scope="module")
def observed(shared):
    return read_series(shared / "observed/cpc/ersst5.nino.mth.91-20.ascii")


@pytest.mark.parametrize(("pattern", "units"), [("nmme*", "°C"), ("c3s*", "s.d.")])
def test_figures_show_the_results_in_their_own_units(shared, observed, pattern, units):
    forecast = read_ensemble(*sorted(shared.glob(f"ensembles/{pattern}.nc")))
    fidelity, correction = diagnose(forecast, observed, resamples=100), correct(forecast, observed)
    figures = diagnosis_figures(
        fidelity.with_tables(skill_tables(hindcast_cases(forecast, observed)))
    )
    figures |= correction_figures(correction)
    assert figures["distances"].get_xlabel() == f"Earth mover's distance ({units})"
    np.testing.assert_array_equal(
        figures["distances"].lines[0].get_xdata(), fidelity.ranking()["emd"]
    )
    assert len({ax.collections[0].get_clim() for ax in figures["fig9_gain"]}) == 1
    save(figures["fig8_fidelity"], io.BytesIO(), format="svg")


def test_a_map_puts_each_gain_at_its_target_month_and_lead(shared, observed):
    correction = correct(read_ensemble(shared / "ensembles/nmme_june_starts.nc"), observed)
    drawn = plot.gain_map(correction, model="CanESM5").collections[0].get_array()
    assert np.flatnonzero(~drawn.mask[7]).tolist() == [0]  # lead 7 from June is January
    assert drawn[7, 0] == correction.reduction().sel(model="CanESM5", target_month=1, lead=7)
    with pytest.raises(InputError, match="not among"):
        plot.gain_map(correction, model="mine")


def test_a_simulation_has_no_error_figures(observed):
    fidelity = diagnose(observed, observed, resamples=100)
    assert set(diagnosis_figures(fidelity)) == {"fig8_fidelity", "distances", "portrait"}
    with pytest.raises(InputError, match="no forecast error"):
        plot.error_terms(fidelity)
