"""See which data a model opens for itself, and give it other data through ensokit's readers."""

import inspect
import os
import sys
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, wraps
from pathlib import Path
from types import FrameType
from typing import Any, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Data = TypeVar("Data")
_CODE = ".py", ".pyc", ".pyi", ".so", ".pyd"
_SYSTEM = "/proc/", "/sys/", "/dev/"
_OTHER_SOURCES = {"sqlite3.connect": "a database", "socket.connect": "a connection"}


@dataclass(eq=False)
class Watch:
    """The names of what has been ``opened``, and a ``change`` for what the readers return."""

    change: Callable[[Any], Any] | None
    depth: int  # of the calls around the block
    opened: list[str] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    older_threads: list[threading.Thread] = field(default_factory=threading.enumerate)


_current: ContextVar[Watch | None] = ContextVar("watch")
_under_way: list[Watch] = []


@contextmanager
def watching(change: Callable[[Any], Any] | None = None) -> Iterator[list[str]]:
    """The data that are opened inside the block, except those to which ``change`` is made."""
    _listen()
    watch = Watch(change, len(_frames()))
    token = _current.set(watch)
    _under_way.append(watch)
    try:
        yield watch.opened
    finally:
        _under_way.remove(watch)

        _current.reset(token)


def watched(read: Callable[Arguments, Data]) -> Callable[Arguments, Data]:
    """Make a reader report to `watching`, and follow its change."""

    @wraps(read)
    def reader(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Data:
        watch = _watch()

        token = _current.set(None)  # its own files and readers are part of this one reading
        try:
            data = read(*args, **kwargs)
        finally:
            _current.reset(token)
        if watch is None:
            return data
        if watch.change:
            return cast(Data, watch.change(data))
        watch.opened.append(Path(str(args[0])).name if args else "a data set")
        return data

    return reader


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed package."""
    return "-packages" in file or Path(file).is_relative_to(sysconfig.get_path("stdlib"))


def _watch() -> Watch | None:
    """This thread's watch. A thread that was started inside a watch is under it too."""
    new = (one for one in _under_way if threading.current_thread() not in one.older_threads)
    return _current.get(next(new, None))


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # a hook cannot be removed, so there is one for all watches


def _on_event(event: str, details: tuple[Any, ...]) -> None:
    if event != "open" and event not in _OTHER_SOURCES:
        return
    if (watch := _watch()) is None:
        return
    if event != "open":
        watch.opened.append(_OTHER_SOURCES[event])
        return
    path, _, flags = details
    if isinstance(path, int):
        return
    file = os.fsdecode(path)
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        watch.written.add(file)
    elif file not in watch.written and _is_data(file, watch):
        watch.opened.append(Path(file).name)


def _is_data(file: str, watch: Watch) -> bool:
    """Code, metadata and the system's state are no data, nor is what a library loads on import."""
    if Path(file).parent.suffix in (".dist-info", ".egg-info"):
        return False
    if file.endswith(_CODE) or file.startswith(_SYSTEM) or not Path(file).is_file():
        return False
    inside = [frame.f_code for frame in _frames()[: -watch.depth]]
    return not any(code.co_name == "<module>" and is_installed(code.co_filename) for code in inside)


def _frames() -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
