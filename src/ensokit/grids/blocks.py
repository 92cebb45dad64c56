"""Work through an array too large for memory, block by block: on Dask if it is installed."""

import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from math import prod
from typing import Any, TypeVar

import xarray as xr
from numpy.typing import NDArray

T = TypeVar("T")
Block = tuple[slice, ...]

BLOCK_VALUES = 2**22
# Each holds a block, so one for every core of a large machine would take gigabytes.
_THREADS = min(os.cpu_count() or 1, 4)
_MOST_AT_ONCE = 64  # blocks whose results are awaited together


def map_blocks(
    kernel: Callable[[NDArray[Any], Block], T], array: xr.Variable, *, whole: Hashable = None
) -> list[tuple[Block, T]]:
    """The place of each block of ``array``, with ``kernel(its values, its place)``.

    Blocks hold about `BLOCK_VALUES` values and never split the dimension ``whole``. They depend
    on the array alone, so every scheduler gives the same numbers.
    """
    sizes = block_sizes(array, whole)
    places = tiles(array.shape, list(sizes.values()))
    if array.chunks is None and not _worth_dask(len(places)):
        return [(place, kernel(array[place].values, place)) for place in places]

    from dask.delayed import delayed

    blocks = array.chunk(sizes).data.to_delayed().ravel()
    task = delayed(kernel, traverse=False)
    return list(zip(places, _computed(list(map(task, blocks, places))), strict=True))


def stream_blocks(
    jobs: Sequence[tuple[Callable[[Any], T], Block]], array: xr.Variable
) -> Iterator[T]:
    """``kernel(that block of the array)`` for each kernel and block, a few at a time and in order.

    A block on disk is handed over unread, so that whoever works on it reads it. The first results
    come early, so that the caller can refuse an input that is too large.
    """
    if array.chunks is None and (array._in_memory or not _worth_dask(len(jobs))):
        yield from (kernel(array[place]) for kernel, place in jobs)
        return

    from dask.delayed import delayed

    def task(kernel: Callable[[Any], T], place: Block) -> object:
        if array.chunks is not None:
            return delayed(kernel, traverse=False)(array[place].data)
        return delayed(partial(kernel, array[place]), name="block", traverse=False)()

    first, size = 0, _THREADS
    while first < len(jobs):
        yield from _computed([task(*job) for job in jobs[first : first + size]])
        first, size = first + size, min(2 * size, _MOST_AT_ONCE)


def tiles(shape: Sequence[int], sizes: Sequence[int]) -> list[Block]:
    """The blocks of these sizes that cover an array."""
    cuts = (
        [slice(start, start + size) for start in range(0, length, size)]
        for length, size in zip(shape, sizes, strict=True)
    )
    return list(product(*cuts))


def _computed(tasks: list[Any]) -> Any:
    from dask import config
    from dask.base import compute

    with config.set(num_workers=config.get("num_workers", None) or _THREADS):
        return compute(*tasks)


def _worth_dask(blocks: int) -> bool:
    """One block is done before Dask has loaded, unless the user has chosen a scheduler."""
    loaded = sys.modules.get("dask")
    chosen = loaded and loaded.config.get("scheduler", None)
    return bool(chosen or (blocks > 1 and find_spec("dask")))


def block_sizes(array: xr.Variable, whole: Hashable = None) -> dict[Hashable, int]:
    """Whole stored chunks where they fit, since a chunk that is split is decompressed again."""
    stored = {dim: max(chunks) for dim, chunks in array.chunksizes.items()}
    stored = stored or array.encoding.get("preferred_chunks", {})
    sizes = {dim: length if dim == whole else 1 for dim, length in array.sizes.items()}
    for wanted in (stored, array.sizes):
        for dim in reversed(array.dims):
            room = max(BLOCK_VALUES // prod(sizes.values()), 1)
            grown = min(sizes[dim] * room, wanted.get(dim, 1), array.sizes[dim])
            sizes[dim] = max(sizes[dim], grown)
    return sizes
