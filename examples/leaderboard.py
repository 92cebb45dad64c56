"""The manual's leaderboards: two published forecasts on the stored data, and the built-in track."""

from arguments import folders
from sklearn.linear_model import Ridge

import ensokit as ek

COLUMNS = "entrant group rank n years rmse correlation crps rpss ratio ratio_low ratio_high verdict"


def show(board):
    overall = board.to_pandas().query("leads == 'all'")
    print(overall[COLUMNS.split()].round(3).to_string(index=False), board.summary(), sep="\n")


def main():
    data, out = folders(__doc__)
    files = {"cnn": "ham2019_cnn.csv", "xro_as_issued": "xro_as_issued.csv"}
    board = ek.run_benchmark({name: data.parent / "published" / f for name, f in files.items()})
    show(board)
    pairs = board.tables()["pairs"]
    close = pairs["entrant"].isin(["cnn", "consolidated", "xro_as_issued"])
    close &= pairs["against"].isin(["multivariate", "xro", "plume"])
    shown = ["entrant", "against", "leads", "ratio", "ratio_low", "ratio_high", "verdict"]
    print(pairs.loc[close, [*shown, "correlation_verdict"]].round(2).to_string(index=False))
    print(board.tables()["skill"].query("lead == 16")[["entrant", "n", "correlation"]])
    print(board.cases("cnn", "multivariate").skill("lead").query("lead == 16").T)
    ek.plot.save(ek.plot.leaderboard(board), out / "leaderboard.png", dpi=120)
    ek.plot.save(ek.plot.correlation_and_rmse(board), out / "leaderboard_leads.png", dpi=120)

    board = ek.run_benchmark({"ridge": ek.Regression(Ridge(alpha=100), lags=3)}, track="builtin")
    show(board)
    ek.plot.save(ek.plot.event_plumes(board), out / "leaderboard_events.png", dpi=120)


if __name__ == "__main__":
    main()
