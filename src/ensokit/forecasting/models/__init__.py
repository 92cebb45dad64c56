"""The built-in models by name."""

from ensokit.core.errors import InputError
from ensokit.forecasting.models.baselines import Climatology, PeriodicAR, Persistence
from ensokit.forecasting.models.consolidated import Consolidated
from ensokit.forecasting.models.multivariate import Multivariate
from ensokit.forecasting.models.plume import Plume
from ensokit.forecasting.protocol import Model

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
    if name.lower() not in MODELS:
        raise InputError(f"there is no model called {name}; choose one of {', '.join(MODELS)}")
    return MODELS[name.lower()]
