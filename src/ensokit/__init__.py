"""How ENSO evolves, what comes next, how far to trust it, and what it means for you."""

import copyreg
import importlib
import sys

import lazy_loader

# The API is listed in __init__.pyi and imported on first use, so commands start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# So that the package ``outlook`` does not hide the function, lazy_loader gives this module a class
# of its own. Dask and joblib must still be able to pickle a function that refers to ``ek``.
copyreg.pickle(
    type(sys.modules[__name__]), lambda module: (importlib.import_module, (module.__name__,))
)
