"""Everything that the page needs, put inside it: its data, scripts, styles and chart library."""

import gzip
import hashlib
import json
from base64 import b64encode
from dataclasses import is_dataclass
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ensokit.core.text import inert, printable, with_month_labels
from ensokit.report.parts import Panel

# In the order in which they are joined into one script.
SCRIPTS = (
    "age", "address", "unpack", "tables", "download", "axes", "traces", "readout", "chart", "map",
    "panel", "main",
)  # fmt: skip
STYLES = "page", "headline", "parts", "print"
_LIBRARY = "plotly/package_data/plotly.min.js"  # read without importing the package
_DIGITS = 6


def assets() -> dict[str, str]:
    """The page's ``style``, ``script`` and packed ``library``, and a ``policy`` to run no other."""
    folder = files("ensokit.report")
    script = "\n".join((folder / f"scripts/{name}.js").read_text("utf-8") for name in SCRIPTS)
    style = "\n".join((folder / f"styles/{name}.css").read_text("utf-8") for name in STYLES)
    library = Path(str(distribution("plotly").locate_file(_LIBRARY))).read_bytes()
    allowed = f"{_fingerprint(script.encode())} {_fingerprint(library)}"
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src {allowed}"
    return {"style": style, "script": script, "library": _packed(library), "policy": policy}


def packed_panel(panel: Panel) -> str:
    """A panel as compressed JSON."""
    return _packed(json.dumps(panel, default=_plain, separators=(",", ":")).encode())


def _packed(content: bytes) -> str:
    return b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()


def _fingerprint(script: bytes) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(script).digest()).decode()}'"


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return {"encoded": [_column(str(name), column) for name, column in value.items()]}
    if is_dataclass(value):
        # The scripts would reorder an object's keys if they looked like numbers.
        fields = vars(value)
        ordered = {
            name: list(fields[name].items()) for name in fields.keys() & {"marks", "columns"}
        }
        return {"type": type(value).__name__, **fields, **ordered}
    return value.item()


def _column(name: str, column: "pd.Series[Any]") -> dict[str, Any]:
    """Each distinct value once, as it is shown and as it is saved, and a code for each row."""
    if column.dtype.kind == "f":
        column = _rounded(column)
    codes, distinct = pd.factorize(column)
    values = with_month_labels(pd.DataFrame({name: distinct}))[name].tolist()
    encoded = {"name": name, "codes": codes.tolist(), "is_month": column.dtype.kind == "M"}
    if column.dtype.kind != "O":
        return encoded | {"values": values}
    values = [printable(value) if isinstance(value, str) else value for value in values]
    return encoded | {"values": values, "saved": list(map(inert, values))}


def _rounded(column: "pd.Series[float]") -> "pd.Series[float]":
    """Finite values to a millionth of the typical one, and of 1 at most."""
    column = column.astype(np.float64).where(np.isfinite(column))
    typical = column[column != 0].abs().quantile(0.9)
    leading_zeros = int(-np.log10(typical)) if typical < 1 else 0
    return column.round(_DIGITS + leading_zeros)
