"""Time ensokit beside a peer in one run, so that the ratio holds on any machine."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Comparison(NamedTuple):
    job: str
    ours: float
    peer_name: str
    peer: float
    goal: float


def best_time(job: Callable[[], object], budget: float = 3.0) -> float:
    """The fastest of up to seven runs, and at least two, so that warming up does not count."""
    times = []
    while len(times) < 2 or (len(times) < 7 and sum(times) < budget):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(job: str, ours: Callable, peer_name: str, peer: Callable, goal: float) -> Comparison:
    return Comparison(job, best_time(ours), peer_name, best_time(peer), goal)


def report(comparisons: Iterable[Comparison]) -> None:
    print("| Job | ensokit | Peer | Peer's time | Ratio | Goal |\n|---|---|---|---|---|---|")
    for job, ours, peer_name, peer, goal in comparisons:
        cells = job, f"{ours:.3g} s", peer_name, f"{peer:.3g} s", f"{peer / ours:.1f}", f"{goal:g}"
        print(f"| {' | '.join(cells)} |", flush=True)
