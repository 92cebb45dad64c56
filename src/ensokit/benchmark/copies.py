"""A copy of a model in which the data that it holds have another future, other values or dates."""

import io
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack
from copy import deepcopy
from enum import EnumType
from functools import partial
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ensokit.core import months
from ensokit.core.arrays import Floats
from ensokit.core.watching import is_installed
from ensokit.forecasting.observations import LEAST_YEARS
from ensokit.forecasting.protocol import Model, public_at

# Returns another object in place of the one given, or that very one.
Change = Callable[[Any], Any]

YEARS_EARLIER = 20  # a whole number of leap cycles, and of CPC's five-year base periods
LIKENESS = 0.95  # the correlation at which a plain array is taken for a copy of the index
MOST_COLUMNS = 100
_CLASS_LAYOUT = "__module__", "__slots__", "__orig_bases__"
_COMPILED_READERS = {
    "netCDF4", "h5py", "pyarrow", "polars", "duckdb", "rasterio",
    "open_dataset", "open_dataarray", "open_mfdataset", "load_dataset", "load_dataarray",
}  # fmt: skip


def snapshot(model: Model) -> Model:
    """The model as it is now, whatever its fits go on to store; itself if it cannot be copied."""
    try:
        return changed_copy(model, lambda value: value)
    except Exception:  # the check will say why
        return model


def changed_copy(model: Model, change: Change) -> Model:
    """A deep copy with ``change`` made to its attributes, closures and the globals that it uses.

    It takes in the user's own functions and classes, so the originals stay as they are.
    """
    substitutes: dict[int, Any] = {}
    originals = []  # kept, so that no other object takes their id

    class Writer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> int | None:
            if id(value) not in substitutes:
                other = change(value)
                if other is value and not isinstance(value, EnumType):
                    return None
                originals.append(value)
                substitutes[id(value)] = other
            return id(value)

        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, type) and _is_users_class(value):
                return _new_class(value)
            return super().reducer_override(value)

    class Reader(pickle.Unpickler):
        def persistent_load(self, key: int) -> Any:
            return substitutes[key]

    file = io.BytesIO()
    with ExitStack() as stack:
        for module in set(filter(_is_users_own, list(sys.modules.values()))):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        Writer(file).dump(model)
    copy: Model = Reader(io.BytesIO(file.getvalue())).load()
    return copy


def compiled_readers(model: Model) -> list[str]:
    """The libraries in a model's code that open files where Python cannot see it."""
    names: set[str] = set()

    def collect(value: Any) -> Any:
        if isinstance(value, CodeType):
            names.update(value.co_names)
        elif isinstance(value, ModuleType):
            names.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            names.update([str(value.__module__), value.__name__])
        return value

    changed_copy(model, collect)
    return sorted({name.partition(".")[0] for name in names} & _COMPILED_READERS)


def _new_class(kind: type) -> tuple[Any, ...]:
    """How to pickle a class so that it comes back as another: cloudpickle would give this one."""
    members = {
        name: member
        for name, member in vars(kind).items()
        if not isinstance(member, GetSetDescriptorType | MemberDescriptorType)
        and not name.startswith("_abc")
    }
    layout = {name: members.pop(name) for name in _CLASS_LAYOUT if name in members}
    return type(kind), (kind.__name__, kind.__bases__, layout), members, None, None, _set_members


def _set_members(kind: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(kind, name, member)


def _is_users_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    is_local = "<locals>" in kind.__qualname__ or kind.__module__ == "__main__"
    return is_local or module is None or _is_users_own(module)


def _is_users_own(module: ModuleType) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    if not file or module.__name__.partition(".")[0] == "ensokit":
        return False
    return not is_installed(file) and sys.modules.get(module.__name__) is module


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
    if _is_many_numbers(value) and isinstance(value, list):
        return _plain_changed(np.array(value, float), index).tolist()
    if _is_many_numbers(value) and value.ndim <= 2:
        return _plain_changed(value, index)

    return value


def with_other_values(value: Any) -> Any:
    """Labelled data or many numbers changed throughout, or an estimator without its fit."""
    if isinstance(value, xr.Dataset):
        return value.assign({name: with_other_values(part) for name, part in value.items()})
    if isinstance(value, pd.DataFrame):
        return value.apply(with_other_values)
    if isinstance(value, xr.DataArray | pd.Series):
        return _other(value) if value.dtype.kind == "f" else value
    if _is_many_numbers(value):
        return _other(value) if isinstance(value, np.ndarray) else list(map(_other, value))

    is_estimator = hasattr(type(value), "get_params")
    # scikit-learn ends the names of what it has learnt with an underscore.
    learnt = [name for name in vars(value) if name.endswith("_")] if is_estimator else []
    if not learnt:
        return value
    unfitted = deepcopy(value)
    for name in learnt:
        delattr(unfitted, name)
    return unfitted


def _is_many_numbers(value: Any) -> bool:
    """Whether a plain array or list is large enough to be a record, or what was learnt from one."""
    if type(value) is list:
        return len(value) > 12 * LEAST_YEARS and isinstance(value[0], float)
    return type(value) is np.ndarray and value.dtype.kind == "f" and value.size > 12 * LEAST_YEARS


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
