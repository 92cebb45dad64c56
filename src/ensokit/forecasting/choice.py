"""A model from its name, from the place of its code, or from any object that can be one."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec, spec_from_file_location
from inspect import Parameter, signature
from pathlib import Path
from types import ModuleType
from typing import TypeAlias, cast

from ensokit.core.errors import InputError, reading
from ensokit.forecasting import models
from ensokit.forecasting.models.consolidated import Consolidated
from ensokit.forecasting.protocol import Model
from ensokit.forecasting.regression import Regression, Regressor

ModelLike: TypeAlias = str | Model | Regressor | type

_CODE = re.compile(r"(?P<module>.+\.py|[\w.]+):(?P<object>[^\W\d]\w*)")


def object_name(spec: str) -> str | None:
    """The name of the object in a spec of code; None for any other spec."""
    found = _CODE.fullmatch(spec)
    return found["object"] if found and not Path(spec).is_file() else None


def run_again(spec: str) -> Model:
    """The user's model from a new run of its code."""
    place, _, name = spec.rpartition(":")
    module = _module(place)
    if not place.endswith(".py"):  # an import runs a module only once
        module = _run(module.__spec__)
    return as_model(getattr(module, name))


def as_model(given: ModelLike) -> Model:
    """A `Model` from one, from a regressor, or from a class of either that takes no arguments.

    Text is the name of a built-in model, or ``module:object`` or ``file.py:object``, which is run.
    """
    if isinstance(given, str):
        return _from_code(given) if object_name(given) else models.named(given)
    model = given() if isinstance(given, type) else given
    if isinstance(model, Regressor) and _takes_outcomes(model):
        return Regression(model)
    if not callable(getattr(model, "fit", None)):
        kind = "module" if isinstance(model, ModuleType) else type(model).__name__
        raise InputError(
            f"a {kind} is no model; give an object with fit(past), as in ek.Model, "
            "or a regressor with fit(x, y) and predict(x)"
        )
    return cast(Model, model)


def model_name(given: ModelLike) -> str:
    """What a result calls a model: by its name, its built-in name, or else its class."""
    if isinstance(given, str):
        return given if object_name(given) else given.lower()
    kind = given if isinstance(given, type) else type(given)
    given = Consolidated() if kind is Consolidated else given  # whatever its sources
    names = (name for name, one in models.MODELS.items() if type(one) is kind and one == given)
    return next(names, kind.__name__)


def is_built_in(model: Model) -> bool:
    """Whether a model is all ensokit's own code."""
    return type(model) in map(type, models.MODELS.values())


def _from_code(spec: str) -> Model:
    place, _, name = spec.rpartition(":")
    with running(spec):
        module = _module(place)
        if not hasattr(module, name):
            raise InputError(f"it defines no {name}; name the model after the colon")
        return as_model(getattr(module, name))


def _takes_outcomes(regressor: Regressor) -> bool:
    """Whether this is ``fit(x, y)``: a `Model` may have a method ``predict`` too."""
    _, *others = signature(regressor.fit).parameters.values()
    return bool(others) and (others[0].name.lower() == "y" or others[0].default is Parameter.empty)


@contextmanager
def running(name: str) -> Iterator[None]:
    """Report a failure of a model's code as one message, with the line that raised it."""
    with reading(name):
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            file = Path(last.filename)
            where = f" ({file.name}, line {last.lineno})" if file.suffix == ".py" else ""
            raise InputError(f"{type(error).__name__}: {error}{where}") from error


def _module(name: str) -> ModuleType:
    """A module of the working folder or of any package, or a file, which may import others."""
    file = Path(name).resolve()
    is_file = name.endswith(".py")
    folder = str(file.parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    if not is_file:
        return import_module(name)
    if not file.is_file():
        raise InputError("there is no such file")
    return _run(spec_from_file_location(f"entrant_{file.stem}", file))


def _run(spec: ModuleSpec | None) -> ModuleType:
    """A new module from its code. One of that name that is already imported is left alone."""
    if not (spec and spec.loader):
        raise InputError("its code cannot be found; name its file, as file.py:object")
    module = module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return module
