"""Cases in groups, summed by issue year, and the tidy tables made from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ensokit.core import months
from ensokit.core.arrays import Bools, Floats, Ints
from ensokit.core.errors import InputError
from ensokit.core.leads import Leads, lead_groups

By = str | Sequence[str]


@dataclass(frozen=True)
class Groups:
    """Groups of the cases of a matched Dataset, one for each row of ``labels``.

    ``cases`` are flat positions on ``(issue, lead)``, ordered by group and then by year. A case
    may be in several groups. Runs of one group and year begin at ``starts``.
    """

    data: xr.Dataset
    labels: pd.DataFrame
    cases: Ints
    starts: Ints
    group: Ints
    year: Ints

    @property
    def scored(self) -> Bools:
        return self.data.variables["scored"].values

    def sums(self, values: ArrayLike) -> Floats:
        """Sums ``(year, forecast, ..., group)`` of values ``(forecast, ..., issue, lead)``.

        Each group counts its years from its own first. NaN in a scored case makes the sum NaN.
        """
        kept = self._flat(np.where(self.scored, values, 0.0))
        runs = np.add.reduceat(kept.take(self.cases, -1), self.starts, axis=-1)
        runs = runs.reshape(-1, *self.scored.shape[:-2], self.starts.size)
        sums = np.zeros((self.year.max() + 1, *runs.shape[:-1], len(self.labels)))
        sums[self.year, ..., self.group] = np.moveaxis(runs, -1, 0)
        return sums

    def binned_sums(self, values: ArrayLike, position: Floats, bins: int) -> Floats:
        """`sums` with a last axis for each case's bin; a case whose bin is NaN is in none."""
        inside = ~np.isnan(position)
        weights = self._flat(np.where(inside, values, 0.0)).take(self.cases, -1)
        which = self._flat(np.where(inside, position, 0).astype(np.int64)).take(self.cases, -1)
        shape = (self.year.max() + 1, *which.shape[:-1], len(self.labels), bins)
        lengths = np.diff(self.starts, append=self.cases.size)
        rows = np.arange(which[..., 0].size).reshape(*which.shape[:-1], 1)
        year, group = self.year.repeat(lengths), self.group.repeat(lengths)
        cell = (year * rows.size + rows) * len(self.labels) + group
        sums = np.bincount((cell * bins + which).ravel(), weights.ravel(), int(np.prod(shape)))
        return sums.astype(np.float64).reshape(shape)

    def counts(self, forecasts: int) -> Floats:
        """The number of cases, laid out as `sums` are."""
        counts = self.sums(1.0)
        return np.broadcast_to(counts, (len(counts), forecasts, *counts.shape[2:]))

    def each(self, values: Floats) -> Iterator[Floats]:
        """Each group's values ``(forecast, ..., case)``."""
        flat, edges = self._flat(values), self.starts[np.flatnonzero(np.diff(self.group)) + 1]
        return (flat.take(cases, -1) for cases in np.split(self.cases, edges))

    def table(
        self,
        columns: Mapping[str, ArrayLike],
        *,
        pairs: Sequence[tuple[str, str]] = (),
        last: Mapping[str, ArrayLike] = {},
    ) -> pd.DataFrame:
        """Arrays ``(forecast or pair, ..., group[, last])`` as rows, without those with ``n`` 0."""
        first: dict[str, Any] = {"forecast": self.data["forecast"].values}
        if pairs:
            first["forecast"], first["against"] = zip(*pairs, strict=True)
        extra = [{str(d): self.data.get_index(d)} for d in self.data["scored"].dims[:-2]]
        groups = {str(name): column for name, column in self.labels.items()}
        axes: list[Mapping[str, Any]] = [first, *extra, groups, *([last] if last else [])]
        shape = np.broadcast_shapes(*(np.shape(column) for column in columns.values()))
        rows = np.nonzero(np.broadcast_to(columns["n"], shape))
        table = {
            name: np.asarray(labels)[positions]
            for axis, positions in zip(axes, rows, strict=True)
            for name, labels in axis.items()
        }
        table |= {name: np.broadcast_to(column, shape)[rows] for name, column in columns.items()}
        frame = pd.DataFrame(table | {"n": table["n"].astype(np.int64)})
        frame.attrs = dict(self.data.attrs)  # so that a figure can say what was scored
        return frame

    @staticmethod
    def _flat(values: Floats) -> Floats:
        return values.reshape(*values.shape[:-2], -1)


