"""The steps that each kind of analysis supplies, in `analyses/KIND/steps.py`."""

import importlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

from numpy.typing import NDArray

from bootstrand.report.result import Result

Arrays = dict[str, NDArray[Any]]


@dataclass
class Prepared:
    """A data set that has been read, checked and estimated. It is stored between jobs."""

    arrays: Arrays
    """Numbers only: nothing is pickled."""
    facts: dict[str, Any]
    """Names, warnings and anything else that JSON holds."""
    seconds: float
    """Estimated CPU time of one replicate, from the input's size. Sizes the chunks."""
    memory: int
    """Estimated bytes that one thread needs for `replicate`, and that `summarize` needs."""
    block: int = 1
    """Chunks start at multiples of this, so sums per block do not depend on the chunks."""
    most_per_chunk: int = 10**6
    """Keeps a chunk's arrays small."""
    loaded: dict[str, Any] = field(default_factory=dict, repr=False)
    """What a process has rebuilt from the above and wants to keep. Never stored."""


class Steps(Protocol):
    def prepare(self, settings: Any, cores: int) -> Prepared:
        """Read, check and estimate. Must not depend on `settings.replicates`."""

    def replicate(self, settings: Any, prepared: Prepared, start: int, stop: int) -> Arrays:
        """Replicates `start` up to `stop`. Several threads call this at once."""

    def summarize(
        self, settings: Any, prepared: Prepared, chunks: Iterable[Arrays], cores: int
    ) -> Result:
        """`chunks` gives the chunks in order, one at a time, and can be read more than once."""


def steps_of(kind: str) -> Steps:
    """Imported on demand, so a run pays only for the libraries of its own kind."""
    return cast(Steps, importlib.import_module(f"bootstrand.analyses.{kind}.steps"))
