"""The two ways ensokit speaks about its input: it refuses it, or it says what it did with it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot give a trustworthy result. The message names the place and the remedy."""


class DataNote(UserWarning):
    """Something was repaired, dropped or assumed on the way to a result."""


def note(message: str) -> None:
    """Tell the user what was done to their data."""
    warnings.warn(message, DataNote, stacklevel=3)


@contextmanager
def collect_notes() -> Iterator[list[str]]:
    """Gather the notes given inside the block, each once, instead of showing them."""
    notes: list[str] = []
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], *place: object) -> None:
        if not issubclass(category, DataNote):
            show(message, category, *place)  # type: ignore[arg-type]
        elif str(message) not in notes:
            notes.append(str(message))

    with warnings.catch_warnings():
        warnings.simplefilter("always", DataNote)
        warnings.showwarning = keep  # type: ignore[assignment]
        yield notes


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Put the name of a file in front of any refusal raised inside the block."""
    try:
        yield
    except InputError as error:
        if not str(error).startswith(f"{source}: "):
            error.args = (f"{source}: {error}",)
        raise
