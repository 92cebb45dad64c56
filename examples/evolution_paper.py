"""Reproduce Tippett and L'Heureux (2020): its figures, and its numbers beside ours."""

import xarray as xr
from arguments import folders

import ensokit as ek
from ensokit.evolution.eofs import by_calendar_month
from ensokit.evolution.wording import month_names


def wwv_correlation(sst, data):
    """March's western warm water volume against the March to April change of Niño 3.4."""
    volume = ek.read(data / "observed/other/ninodata_nino_ml_to202605.csv", variable="wwv_w")
    change = sst.shift(time=-1) - sst
    return float(xr.corr(change[change.time.dt.month == 3], volume))


def comparison(study, early, sst, data):
    """Rows of (what, published, computed)."""
    eofs, fit, test = study.eofs, study.autoregression(2), study.monte_carlo
    share, left, lagged = eofs.variance_fraction, eofs.unexplained(), study.lag_correlation
    monthly, noise = by_calendar_month(eofs.monthly_fraction), fit.noise_variance
    residual = early.residual()

    def numbers(values, form):
        return ", ".join(format(value, form) for value in xr.DataArray(values).values.ravel())

    def shares(mode, *starts):
        return numbers(share.sel(mode=mode, start_month=list(starts)), ".1%")

    def extent(values):
        return f"{float(values.min()):.1%} to {float(values.max()):.1%}"

    def where(flags):
        return month_names(study.data, flags.values.nonzero()[0] + 1).replace("no", "none")

    outside = ~test.inside.sel(mode=1)
    first_decembers = early.monthly_fraction.sel(start_month=12, lead=0, mode=[1, 2])
    spreads = [residual.sel(time=slice(*p)).std() for p in (("1945", "1947"), ("1948", "1981"))]
    return [
        ("Segments: January to July starts, later", "37, 36", numbers(eofs.n[[0, 7]], "d")),
        ("EOF1: December, May, June starts", "51%, 90%, 90%", shares(1, 12, 5, 6)),
        ("EOF2: December, May starts", "44%, 5%", shares(2, 12, 5)),
        ("EOF3", "1% to 4%", extent(share.sel(mode=3))),
        ("Left after two EOFs", "4% to 6%", extent(left)),
        ("Two EOFs, June starts", "97%", numbers(1 - left.sel(start_month=6), ".1%")),
        (
            "Their residual's standard deviation, °C",
            "under 0.2",
            numbers(eofs.residual().std(), ".3f"),
        ),
        (
            "EOF1's least share of a month, June to April",
            "69%",
            numbers(monthly.sel(mode=1, month=slice(6, 16)).min(), ".1%"),
        ),
        (
            "EOF3's share of May, May starts",
            "nearly 50%",
            numbers(monthly.sel(mode=3, start_month=5, month=5), ".1%"),
        ),
        (
            "The same in AR2 simulations, and with constant noise",
            "high, reduced",
            numbers(test.mean_monthly_fraction.sel(mode=3, start_month=5, lead=0)[1:], ".1%"),
        ),
        ("January with December", "-0.084", numbers(lagged.sel(base_month=1, lag=11), ".3f")),
        ("December with January", "0.99", numbers(lagged.sel(base_month=12, lag=1), ".3f")),
        ("EOF1 and EOF2 may mix", "November to January", where(eofs.degenerate.sel(mode=1))),
        ("AR2 better than AR1", "May to July", where(fit.significant)),
        ("June's noise over the mean", "over 2", numbers(noise.sel(month=6) / noise.mean(), ".2f")),
        ("EOF1 outside AR1's range", "November to January", where(outside.sel(process="ar1"))),
        ("EOF1 outside either AR2's range", "none", where(outside[1:].any("process"))),
        (
            "March western WWV with the March-April change",
            "0.72",
            f"{wwv_correlation(sst, data):.2f}",
        ),
        ("1945-1981: first December in EOF1, EOF2", "swapped", numbers(first_decembers, ".0%")),
        ("1945-1981: residual to 1947 and after, °C", "0.5, 0.2", numbers(spreads, ".2f")),
    ]


def main():
    data, out = folders(__doc__, out="out/evolution")

    sst = ek.read(data / "observed/other/oisst_v2_nino34.nc")
    sst = sst.sel(time=slice("1982-01", "2019-06"))
    study = ek.evolution_study(sst)
    early = ek.evolution_study(ek.load("nino34_long").sel(time=slice("1945", "1981")))

    print("| | Published | Computed |\n|---|---|---|")
    for row in comparison(study, early.eofs, sst, data):
        print(f"| {' | '.join(row)} |")
    figures = ek.plot.evolution_figures(study)
    figures |= {f"fig{k}_1945_1981": ek.plot.evolution_figure(early, k) for k in (1, 2, 3)}
    for name, figure in figures.items():
        ek.plot.save(figure, out / f"evolution_{name}.png", dpi=120)


if __name__ == "__main__":
    main()
