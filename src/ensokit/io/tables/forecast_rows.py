"""From tidy rows, one a case, to a forecast. ``issue`` and ``target`` hold month ordinals."""

import math

import numpy as np
import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.categories import ENSO, STRENGTH, SUM_TOLERANCE, Categories
from ensokit.core.errors import InputError, note
from ensokit.core.forecasts import PER_ISSUE, as_forecast, with_categories
from ensokit.core.joining import MAX_VALUES
from ensokit.core.leads import MAX_LEAD

_LABELS = ("model", "issue", "target", "member")
# Columns that say one thing of each issue, or of each model.
_REMARKS = {**dict.fromkeys(PER_ISSUE, "issue"), "model_type": "model"}


def probability_forecast(
    rows: pd.DataFrame, categories: Categories | None = None, /, **attrs: str | int
) -> xr.Dataset:
    """A forecast from rows with a column a category, in percent or as fractions.

    Rows are scaled to sum to 1. One that is incomplete, or far from any total, is dropped.
    """
    categories = categories or (ENSO if ENSO.names[0] in rows else STRENGTH)
    names = list(categories.names)
    given = rows[names].to_numpy(np.float64)
    total = given.sum(1)
    off = np.minimum(np.abs(total - 1), np.abs(total / 100 - 1))
    usable = (off <= SUM_TOLERANCE) & (given >= 0).all(1)
    broken = ~usable & ~np.isnan(given).all(1)
    if not usable.any() and "mean" not in rows:
        raise InputError(
            f"no row's probabilities sum to 1 or to 100 ({_cases(rows, ~usable)}); "
            "give every category a value"
        )
    if broken.any():
        note(
            f"Dropped {broken.sum()} of {len(rows)} forecasts whose probabilities are incomplete "
            f"or do not sum to 100%: {_cases(rows, broken)}."
        )
    if (rescaled := usable & (off > 1e-6)).any():
        note(
            f"Rescaled {rescaled.sum()} of {len(rows)} forecasts to sum to 100%; the furthest off "
            f"is {_cases(rows, rescaled & (off == off[rescaled].max()), 1)}, by "
            f"{100 * off[rescaled].max():.2g} points."
        )
    rows = rows.copy()
    rows[names] = given / np.where(usable, total, np.nan)[:, None]
    data = _on_grid(rows)
    probability = data[names].to_dataarray("category").transpose(..., "category").drop_attrs()
    data = with_categories(data.drop_vars(names).assign(probability=probability), categories)
    return as_forecast(data, **{"averaging": 3, **attrs})


def value_forecast(rows: pd.DataFrame, **attrs: str | int) -> xr.Dataset:
    """A forecast with a variable for each column that is not a label of the case."""
    return as_forecast(_on_grid(rows), **attrs)


def _on_grid(rows: pd.DataFrame) -> xr.Dataset:
    labels = [name for name in _LABELS if name in rows]
    columns = [name for name in rows.columns if name not in (*labels, *_REMARKS)]
    rows = rows.dropna(how="all", subset=columns)
    if rows.empty:
        raise InputError("the table holds no forecast values")
    lead = rows["target"] - rows["issue"]
    if (impossible := (lead < -1) | (lead > MAX_LEAD)).any():
        raise InputError(
            f"a target before its issue, or over {MAX_LEAD} months after it "
            f"({_cases(rows, impossible)}); check the years"
        )
    along = rows[labels].assign(target=lead).rename(columns={"target": "lead"})
    axes = {dim: pd.factorize(along[dim], sort=True) for dim in along.columns}
    shape = [len(values) for _, values in axes.values()]
    if math.prod(shape) * len(columns) > MAX_VALUES:
        raise InputError(f"{' by '.join(axes)} exceeds the limit of {MAX_VALUES:,} values")
    grid = np.full((len(columns), *shape), np.nan)
    cells = np.ravel_multi_index([codes for codes, _ in axes.values()], shape)
    if np.bincount(cells).max() > 1:
        _check_repeats(rows, labels)
    grid.reshape(len(columns), -1)[:, cells] = rows[columns].to_numpy(np.float64).T
    coords = {dim: np.array(values.tolist()) for dim, (_, values) in axes.items()}
    data = xr.Dataset({name: (list(axes), grid[k]) for k, name in enumerate(columns)}, coords)
    for name, dim in _REMARKS.items():
        if name in rows:
            said = rows.groupby(dim, observed=True)[name]
            if (said.nunique() > 1).any():
                raise InputError(f"one {dim} has several values of {name}; use a file for each")
            data = data.assign_coords({name: (dim, np.array(said.first().tolist(), str))})
    return data.assign_coords(issue=months.stamps(coords["issue"]))


def _check_repeats(rows: pd.DataFrame, labels: list[str]) -> None:
    if (repeated := rows.duplicated()).any():
        note(f"{repeated.sum()} rows are given twice and count once: {_cases(rows, repeated)}.")
        rows = rows[~repeated]
    if (clash := rows.duplicated(labels)).any():
        raise InputError(
            f"two different forecasts for {_cases(rows, clash)}; keep one, choose rows with "
            "`where=`, or tell them apart with a model or member column"
        )


def _cases(rows: pd.DataFrame, which: "np.ndarray | pd.Series[bool]", most: int = 3) -> str:
    chosen = rows[np.asarray(which)]
    named = [
        f"issue {months.label(issue)} target {months.label(target)}"
        for issue, target in chosen[["issue", "target"]].head(most).to_numpy()
    ]
    return ", ".join(named) + (" and others" if len(chosen) > most > 1 else "")
