"""Write a command's files into a folder: all or none, and never over anyone else's."""

import json
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ensokit.core.errors import InputError, note
from ensokit.core.saving import checksum, staged


def refuse_to_overwrite(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if any of the files to be written is one that the command reads."""
    for target in targets:
        if _is_among(target, inputs):
            raise InputError("this is an input, and would be overwritten; change --out", target)


@contextmanager
def staging(folder: Path, command: str, inputs: Iterable[Path]) -> Iterator[Path]:
    """An empty folder whose files move into ``folder`` once they are all written.

    They replace only what the same command last wrote there, which a hidden list names, and only
    if nobody has changed it since.
    """
    folder.mkdir(parents=True, exist_ok=True)
    listing = folder / f".ensokit-{command}.json"
    with staged(folder) as stage:
        yield stage
        written = {path.name: checksum(path) for path in stage.iterdir()}
        refuse_to_overwrite([folder / name for name in written], inputs)
        earlier = _listed(listing)
        for name in sorted(written):
            _check_replaceable(folder / name, {written[name], earlier.get(name)}, command)
        (stage / listing.name).write_text(json.dumps(written), encoding="utf-8")
    for path in list(folder.iterdir()):
        if path.name not in earlier or path.name in written or not path.is_file():
            continue
        if checksum(path) == earlier[path.name] and not _is_among(path, inputs):
            path.unlink()
        else:
            note(f"{path} is not from this run. It was kept, as it was edited or is an input.")


def _check_replaceable(target: Path, checksums: set[str | None], command: str) -> None:
    if not (target.exists() or target.is_symlink()):
        return
    if target.is_symlink() or not target.is_file():
        problem = "a folder or a link is in the way"
    elif checksum(target) not in checksums:
        problem = f"`ensokit {command}` did not write this file, or it has been changed since"
    elif not target.stat().st_mode & stat.S_IWUSR:
        problem = "this file is read-only"
    else:
        return
    raise InputError(f"{problem}, so nothing was written; move it, or change --out", target)


def _listed(listing: Path) -> dict[str, str]:
    """The checksum of each file of the last run, if its list can be read."""
    try:
        return dict(json.loads(listing.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _is_among(path: Path, inputs: Iterable[Path]) -> bool:
    return path.is_file() and any(path.samefile(other) for other in inputs)
