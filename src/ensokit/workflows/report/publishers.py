"""Who publishes the data at hand, and where."""

from typing import NamedTuple
from urllib.parse import urljoin

from ensokit.core import months
from ensokit.store.listing import datasets
from ensokit.store.source import Source
from ensokit.store.sources import SOURCES


class Publisher(NamedTuple):
    """An agency's credit, and the address of each of its products; it is empty if none is known."""

    credit: str
    products: dict[str, str]


def publishers() -> list[Publisher]:
    """The publishers of every data set at hand."""
    found: dict[str, dict[str, str]] = {}
    for name in datasets()["name"]:
        source = SOURCES[name]
        found.setdefault(source.credit, {})[source.title] = _address(source)
    return [Publisher(*entry) for entry in found.items()]


def _address(source: Source) -> str:
    """The product's own page or file, or else the site of its archive."""
    sites = [urljoin(archive.addresses(months.today())[0], "/") for archive in source.archives]
    return next(iter([*source.urls, *sites]), "")
