"""Print the past-only skill of `ensokit impacts` on real records, and how often its ranges held.

    python benchmarks/impacts_skill.py RIVERS.nc RAIN.nc ...

Each file has monthly values at many places. DJF, MAM, JJA and SON of 1981-2019 are forecast from
the years since 1950, with the record up to date at each issue.
"""

import argparse
from pathlib import Path

import pandas as pd

import ensokit as ek

YEARS = {"period": "1950:2019", "test_years": "1981:2019"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    skill, coverage = {}, {}
    for file in parser.parse_args().files:
        tables = ek.run_impacts(file, leads="1,3", **YEARS).tables()
        ours = tables["skill"].query(
            "place == 'all' and season == 'all' and method != 'climatology'"
        )
        skill[file.stem] = ours.set_index(["method", "lead"])[["n", "rpss", "low", "high"]]
        held = tables["coverage"].pivot(index="strength", columns="lead", values="coverage")
        coverage[file.stem] = held.loc[tables["coverage"]["strength"].unique()]
    print("Tercile RPSS, with its 95% interval", pd.concat(skill).round(3).to_string(), sep="\n")
    print("\nShare inside the 90% range", pd.concat(coverage).round(2).to_string(), sep="\n")


if __name__ == "__main__":
    main()
