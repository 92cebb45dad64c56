"""Write files whole or not at all."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import xarray as xr


def checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder whose files move into ``folder`` only if the block succeeds.

    A file that is replaced keeps its permissions.
    """
    with tempfile.TemporaryDirectory(prefix=".ensokit-", dir=folder) as temporary:
        try:
            yield Path(temporary)
        except OSError as error:
            if error.errno and not error.filename:  # a full disk names no file
                error.filename = str(folder)
            raise
        written = sorted(Path(temporary).iterdir())
        for partial in written:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        for partial in written:
            target = folder / partial.name
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A place to write, which becomes ``path`` only if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():  # such as /dev/stdout, which cannot be replaced
        yield Path(path)
        return
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{Path(path).parent}: no such folder")
    with staged(target.parent) as folder:
        yield folder / target.name


def write_netcdf(data: "xr.Dataset | xr.DataArray", path: Path) -> None:
    """Write a NetCDF file. The library reports a failing disk only as an error of its own."""
    try:
        data.to_netcdf(path)
    except RuntimeError as error:
        raise OSError(f"{path.name} could not be written ({error}); is the disk full?") from error
