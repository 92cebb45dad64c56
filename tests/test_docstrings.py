"""Every public name explains itself, and every example in a docstring runs."""

import doctest
import importlib
import inspect
import pkgutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ensokit as ek

MODULES = [module.name for module in pkgutil.walk_packages(ek.__path__, "ensokit.")]
WITH_EXAMPLES = [
    module for module in map(importlib.import_module, MODULES) if ">>>" in inspect.getsource(module)
]
PUBLIC = {name: getattr(package, name) for package in (ek, ek.plot) for name in package.__all__}
CALLABLE = [name for name, value in PUBLIC.items() if callable(value)]


@pytest.mark.parametrize("module", WITH_EXAMPLES, ids=lambda module: module.__name__)
def test_examples_run(module, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(
        module,
        extraglobs={"ek": ek, "np": np, "pd": pd, "xr": xr},
        optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE,
    )
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("name", CALLABLE)
def test_a_public_name_has_an_example_and_explains_its_parameters(name):
    value = PUBLIC[name]
    text = inspect.getdoc(value)
    assert ">>>" in text
    if inspect.isfunction(value):
        explained = text.partition("Parameters\n")[2].partition("Examples\n")[0]
        assert [p for p in inspect.signature(value).parameters if p not in explained] == []


def test_no_module_hides_a_public_function_of_its_name():
    assert [name for name, value in PUBLIC.items() if inspect.ismodule(value)] == ["plot"]
    assert inspect.isfunction(ek.outlook)
