"""What is known of a data set before any of its files is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Literal

import xarray as xr

from ensokit.core.description import Description
from ensokit.io.read import read_indices


@dataclass(frozen=True)
class Archive:
    """Forecasts with a page for each issue, from ``first`` to the present.

    ``addresses`` gives the places where an issue may be, the likeliest first.
    """

    title: str
    addresses: Callable[[int], list[str]]
    first: str


@dataclass(frozen=True)
class Landmarks:
    """Published values of ``series`` by version, since the agencies reuse names and headings.

    With ``smoothed``, they are the values of its three-month mean.
    """

    series: str
    versions: Mapping[str, Mapping[str, float]]
    smoothed: bool = False


@dataclass(frozen=True)
class Source:
    """A data set.

    Attributes
    ----------
    holds
        What its series are, by name, the main one first. A collection has no main one.
    urls
        Files that the agency replaces in place.
    delay
        Until a value is public, from the end of its month or week; for a forecast, from the start
        of its issue month. These are usual times, rounded up. None if nobody keeps it current.
    heading
        A pattern that shows a file to be this data set's; see `recognise.signature`.
    markup
        Kinds of page or chart that may hold it, whose titles the parser reads for itself.
    likeness
        A pattern that only suggests this data set, so that the user must declare it.
    large
        Whether it is downloaded only when asked for.
    outcome
        Whether ``impacts`` takes it.
    predictor
        Whether the statistical model is given its main series.
    subject
        What sentences call that predictor, if not by the title. Several may share one.
    indicator
        The label under which the outlook's state shows its main series, or a label for each.
    meaning
        A sentence that explains the indicator to a general reader.
    reading
        Whether it can estimate recent months of a Niño index whose own record lacks them.
    stands_in
        Of a collection, the column that can take the place of another data set's series.
    """

    name: str
    title: str
    credit: str
    holds: Mapping[str, Description] = field(default_factory=dict)
    kind: Literal["series", "weekly", "forecast", "ensemble", "grid"] = "series"
    parse: Callable[[Path], xr.Dataset] = read_indices
    urls: tuple[str, ...] = ()
    archives: tuple[Archive, ...] = ()
    delay: timedelta | None = None
    heading: str | None = None
    markup: tuple[str, ...] = ()
    likeness: str | None = None
    version: str | Landmarks = ""
    large: bool = False
    outcome: bool = False
    predictor: bool = False
    subject: str = ""
    indicator: str | Mapping[str, str] = ""
    meaning: str = ""
    reading: bool = False
    stands_in: Mapping[str, str] = field(default_factory=dict)

    @property
    def indicators(self) -> Mapping[str, str]:
        """The label of each series that is an indicator."""
        if isinstance(self.indicator, str):
            return {next(iter(self.holds)): self.indicator} if self.indicator else {}
        return self.indicator

    @property
    def variable(self) -> str | None:
        """The series that loading it gives, if not all of them."""
        return next(iter(self.holds), None) if self.kind == "series" else None
