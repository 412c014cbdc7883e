"""What each of Snakemake's jobs does. A job imports only the libraries that it uses."""

import contextlib
import json
import shutil
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bootstrand.errors import InputError
from bootstrand.limits import start_lightly
from bootstrand.runner.console import announce_compilation, complaint, mistakes_end_the_run
from bootstrand.runner.files import atomic
from bootstrand.runner.publish import read_record

Job = dict[str, Any]
"""A data set as `Dataset.as_job` describes it."""

SMALL_SECONDS, SMALL_BYTES = 60, 2**28
"""A data set within both is finished by the job that read it."""
_JOB_SECONDS = 30, 600
_JOBS_WANTED = 50
_LARGEST_PACKED = 50 * 2**20


@contextlib.contextmanager
def logged(path: str) -> Iterator[None]:
    """A failure shows on the terminal, and in the log for those who were not watching."""
    start_lightly()
    log = Path(path)
    log.write_text("")
    with mistakes_end_the_run():
        try:
            yield
        except KeyboardInterrupt:
            raise SystemExit(130) from None
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            log.write_text(complaint(error) + "\n" if expected else traceback.format_exc())
            raise


def download(batch: list[Job]) -> None:
    from bootstrand.runner.dataset import Dataset, fetch_inputs

    for job in batch:
        fetch_inputs(Dataset.from_job(job).settings)


def prepare(batch: list[Job], chunk_list: str, threads: int) -> None:
    """One bad file among many does not hold up the rest of its batch."""
    large, mistakes = {}, []
    for job in batch:
        try:
            if remaining := _prepare_one(job, threads):
                large[job["name"]] = remaining
        except InputError as mistake:
            mistakes.append(f"data set '{job['name']}': {mistake}")
    if mistakes:
        raise InputError("\n".join(mistakes))
    with atomic(Path(chunk_list)) as file:
        file.write(json.dumps(large).encode())


def _prepare_one(job: Job, threads: int) -> dict[str, Any] | None:
    """The work that is left for other jobs, if any."""
    from bootstrand.runner import local
    from bootstrand.runner.chunks import cover, divide
    from bootstrand.runner.dataset import Dataset

    dataset = Dataset.from_job(job)
    settings = dataset.settings
    with dataset.lock():
        if dataset.current_record():
            return None
        announce_compilation()
        prepared = local.prepare(dataset, threads)
        _, gaps = cover(local.store_of(dataset), (0, settings.replicates), prepared.block)
        missing = sum(stop - start for start, stop in gaps)
        seconds = missing * prepared.seconds
        afterwards = settings.summary_cost() * prepared.seconds
        is_small = seconds + afterwards <= SMALL_SECONDS and prepared.memory <= SMALL_BYTES
        if is_small and missing <= (settings.chunk_size or missing):
            local.finish(dataset, prepared, threads)
            return None
    job_seconds = min(max(seconds / _JOBS_WANTED, _JOB_SECONDS[0]), _JOB_SECONDS[1])
    spans = divide(gaps, settings.chunk_size or job_seconds / prepared.seconds, prepared.block)
    longest = max((stop - start for start, stop in spans), default=1)
    return {
        "spans": spans,
        "memory": prepared.memory,
        "replicate_seconds": longest * prepared.seconds,
        "publish_seconds": afterwards,
    }


def replicate(job: Job, span: tuple[int, int], threads: int) -> None:
    from bootstrand.runner import local
    from bootstrand.runner.dataset import Dataset

    dataset = Dataset.from_job(job)
    with dataset.lock(shared=True):
        local.replicate(dataset, local.prepare(dataset, threads), span, threads)


def publish(job: Job, threads: int) -> None:
    from bootstrand.runner import local
    from bootstrand.runner.dataset import Dataset

    dataset = Dataset.from_job(job)
    with dataset.lock():
        local.finish(dataset, local.prepare(dataset, threads), threads)


def index(results: str, names: list[str], pages: str) -> None:
    from bootstrand.report.index import index_page

    folder, copy = Path(results), Path(pages)
    records = {name: read_record(folder / name) or {} for name in names}
    page = index_page(records).encode()
    path = folder / "index.html"
    if path.exists() and b'<meta name="generator" content="bootstrand">' not in path.read_bytes():
        print(f"{path} is not bootstrand's, so it was left as it is.", file=sys.stderr)
    else:
        with atomic(path) as file:
            file.write(page)
    for name, record in records.items():
        for file_name in record["files"]:
            _copy_if_small(folder / name / file_name, copy / name / file_name)


def _copy_if_small(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.stat().st_size <= _LARGEST_PACKED:
        shutil.copyfile(source, target)
