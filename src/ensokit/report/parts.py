"""Parts of a section that the data may not allow, and that must not cost the page the rest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ensokit.core.errors import InputError, collect_notes, note

GAP = "Not shown: "


@contextmanager
def optional(title: str, command: str) -> Iterator[None]:
    """Leave the block if its data are refused, with a note that begins with `GAP`.

    Otherwise its notes are passed on under the ``title``. ``command`` does the same analysis alone.
    """
    try:
        with collect_notes() as notes:
            yield
    except InputError as refusal:
        note(
            f"{GAP}{title}, because {cause(refusal)}. `ensokit data update` brings more data, and "
            f"`ensokit {command}` has more options."
        )
    else:
        for message in notes:
            note(f"For {title}: {message}")


def cause(refusal: InputError) -> str:
    """A refusal without its remedy, which names the options of other commands."""
    return re.split(r";(?![^(]*\))", str(refusal))[0]
