"""The skill of ensokit's forecasts, with XRO run beside them under the same protocol.

python benchmarks/forecast_skill.py [--data ../shared/data]
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import ensokit as ek
from ensokit.benchmark.xro import XRO
from ensokit.forecasting.hindcast_result import coverage

SPLIT = ek.PastOnly("2003-02", "2024-12")


def paired(cases, score: str, leads: str, peer: str, decimals: int) -> tuple[str, str]:
    """The baselines' scores, and the multivariate model's with its difference from the peer's."""
    skill = cases.skill(leads=leads).query("leads == @leads").set_index("forecast")[score]
    gap = cases.compare("ours", peer, leads=leads, score=score).query("leads == @leads").iloc[0]
    ours, difference = skill.pop("ours"), f"+.{decimals}f"
    return (
        "; ".join(f"{name} {value:.{decimals}f}" for name, value in skill.items()),
        f"**{ours:.{decimals}f}**; minus {peer} {gap.difference:{difference}} "
        f"({gap.low:{difference}} to {gap.high:{difference}})",
    )


def rows(data: Path) -> Iterator[tuple[str, ...]]:
    """Test A: monthly Niño 3.4 from the ten ORAS5 indices, refitted each year."""
    indices = ek.read_indices(data / "observed/other/oras5_ten_indices.nc")
    observed = indices["nino34"]
    models = {"ours": ek.Multivariate(), "ar2": ek.PeriodicAR(order=2), "XRO": XRO()}
    made = {k: ek.hindcast(m, indices, split=SPLIT, averaging=1) for k, m in models.items()}
    cases = ek.match({k: f[["mean"]] for k, f in made.items()}, observed, categories=None)
    yield "A. MSE, leads 0-11", *paired(cases, "mse", "0-11", "XRO", 3)
    for lead in ("11", "17"):
        yield f"A. Correlation, lead {lead}", *paired(cases, "correlation", lead, "XRO", 2)

    ours = ek.match({"ours": made["ours"]}, observed, leads="0-11")
    b = ours.confidence().iloc[0]
    covered = coverage(ours)
    result = f"b **{b.temperature:.2f}** ({b.low:.2f} to {b.high:.2f}); cover **{covered:.0%}**"
    yield "A. Calibration, leads 0-11", "", result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    warnings.simplefilter("ignore")  # XRO gives thousands of deprecation warnings
    print("| Test | Baselines | ensokit (95% interval) |\n|---|---|---|")
    for row in rows(data):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
