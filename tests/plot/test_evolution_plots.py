import io

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import ensokit as ek

SST = ek.load("nino34_long").sel(time=slice("1979", "2019"))


@pytest.fixture(scope="module")
def study():
    return ek.evolution_study(SST, runs=50)


@pytest.mark.parametrize(("number", "panels"), list(enumerate([5, 3, 4, 2, 1, 1, 2], 1)))
def test_figures_draw_on_the_axes_given(study, number, panels):
    axes = Figure().subplots(panels, squeeze=False)[:, 0]
    assert ek.plot.evolution_figure(study, number, axes=axes) == list(axes)
    assert all(ax.has_data() and ax.get_ylabel() for ax in axes)


def test_panels_show_the_results(study):
    ax = ek.plot.variance_explained(study.eofs, mode=2, test=study.monte_carlo)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), study.variance_fraction.sel(mode=2))
    lows = [segment[0, 1] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(lows, study.low.sel(process="ar1", mode=2))
    cells = ek.plot.eof_patterns(study.eofs).collections[0].get_array()
    np.testing.assert_allclose(cells[11, 11:], study.eof.sel(mode=1, start_month=12))
    lines = {line.get_label(): line for line in ek.plot.pc_correlations(study.eofs).lines}
    assert lines["PC1 with the next segment's PC2"].get_ydata()[0] > 0.8


def test_supplementary_figure_6_is_the_mean_ar2_simulation(study):
    cells = ek.plot.evolution_figure(study, "S6")[2].collections[0].get_array()
    expected = study.mean_monthly_fraction.sel(process="ar2", mode=3, start_month=5)
    np.testing.assert_allclose(cells[4, 4:16], 100 * expected)


def test_units_are_the_series_own(study):
    assert ek.plot.eigenvalues(study.eofs).get_ylabel() == "Eigenvalue (°C²)"
    assert ek.plot.reconstruction(ek.trajectory_eofs(SST.drop_attrs())).get_ylabel() == "Anomaly"


def test_two_modes_of_long_segments():
    axes = ek.plot.evolution_figure(ek.evolution_study(SST, length=24, modes=2, runs=40), 2)
    ek.plot.save(axes, io.BytesIO(), format="pdf")
    assert [ax.collections[0].get_array().shape for ax in axes] == [(12, 35)] * 2


def test_many_series_are_drawn_together_or_must_be_chosen():
    eofs = ek.trajectory_eofs(xr.concat([SST, SST * np.nan, SST**2], "model"))
    assert len(ek.plot.variance_explained(eofs).lines) == 3
    with pytest.raises(ek.InputError, match=r"\.sel\(model="):
        ek.plot.eof_patterns(eofs)
