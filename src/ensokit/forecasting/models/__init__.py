"""The built-in models by name, and the stored data that each asks for."""

from ensokit.core import months
from ensokit.core.errors import InputError
from ensokit.forecasting.models.baselines import Climatology, PeriodicAR, Persistence
from ensokit.forecasting.models.consolidated import Consolidated
from ensokit.forecasting.models.multivariate import Multivariate
from ensokit.forecasting.models.plume import Plume
from ensokit.forecasting.protocol import Model, Past

MODELS: dict[str, Model] = {
    "climatology": Climatology(),
    "persistence": Persistence(),
    "ar1": PeriodicAR(order=1),
    "ar2": PeriodicAR(order=2),
    "multivariate": Multivariate(),
    "plume": Plume(),
    "consolidated": Consolidated(),
}
BEST_FIRST = ("consolidated", "multivariate")


def named(name: str) -> Model:
    """The built-in model of that name."""
    if name not in MODELS:
        raise InputError(f"there is no model called {name}; choose one of {', '.join(MODELS)}")
    return MODELS[name]


def needs(model: Model) -> tuple[str, ...]:
    """The inputs without which a model has no forecast."""
    return tuple(getattr(model, "needs", ()))


def uses(model: Model) -> tuple[str, ...]:
    """Every input that a model reads."""
    return *needs(model), *getattr(model, "uses", ())


def has_inputs(model: Model, past: Past) -> bool:
    """Whether each forecast that the model needs was issued in the month of ``past``."""
    issued = [past.inputs[name]["issue"].values for name in needs(model) if name in past.inputs]
    return all(past.issue in months.ordinals(dates) for dates in issued)
