"""The data at hand, with their versions and credit."""

from typing import Any

from ensokit.data.store.listing import datasets
from ensokit.report.materials import Materials


def content(materials: Materials) -> dict[str, Any]:
    return {"datasets": datasets().to_dict("records"), "own": materials.own_files}
