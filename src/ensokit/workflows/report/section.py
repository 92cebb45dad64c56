"""What every section of the report keeps beside its results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import ParamSpec, TypeVar

from ensokit.core.errors import InputError, collect_notes


@dataclass(kw_only=True)
class Section:
    """The notes on a section's results, and the parts that its data did not allow."""

    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @contextmanager
    def optional(self, title: str, command: str) -> Iterator[None]:
        """A part that may be refused without costing the rest. ``command`` does it alone."""
        try:
            with collect_notes() as notes:
                yield
        except InputError as refusal:
            self.gaps.append(
                f"Not shown: {title} ({refusal}). The command `ensokit {command}` does this part "
                "alone, and has more options."
            )
        else:
            self.notes += [f"For {title}: {message}" for message in notes]


Arguments = ParamSpec("Arguments")
AnySection = TypeVar("AnySection", bound=Section)


def gathers(gather: Callable[Arguments, AnySection]) -> Callable[Arguments, AnySection]:
    """Make a function keep its notes with its section, instead of showing them."""

    @wraps(gather)
    def quietly(*args: Arguments.args, **kwargs: Arguments.kwargs) -> AnySection:
        with collect_notes() as notes:
            section = gather(*args, **kwargs)
        section.notes += notes
        return section

    return quietly
