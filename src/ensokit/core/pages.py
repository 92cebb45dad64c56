"""Write web pages, and replace only those that ensokit wrote and nobody has changed."""

import hashlib
import stat
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ensokit.core.errors import InputError
from ensokit.core.saving import replacing

_SEAL = b"\n<!-- SHA-256 of the page above: "


def templates_of(package: str) -> Environment:
    """A package's HTML templates. They escape all text, and refuse a name that is not given."""
    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def check_page(path: Path, kind: str, mark: str) -> None:
    """Refuse a name that is not that of a web page, or a file that is not an untouched ``kind``.

    ``mark`` is a piece of text that every page of that kind holds.
    """
    if path.is_dir():
        raise InputError(f"this is a folder; name the page, as {path / f'{kind}.html'}", path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"the {kind} is a web page, so its name must end in .html; a browser prints it to PDF",
            path,
        )
    if not path.is_file():
        return
    page, _, seal = path.read_bytes().partition(_SEAL)
    is_changed = bool(seal) and seal != _checksum(page)
    if mark.encode() not in page or is_changed or not path.stat().st_mode & stat.S_IWUSR:
        raise InputError(
            f"this file is read-only, has been changed, or is not a {kind}; move it, or choose "
            "another name",
            path,
        )


def save_page(path: Path, html: str) -> None:
    """Write a page whole or not at all, with the checksum by which `check_page` knows it."""
    page = html.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as unfinished:
        unfinished.write_bytes(page + _SEAL + _checksum(page))


def _checksum(page: bytes) -> bytes:
    return f"{hashlib.sha256(page).hexdigest()} -->\n".encode()
