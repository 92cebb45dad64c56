"""Figures from results. Each function takes Matplotlib axes, or makes them, and returns them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
