"""IRI's plume in fixed width: nine seasons in hundredths of a degree, a type and a name."""

import re

import pandas as pd
import xarray as xr

from ensokit.core import months
from ensokit.core.errors import InputError, note
from ensokit.data.readers import iri_archive
from ensokit.data.readers.dates import parse_month

_MODEL = re.compile(r"(.{36})  ([DSC])[ xe](.{1,17})")
# Until 2003 the issue is named beside a block's first model; since then, above the block.
_ISSUE = re.compile(r"(?:Forecast issued|\sfrm) +([A-Za-z]+ +\d{4})")
_TYPES = {"D": "dynamical", "S": "statistical", "C": "consolidation"}


def is_fixed_width_plume(text: str) -> bool:
    return "First/Last" in text[:500] and bool(_ISSUE.search(text[:1000]))


def read_fixed_width_plume(text: str) -> xr.Dataset:
    """The plume. If an issue heads two blocks, the later one, which adds late models, is kept."""
    blocks: dict[int, list[tuple[int, int, str, str, float]]] = {}
    repeated, garbled, issue = [], [], None
    for number, line in enumerate(text.splitlines(), 1):
        if heading := _ISSUE.search(line):
            issue = parse_month(heading[1])
            repeated += [issue] * (issue in blocks)
            blocks[issue] = []
        if (found := _MODEL.match(line)) and issue is not None:
            name = re.sub(r"\s{3,}.*", "", found[3].strip())
            for lead in range(1, 10):
                field = found[1][4 * lead - 4 : 4 * lead]
                if re.fullmatch(r" *-?\d+", field):
                    row = issue, issue + lead, name, _TYPES[found[2]], int(field) / 100
                    blocks[issue].append(row)
                else:
                    garbled.append(str(number))
        elif re.match(r"[ \d-]{12}", line) and line.strip():
            garbled += [str(number)] * bool(re.search(r"\d", line[:12]))
    rows = [row for block in blocks.values() for row in block]
    if not rows:
        raise InputError("no model's values are in their columns; use IRI's file unedited")
    if repeated:
        note(f"Two blocks are headed {months.describe(repeated)}; the later of each was kept.")
    if garbled:
        note(
            f"Garbled values were left out, in line {', '.join(list(dict.fromkeys(garbled))[:9])}."
        )
    columns = ["issue", "target", "model", "model_type", "mean"]
    return iri_archive.plume(pd.DataFrame(rows, columns=columns))
