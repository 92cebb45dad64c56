"""A copy of a model in which the data that it holds have another future, other values or dates."""

import io
import pickle
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any
from unittest.mock import patch

import cloudpickle
import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.forecasting.observations import LEAST_YEARS
from ensokit.forecasting.protocol import Model, public_at

# Returns another object in place of the one given, or that very one.
Change = Callable[[Any], Any]

READERS = ("load", "read", "read_series", "read_indices", "read_weekly", "open_grid")
YEARS_EARLIER = 20  # a whole number of leap cycles, and of CPC's five-year base periods
LIKENESS = 0.95  # the correlation at which a plain array is taken for a copy of the index
MOST_COLUMNS = 100


@contextmanager
def changed_copy(model: Model, change: Change) -> Iterator[Model]:
    """The model with ``change`` made to its attributes, its closures and the globals that it uses.

    Inside the block, ensokit's readers make the same change to what they return.
    """
    readers = _readers()
    changed: dict[str, Any] = {name: _changing(read, change) for name, read in readers.items()}

    def substitute(value: Any) -> Any:
        name = next((name for name, read in readers.items() if value is read), None)
        return changed[name] if name else change(value)

    copy = _copied(model, substitute)
    with changed_readers(change):
        yield copy


@contextmanager
def changed_readers(change: Change) -> Iterator[None]:
    """Inside the block, ensokit's readers make ``change`` to what they return."""
    changed: dict[str, Any] = {name: _changing(read, change) for name, read in _readers().items()}
    with patch.multiple("ensokit", **changed):
        yield


def snapshot(model: Model) -> Model:
    """The model as it is now, whatever its fits go on to store; itself if it cannot be copied."""
    try:
        return _copied(model, lambda value: value)
    except Exception:  # the check will say why
        return model


def _readers() -> dict[str, Any]:
    return {name: resolve_name(f"ensokit:{name}") for name in READERS}


def _changing(read: Callable[..., Any], change: Change) -> Callable[..., Any]:
    return lambda *arguments, **options: change(read(*arguments, **options))


def _copied(model: Model, substitute: Change) -> Model:
    """A deep copy that takes in the user's own functions and classes, and what they refer to."""
    substitutes: dict[int, Any] = {}
    originals = []  # kept, so that no other object takes their id

    class Writer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> int | None:
            if id(value) not in substitutes:
                other = substitute(value)
                if other is value:
                    return None
                originals.append(value)
                substitutes[id(value)] = other
            return id(value)

    class Reader(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return substitutes[key]

    file = io.BytesIO()
    with ExitStack() as stack:
        for module in set(filter(_is_users_own, list(sys.modules.values()))):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        Writer(file).dump(model)
    # Left to itself, cloudpickle would put the changed methods into the user's own classes.
    with patch("cloudpickle.cloudpickle._lookup_class_or_track", lambda _, new_class: new_class):
        copy: Model = Reader(io.BytesIO(file.getvalue())).load()
    return copy


def _is_users_own(module: ModuleType) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    if not file or module.__name__.partition(".")[0] == "ensokit":
        return False
    is_installed = "-packages" in file or Path(file).is_relative_to(sysconfig.get_path("stdlib"))
    return not is_installed and sys.modules.get(module.__name__) is module


def redated(data: xr.Dataset | xr.DataArray) -> xr.Dataset | xr.DataArray:
    """The same numbers, `YEARS_EARLIER`."""
    earlier: dict[str, Any] = {
        dim: months.stamps(months.ordinals(data[dim].values) - 12 * YEARS_EARLIER)
        for dim in {"time", "issue"} & set(map(str, data.dims))
    }
    if "week" in data.dims:
        earlier["week"] = data["week"].values - np.timedelta64(int(365.25 * YEARS_EARLIER), "D")
    return data.assign_coords(earlier)


def with_other_future(value: Any, *, issue: int, index: Floats) -> Any:
    """Dated data, or a plain copy of the ``index``, changed from the issue on; else the value."""
    changed = partial(with_other_future, issue=issue, index=index)
    if isinstance(value, xr.Dataset) and _has_dates(value):
        return value.assign({name: changed(part) for name, part in value.items()})
    if isinstance(value, xr.DataArray) and _has_dates(value) and value.dtype.kind == "f":
        dim, is_public = next(iter(public_at(issue, value).items()))
        return value.where(xr.Variable(dim, is_public), _other(value))
    if isinstance(value, pd.DataFrame) and _is_dated(value.index):
        return value.apply(changed)
    if isinstance(value, pd.Series) and _is_dated(value.index) and value.dtype.kind == "f":
        return value.where(months.ordinals(value.index) < issue, _other(value))
    if type(value) is np.ndarray and value.dtype.kind == "f" and value.ndim in (1, 2):
        return _plain_changed(value, index)
    if type(value) is list and len(value) > 12 * LEAST_YEARS and isinstance(value[0], float):
        return _plain_changed(np.array(value, float), index).tolist()
    return value


def with_other_values(value: Any) -> Any:
    """Labelled data changed throughout, or an estimator without its fit; else the value."""
    if isinstance(value, xr.Dataset):
        return value.assign({name: with_other_values(part) for name, part in value.items()})
    if isinstance(value, pd.DataFrame):
        return value.apply(with_other_values)
    if isinstance(value, xr.DataArray | pd.Series):
        return _other(value) if value.dtype.kind == "f" else value
    is_estimator = hasattr(type(value), "get_params")
    # scikit-learn ends the names of what it has learnt with an underscore.
    learnt = [name for name in vars(value) if name.endswith("_")] if is_estimator else []
    if not learnt:
        return value
    unfitted = deepcopy(value)
    for name in learnt:
        delattr(unfitted, name)
    return unfitted


def _has_dates(data: xr.Dataset | xr.DataArray) -> bool:
    return any(_is_dated(data.indexes.get(dim)) for dim in ("time", "week", "issue"))


def _is_dated(labels: object) -> bool:
    return isinstance(labels, pd.DatetimeIndex | pd.PeriodIndex | xr.CFTimeIndex)


def _other(values: Any) -> Any:
    """Values that differ in level and in spread, yet are still of a possible size."""
    return values * 0.99 + 1.0


def _plain_changed(array: Floats, index: Floats) -> Floats:
    """The array changed after the last ten years of the ``index``, in each column that has them."""
    recent = index[-12 * LEAST_YEARS :]
    if max(array.shape) <= recent.size or array.size > MOST_COLUMNS * max(array.shape):
        return array
    changed = array.copy()
    for column in np.atleast_2d(changed if changed.shape[-1] == max(array.shape) else changed.T):
        # Changes over twelve months are alike in full values, anomalies and seasons.
        wanted = np.nan_to_num(recent[12:] - recent[:-12])
        windows = sliding_window_view(np.nan_to_num(column[12:] - column[:-12]), wanted.size)
        size = np.linalg.norm(windows, axis=1) * np.linalg.norm(wanted)
        likeness = windows @ wanted / np.maximum(size, 1e-12)
        if likeness.max() > LIKENESS:
            future = slice(likeness.argmax() + recent.size, None)
            column[future] = _other(column[future])
    return array if np.array_equal(changed, array, equal_nan=True) else changed
