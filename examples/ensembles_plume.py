"""Would the paper's correction have helped the forecasts that IRI's plume really issued?"""

from arguments import folders

import ensokit as ek


def gains(correction):
    """Each method over all the models' cases."""
    pooled = correction.data[["pooled_mse", "pooled_gain", "pooled_low", "pooled_high"]]
    return pooled.sel(against="raw", drop=True).to_dataframe().round(3)


def main():
    data, _ = folders(__doc__)
    # The fixed-width archive comes second, because it has the values as first published.
    plume = ek.read_forecast(
        *(data / "issued/iri" / f for f in ("enso_plumes.json", "ensofcst_ALL.txt"))
    )
    oni = ek.read(data / "observed/cpc/oni_v5_toAMJ2026.ascii.txt")
    split = ek.PastOnly("2010-01")

    each = ek.correct(plume, oni, split=split)
    print(each, f"{int(each.n.sum()):,} cases", gains(each), sep="\n")
    print(each.to_pandas().sort_values("gain").round(3).to_string())
    for kind in "dynamical", "statistical":
        chosen = plume.isel(model=plume["model_type"] == kind)
        print(f"\nThe {kind} models", gains(ek.correct(chosen, oni, split=split)), sep="\n")

    mean = ek.correct(ek.multi_model_mean(plume), oni, split=split)
    print("\nThe mean of the plume, corrected as one model", gains(mean), sep="\n")


if __name__ == "__main__":
    main()