def in_use(scored: Bools) -> Bools:
    """Which ``(issue, lead)`` are scored for any model."""
    return np.asarray(scored.reshape(-1, *scored.shape[-2:]).any(0))


def extent(data: xr.Dataset) -> tuple[Ints, Ints]:
    """The issues and the leads at which any case is scored."""
    used = in_use(data["scored"].values)
    return months.ordinals(data["issue"].values)[used.any(1)], data["lead"].values[used.any(0)]


def group(
    data: xr.Dataset, by: By = (), leads: Leads | None = None, split: str | None = None
) -> Groups:
    """Group matched cases by the keys ``by``, lead groups and the periods around ``split``."""
    used = in_use(data.variables["scored"].values)
    cases = np.flatnonzero(used)
    row, column = np.nonzero(used)
    issue, lead = months.ordinals(data["issue"].values)[row], data["lead"].values[column]
    keys: dict[str, tuple[Ints, NDArray[Any]]] = {}
    if leads is not None:
        ranges = {**lead_groups(leads), "all": range(lead.min(), lead.max() + 1)}
        code, which = np.nonzero([(lead >= r.start) & (lead < r.stop) for r in ranges.values()])
        cases, issue, lead = cases[which], issue[which], lead[which]
        keys["leads"] = code, np.array(list(ranges))
    if split is not None:
        keys = {"period": _periods(issue, months.ordinal(split)), **keys}
    for name in [by] if isinstance(by, str) else by:
        if name not in data["scored"].dims[:-2]:  # models always have rows of their own
            keys[name] = _key(name, issue, lead)
    return _grouped(data, cases, issue, keys)


def _grouped(
    data: xr.Dataset, cases: Ints, issue: Ints, keys: Mapping[str, tuple[Ints, NDArray[Any]]]
) -> Groups:
    """A group for each combination of the keys, which give each case's code and the labels."""
    sizes = [len(labels) for _, labels in keys.values()]
    codes = [code for code, _ in keys.values()]
    joint = np.ravel_multi_index(codes, sizes) if keys else np.zeros_like(issue)
    order = np.lexsort((issue, joint))
    joint, year = joint[order], months.year(issue[order])
    starts = np.flatnonzero(np.r_[True, (np.diff(joint) != 0) | (np.diff(year) != 0)])
    _, first, which = np.unique(joint[starts], return_index=True, return_inverse=True)
    example = order[starts[first]]
    labels = {name: names[code[example]] for name, (code, names) in keys.items()}
    table = pd.DataFrame(labels, index=range(first.size))
    return Groups(data, table, cases[order], starts, which, np.arange(starts.size) - first[which])


def _periods(issue: Ints, split: int) -> tuple[Ints, NDArray[Any]]:
    if not issue.min() < split <= issue.max():
        raise InputError(
            f"{months.label(split)} does not split the issues, {months.describe(issue)}; "
            "choose a month inside them"
        )
    when = months.label(split)
    return (issue >= split).astype(np.int64), np.array([f"before {when}", f"from {when}"])


def _key(name: str, issue: Ints, lead: Ints) -> tuple[Ints, NDArray[Any]]:
    if name == "season":
        return (issue + lead) % 12, np.array(months.SEASONS)
    values = {
        "lead": lead,
        "year": months.year(issue),
        "start_month": months.calendar_month(issue),
        "target_month": months.calendar_month(issue + lead),
    }
    if name not in values:
        raise InputError(f"cases cannot be grouped by {name!r}; use {', '.join(values)} or season")
    labels, code = np.unique(values[name], return_inverse=True)
    return code, labels
