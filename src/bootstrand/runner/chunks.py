"""Divides replicates into chunks, and computes the missing ones on threads."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed

from bootstrand.analyses.settings import Settings
from bootstrand.analyses.steps import Prepared, steps_of
from bootstrand.limits import require_memory, threads_that_fit
from bootstrand.runner.store import Chunks, Span, Store

# Long enough to hide the cost of a file, short enough for a kill to lose little.
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.02, 2.0


def cover(store: Store, whole: Span, block: int) -> tuple[list[Span], list[Span]]:
    """The stored chunks that can serve for `whole`, and the gaps that they leave."""
    found, gaps, reached = [], [], whole[0]
    for start, stop in sorted(store.spans(whole), key=lambda span: (span[0], -span[1])):
        if start >= reached and (stop % block == 0 or stop == whole[1]):
            if start > reached:
                gaps.append((reached, start))
            found.append((start, stop))
            reached = stop
    if reached < whole[1]:
        gaps.append((reached, whole[1]))
    return found, gaps


def divide(gaps: list[Span], size: float, block: int) -> list[Span]:
    step = max(1, math.floor(size / block)) * block
    return [(at, min(at + step, stop)) for start, stop in gaps for at in range(start, stop, step)]


def compute(
    settings: Settings, prepared: Prepared, store: Store, whole: Span, cores: int
) -> Chunks:
    found, gaps = cover(store, whole, prepared.block)
    missing = sum(stop - start for start, stop in gaps)
    require_memory(prepared.memory, "One replicate", "Use a machine with more memory.")
    threads = threads_that_fit(cores, prepared.memory)
    seconds = max(prepared.seconds, 1e-9)
    # Many chunks for each thread, so that all threads finish together.
    size = min(max(missing / (25 * threads), _SHORTEST_SECONDS / seconds), missing / threads)
    size = min(size, _LONGEST_SECONDS / seconds, prepared.most_per_chunk)
    spans = divide(gaps, min(size, settings.chunk_size or math.inf), prepared.block)
    steps = steps_of(settings.kind)

    def run(span: Span) -> int:
        store.save_chunk(span, steps.replicate(settings, prepared, *span))
        return span[1] - span[0]

    pool = ThreadPoolExecutor(threads)
    try:
        with _progress(missing) as advance:
            for finished in as_completed([pool.submit(run, span) for span in spans]):
                advance(finished.result())
    finally:
        pool.shutdown(cancel_futures=True)
    return Chunks(store, sorted(found + spans))


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=" replicates", delay=1, leave=False, smoothing=0.1) as bar:
        yield bar.update
